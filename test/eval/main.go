// Command eval scores the analysis: on planted faults, and with --data on public sets of labelled runs.
package main

import (
	"os"
	"text/tabwriter"

	"github.com/alecthomas/kong"

	"github.com/synapsee/synapsee/test/eval/planted"
)

type options struct {
	Data    string `type:"existingdir" help:"A folder with any of tau-bench/, agentrx/ and who-and-when/, and outcomes/ for the learner."`
	Part    string `enum:"all,develop" default:"all" help:"With develop, the held-back runs and wordings are not read: use it while you change a rule."`
	Seed    uint64 `default:"1" help:"Seeds the planted faults."`
	Faults  int    `default:"200" help:"Planted faults for each area."`
	Verbose bool   `short:"v" help:"Print each run's findings and each miss."`

	Review reviewOptions `embed:""`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Description("Score the analysis."))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	if o.Data != "" {
		command.FatalIfErrorf(o.scoreDatasets(table))
		command.FatalIfErrorf(o.scoreRules(table))
		command.FatalIfErrorf(o.scoreLearner(table))
		command.FatalIfErrorf(o.scoreReview(table))
	}
	command.FatalIfErrorf(o.scorePlanted(table, "Planted faults", planted.Developed))
	if o.Part == "all" {
		command.FatalIfErrorf(o.scorePlanted(table, "Planted faults, fresh wordings", planted.Fresh))
	}
	command.FatalIfErrorf(table.Flush())
}

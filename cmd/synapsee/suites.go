package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/client/suiterun"
)

type suitesCommand struct {
	Client  apiclient.Options   `embed:""`
	List    listSuitesCommand   `cmd:"" default:"1" help:"List the suites."`
	Add     addCasesCommand     `cmd:"" help:"Make a case of each session. A new name starts a suite."`
	Show    showSuiteCommand    `cmd:"" help:"Show a suite's cases on its latest builds, or print one case as JSON."`
	Edit    editCaseCommand     `cmd:"" help:"Replace a case, or write a new one, from JSON."`
	Remove  removeCasesCommand  `cmd:"" help:"Remove a case, or a whole suite."`
	Run     runSuiteCommand     `cmd:"" help:"Run a command on each case, and judge its telemetry. The agent's real tools are called."`
	Results suiteResultsCommand `cmd:"" help:"Report a build's stored results again."`
	Steps   caseStepsCommand    `cmd:"" help:"Show how a case's steps differ between two builds."`
}

type listSuitesCommand struct{}

func (listSuitesCommand) Run(ctx context.Context, c *suitesCommand) error {
	return show(ctx, c.Client, "/api/v1/suites?limit=1000", cli.Suites)
}

type suiteArgument struct {
	Suite string `arg:"" help:"The suite's name."`
}

func (s suiteArgument) casePath(id string) string {
	return suiterun.Path(s.Suite) + "/cases/" + apiclient.Segment(id)
}

type addCasesCommand struct {
	suiteArgument
	Sessions []string `arg:"" optional:"" sep:"none" help:"Ids or readable names."`
	Problem  string   `placeholder:"ID" help:"Also expect this problem not to occur. With no session, take the latest five that have it."`
}

func (a *addCasesCommand) Run(ctx context.Context, c *suitesCommand) error {
	body := apitypes.NewCases{Sessions: a.Sessions, ProblemID: a.Problem}
	added, err := printed(ctx, c.Client, http.MethodPost, suiterun.Path(a.Suite)+"/cases", body, cli.CasesAdded)
	if err == nil && len(added.Refused) > 0 {
		return errors.New("not every session was added")
	}
	return err
}

type showSuiteCommand struct {
	suiteArgument
	Case string `arg:"" optional:"" help:"A case's id."`
}

func (s *showSuiteCommand) Run(ctx context.Context, c *suitesCommand) error {
	if s.Case == "" {
		return show(ctx, c.Client, suiterun.Path(s.Suite)+"/results", cli.SuiteResults)
	}
	return show(ctx, c.Client, s.casePath(s.Case), func(w io.Writer, found apitypes.Case) {
		text, _ := json.MarshalIndent(found, "", "  ") // it was just decoded
		fmt.Fprintf(w, "%s\n", text)
	})
}

type editCaseCommand struct {
	suiteArgument
	Case string   `arg:"" help:"The case's id."`
	File *os.File `arg:"" help:"JSON as suites show prints it, or - for standard input."`
}

func (e *editCaseCommand) Run(ctx context.Context, c *suitesCommand) error {
	var body json.RawMessage
	if err := json.NewDecoder(e.File).Decode(&body); err != nil {
		return fmt.Errorf("the case is not JSON: %w", err)
	}
	return act(ctx, c.Client, http.MethodPut, e.casePath(e.Case), body, "Saved.")
}

type removeCasesCommand struct {
	suiteArgument
	Case string `arg:"" optional:"" help:"A case's id."`
	All  bool   `help:"Remove every case, and so the suite."`
}

func (r *removeCasesCommand) Run(ctx context.Context, c *suitesCommand) error {
	switch {
	case r.All == (r.Case != ""):
		return errors.New("give either a case or --all")
	case r.All:
		return act(ctx, c.Client, http.MethodDelete, suiterun.Path(r.Suite), nil, "Removed.")
	}
	return act(ctx, c.Client, http.MethodDelete, r.casePath(r.Case), nil, "Removed.")
}

type runSuiteCommand struct {
	Options suiterun.Options `embed:""`
}

func (r *runSuiteCommand) Run(ctx context.Context, c *suitesCommand) error {
	runner := suiterun.Runner{Options: r.Options, Client: c.Client, Progress: os.Stderr}
	report, err := runner.Run(ctx)
	if err != nil {
		return err
	}
	return c.conclude(report)
}

type suiteResultsCommand struct {
	Selection suiterun.Selection `embed:""`
}

func (r *suiteResultsCommand) Run(ctx context.Context, c *suitesCommand) error {
	report, err := r.Selection.Read(ctx, c.Client, nil)
	if err != nil {
		return err
	}
	return c.conclude(report)
}

func (c *suitesCommand) conclude(report *suiterun.Report) error {
	err := report.WriteFiles()
	verdict, fails := report.Verdict()
	if c.Client.JSON {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(report.SuiteResults))
	} else {
		cli.SuiteResults(os.Stdout, report.SuiteResults)
		fmt.Printf("\n%s.\n", verdict)
	}
	if fails {
		return errors.Join(err, errors.New("the suite fails"))
	}
	return err
}

type caseStepsCommand struct {
	suiteArgument
	Case     string `arg:"" help:"The case's id."`
	Build    string `required:"" help:"The build under test."`
	Baseline string `help:"The other build. Default: an attempt that passed, or else the case's own session."`
}

func (s *caseStepsCommand) Run(ctx context.Context, c *suitesCommand) error {
	query := url.Values{"build": {s.Build}, "baseline": {s.Baseline}}
	return show(ctx, c.Client, s.casePath(s.Case)+"/steps?"+query.Encode(), cli.StepDiff)
}

package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/test/eval/dataset"
)

// firing is the gravest finding of each rule in one run.
type firing struct {
	application string
	failed      bool
	gravest     map[string]record.Severity
}

// scoreRules counts the failed and the passed runs on which each rule fires.
func (o options) scoreRules(table io.Writer) error {
	applications, err := dataset.Outcomes(o.Data)
	if err != nil || len(applications) == 0 {
		return err
	}
	var runs []firing
	for _, a := range applications {
		for _, run := range a.Runs {
			if o.Part == "develop" && run.HeldBack() {
				continue
			}
			c, err := run.Telemetry().Conversation()
			if err != nil {
				return fmt.Errorf("%s: %w", run.Name, err)
			}
			runs = append(runs, firing{a.Name, run.Failed, o.gravest(run, analysis.Analyze(c).Findings)})
		}
	}
	fmt.Fprintln(table, "Rules on outcomes\tFailed runs flagged\tPassed runs flagged\tFailed, at low\tPassed, at low")
	for _, rule := range rules.All {
		reportFiring(table, rule.ID, runs, func(f firing) int { return f.gravest[rule.ID].Rank() })
	}
	anyRule := func(f firing) (rank int) {
		for _, severity := range f.gravest {
			rank = max(rank, severity.Rank())
		}
		return rank
	}
	for _, a := range applications {
		own := slices.DeleteFunc(slices.Clone(runs), func(f firing) bool { return f.application != a.Name })
		reportFiring(table, "all rules, "+a.Name, own, anyRule)
	}
	reportFiring(table, "all rules (target: at most 7% of passed runs)", runs, anyRule)
	fmt.Fprintln(table)
	return nil
}

func (o options) gravest(run dataset.Run, findings []record.Finding) map[string]record.Severity {
	gravest := map[string]record.Severity{}
	for _, lead := range findings {
		for _, f := range append([]record.Finding{lead}, lead.Consequences...) {
			if f.Severity.Rank() > gravest[f.Rule].Rank() {
				gravest[f.Rule] = f.Severity
			}
			if o.Verbose {
				fmt.Printf("%s, failed: %t: %s %s: %s\n", run.Name, run.Failed, f.Severity, f.Rule, f.What)
			}
		}
	}
	return gravest
}

func reportFiring(table io.Writer, name string, runs []firing, rank func(firing) int) {
	var failed, passed, failedLow, passedLow count
	for _, run := range runs {
		flagged, low := &passed, &passedLow
		if run.failed {
			flagged, low = &failed, &failedLow
		}
		flagged.add(rank(run) > record.Low.Rank())
		low.add(rank(run) == record.Low.Rank())
	}
	fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\n", name, failed, passed, failedLow.hits, passedLow.hits)
}

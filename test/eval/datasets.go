package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/analysis/blame"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/test/eval/dataset"
)

// verdict is what the analysis made of a run, beside its labels.
type verdict struct {
	dataset.Run
	flagged, rightAgent, rightStep bool
}

// measure is a row of the report: of the runs that it is over, how many are hits.
type measure struct {
	name, target string
	over, hit    func(verdict) bool
}

func flagging(failed, successful string) []measure {
	flagged := func(v verdict) bool { return v.flagged }
	return []measure{
		{"failed runs flagged", failed, func(v verdict) bool { return v.Failed }, flagged},
		{"successful runs flagged", successful, func(v verdict) bool { return !v.Failed }, flagged},
	}
}

func blaming(step string) []measure {
	labelled := func(v verdict) bool { return v.Step >= 0 }
	return []measure{
		{"step at fault", step, labelled, func(v verdict) bool { return v.rightStep }},
		{"agent at fault", "", labelled, func(v verdict) bool { return v.rightAgent }},
	}
}

func (o options) scoreDatasets(table io.Writer) error {
	var failures error
	judged := func(runs []dataset.Run, err error) []verdict {
		verdicts, judgeErr := o.judge(runs)
		failures = errors.Join(failures, err, judgeErr)
		return verdicts
	}
	airline, retail := judged(dataset.TauBench(o.Data)), judged(dataset.AgentRx(o.Data))
	generated, crafted := judged(dataset.WhoAndWhen(o.Data, "algorithm-generated")), judged(dataset.WhoAndWhen(o.Data, "hand-crafted"))
	teams := judged(dataset.AgentRxTeams(o.Data))
	if failures != nil {
		return failures
	}
	if len(airline)+len(retail)+len(generated)+len(crafted) == 0 {
		return fmt.Errorf("%s has no runs under tau-bench/, agentrx/ or who-and-when/", o.Data)
	}
	fmt.Fprintln(table, "Public runs\tMeasure\tDevelop\tHeld back\tAll\tTarget")
	report(table, "tau-bench", airline, flagging("", ""))
	report(table, "AgentRx retail", retail, append(flagging("", ""), blaming("")[0]))
	report(table, "tau-bench and AgentRx", slices.Concat(airline, retail), flagging("at least 40%", "at most 10%"))
	report(table, "Who&When generated", generated, blaming("at least 45%"))
	report(table, "Who&When hand-crafted", crafted, blaming("at least 25%"))
	report(table, "AgentRx teams", teams, blaming(""))
	fmt.Fprintln(table)
	return nil
}

func (o options) judge(runs []dataset.Run) (verdicts []verdict, err error) {
	for _, run := range runs {
		if o.Part == "develop" && run.HeldBack() {
			continue
		}
		session := run.Telemetry()
		t, err := session.Conversation()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", run.Name, err)
		}
		draft := analysis.Examine(t)
		findings := slices.DeleteFunc(draft.Settle().Findings, func(f record.Finding) bool { return f.Severity == record.Low })
		v := verdict{Run: run, flagged: len(findings) > 0}
		if o.Verbose {
			fmt.Printf("%s, failed: %t\n", run.Name, run.Failed)
			for _, f := range findings {
				fmt.Printf("  %s %s: %s\n", f.Severity, f.Rule, f.What)
			}
		}
		// These sets ask which step was at fault, given that the run failed. A wrong answer does not show in telemetry.
		if fault := blame.Find(draft.Conversation, findings); fault != nil && run.Step >= 0 {
			step := session.MarkOf(draft.Conversation.Steps[fault.Step.Step-1].Span)
			if v.rightAgent, v.rightStep = strings.EqualFold(fault.Agent, run.Agent), step == run.Step; o.Verbose {
				fmt.Printf("  blames %d, labelled %d: %s\n", step, run.Step, fault.Reason)
			}
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

func report(table io.Writer, set string, verdicts []verdict, measures []measure) {
	for _, m := range measures {
		var develop, heldBack, all count
		for _, v := range verdicts {
			if !m.over(v) {
				continue
			}
			if all.add(m.hit(v)); v.HeldBack() {
				heldBack.add(m.hit(v))
			} else {
				develop.add(m.hit(v))
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", set, m.name, develop, heldBack, all, m.target)
	}
}

type count struct{ hits, of int }

func (c *count) add(hit bool) {
	if c.of++; hit {
		c.hits++
	}
}

func (c count) String() string {
	if c.of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d (%.0f%%)", c.hits, c.of, 100*float64(c.hits)/float64(c.of))
}

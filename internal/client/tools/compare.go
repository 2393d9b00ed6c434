package tools

import (
	"context"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

type compareInput struct {
	Before       string `json:"before,omitempty" jsonschema:"A record id, or an analysed session's id or name. With by: the first group's value."`
	After        string `json:"after,omitempty"`
	By           string `json:"by,omitempty" jsonschema:"To compare groups of runs: build, environment, service, user, runtime or attribute:KEY."`
	At           string `json:"at,omitempty" jsonschema:"In place of the above: runs that started before this time against the rest."`
	OutcomeScore string `json:"outcome_score,omitempty" jsonschema:"Count a run as passed by this, as NAME>=0.5."`
	Filters
	Paging
}

func (r reader) compare() Tool {
	return Define("compare", "Compare two records, or two groups of runs: a verdict, outcomes, findings fixed, "+
		"remaining, new and unchecked, tool failures, tokens, cost, time, and the estimated saving against the real one. "+
		"Filters narrow both groups.",
		func(ctx context.Context, in compareInput) (string, error) {
			sides := []string{"before", in.Before, "after", in.After, "outcome_score", in.OutcomeScore}
			path := Path("/comparisons", sides...)
			if in.By != "" || in.At != "" {
				path = in.Path("/comparisons/groups", append(sides, "by", in.By, "at", in.At)...)
			}
			return in.Whole(func(out *Text) error {
				c, err := Get[apitypes.Comparison](ctx, r.api, path)
				if err == nil {
					writeComparison(out, c)
				}
				return err
			})
		})
}

func writeComparison(out *Text, c apitypes.Comparison) {
	out.Linef("verdict=%s", c.Verdict)
	for _, reason := range c.Reasons {
		out.Block("reason", reason)
	}
	for _, caveat := range c.Caveats {
		out.Block("caveat", caveat)
	}
	for i, s := range []apitypes.Side{c.Before, c.After} {
		out.Linef("%s: %s", []string{"before", "after"}[i],
			Pairs("runs", s.Runs, "completed", s.Completed, "failed", s.Failed, "unknown", s.Unknown,
				"builds", s.Builds, "record_id", s.RecordID, "session_id", s.SessionID))
	}
	for _, m := range c.Measures() {
		out.Linef("%s per run: %s -> %s %s", strings.ReplaceAll(m.Name, "\n", " "), m.Before, m.After, m.Change)
	}
	if c.Saving != nil {
		out.Block("saving", c.Saving.String())
	}
	for _, tool := range c.Tools {
		out.Linef("failed calls: %s",
			Pairs("tool", tool.Tool, "service", tool.Service, "before", tool.Before.String(), "after", tool.After.String()))
	}
	for _, group := range c.Findings() {
		for _, f := range group.Findings {
			facts := Pairs("severity", f.Severity, "area", f.Area, "problem_id", f.Fingerprint, "service", f.Service,
				"runs_before", f.RunsBefore, "runs_after", f.RunsAfter, "because", f.Unchecked, "record_id", f.RecordID)
			if len(f.Evidence) > 0 {
				facts += " " + cite(f.Evidence[0].TraceID, f.Evidence[0].SpanID)
			}
			out.Block(group.Name+" "+facts, f.Title)
		}
	}
}

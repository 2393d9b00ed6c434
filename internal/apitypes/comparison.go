package apitypes

import (
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// Comparison is the difference between a before and an after.
type Comparison struct {
	Verdict Verdict  `json:"verdict" enum:"improved,regressed,unchanged,inconclusive"`
	Reasons []string `json:"reasons" doc:"What the verdict rests on."`
	Caveats []string `json:"caveats" doc:"What else to know before relying on it."`
	Before  Side     `json:"before"`
	After   Side     `json:"after"`

	Fixed     []ComparedFinding `json:"fixed" doc:"Found before, and not in later runs that could have shown it."`
	Remaining []ComparedFinding `json:"remaining"`
	New       []ComparedFinding `json:"new"`
	Unchecked []ComparedFinding `json:"unchecked" doc:"Found on one side, while the other could not have shown it."`

	Tools []ComparedTool `json:"tools" doc:"The tools of which a call failed, the greatest rise first."`

	Scores []ComparedScore `json:"scores" doc:"The 50 that the most runs have. Only the outcome score bears on the verdict."`

	InputTokens  Measure  `json:"input_tokens" doc:"Measured, with cached tokens."`
	OutputTokens Measure  `json:"output_tokens"`
	ModelCalls   Measure  `json:"model_calls"`
	CostUSD      *Measure `json:"cost_usd,omitempty" doc:"Of the fully priced runs. Left out if a side has none."`
	DurationMS   *Measure `json:"duration_ms,omitempty" doc:"Less the waits between turns. Left out if not known."`
	Saving       *Saving  `json:"saving,omitempty" doc:"Given if a fixed finding proposed a trim."`
}

// StaleSessions are those to analyse before their groups are compared.
type StaleSessions struct {
	SessionIDs []string `json:"session_ids" doc:"At most 1,000 of each group."`
}

// Verdict is how the after stands to the before.
type Verdict string

const (
	Improved     Verdict = "improved"
	Regressed    Verdict = "regressed"
	Unchanged    Verdict = "unchanged"
	Inconclusive Verdict = "inconclusive"
)

// Side counts the runs before or after by their outcome.
type Side struct {
	Runs      int      `json:"runs"`
	Completed int      `json:"completed"`
	Failed    int      `json:"failed"`
	Unknown   int      `json:"unknown"`
	Real      int      `json:"real" doc:"How many of those outcomes come from a score."`
	Builds    []string `json:"builds"`
	RecordID  string   `json:"record_id" doc:"That of the latest run."`
	SessionID string   `json:"session_id"`
}

// ComparedFinding is the latest finding with a fingerprint in a service, and how many runs on each side have it.
type ComparedFinding struct {
	record.Finding
	Service    string `json:"service"`
	RecordID   string `json:"record_id"`
	RunsBefore int    `json:"runs_before"`
	RunsAfter  int    `json:"runs_after"`
	Unchecked  string `json:"unchecked,omitempty" doc:"Why the other side could not have shown it."`
}

// ComparedTool counts the calls of one tool of a service.
type ComparedTool struct {
	Service string    `json:"service"`
	Tool    string    `json:"tool"`
	Before  ToolCalls `json:"before"`
	After   ToolCalls `json:"after"`
}

// ComparedScore is the mean of a score's numbers and booleans, or the share of runs in which it has one text.
type ComparedScore struct {
	Name string `json:"name"`
	Text string `json:"text,omitempty"`
	Measure
	Shift string `json:"shift,omitempty" enum:"rose,fell" doc:"Given if the groups differ by more than chance would give."`
}

// ToolCalls counts calls, and those of them that failed.
type ToolCalls struct {
	Calls    int64 `json:"calls"`
	Failures int64 `json:"failures"`
}

// FailureRate is from 0 to 1. It is 0 without a call.
func (c ToolCalls) FailureRate() float64 { return float64(c.Failures) / float64(max(1, c.Calls)) }

func (c ToolCalls) String() string { return fmt.Sprintf("%d of %d", c.Failures, c.Calls) }

// Measure is a mean per run, over the runs that have the figure.
type Measure struct {
	Before        float64  `json:"before"`
	After         float64  `json:"after"`
	RunsBefore    int      `json:"runs_before" doc:"How many have the figure. With none, the mean is not known."`
	RunsAfter     int      `json:"runs_after"`
	ChangePercent *float64 `json:"change_percent,omitempty" doc:"Left out if before is 0, or the two are not comparable."`
	NotComparable string   `json:"not_comparable,omitempty" doc:"Why they are not."`
}

// Saving holds what the fixed trims promised against what happened, in input tokens.
type Saving struct {
	Estimated        float64 `json:"estimated" doc:"Per run."`
	Measured         float64 `json:"measured" doc:"Per run. It includes the effect of any other change, and is negative for a rise."`
	EstimatedPerCall float64 `json:"estimated_per_call"`
	MeasuredPerCall  float64 `json:"measured_per_call"`
}

// MeasureText is a Measure as people and models read it.
type MeasureText struct{ Name, Before, After, Change string }

// Measures gives the means per run as text.
func (c Comparison) Measures() []MeasureText {
	texts := []MeasureText{
		c.InputTokens.text("input tokens", "%.0f"),
		c.OutputTokens.text("output tokens", "%.0f"),
		c.ModelCalls.text("model calls", "%.1f"),
		c.CostUSD.text("cost", "$%.5f"),
		c.DurationMS.text("duration", "%.0f ms"),
	}
	for _, s := range c.Scores {
		text := s.text("score "+s.Label(), "%.4g")
		text.Change = strings.TrimSpace(fmt.Sprintf("%s (%d and %d runs) %s", text.Change, s.RunsBefore, s.RunsAfter, s.Shift))
		texts = append(texts, text)
	}
	return texts
}

// Label is its name, with its text if it has one.
func (s ComparedScore) Label() string {
	if s.Text == "" {
		return s.Name
	}
	return s.Name + "=" + s.Text
}

func (m *Measure) text(name, format string) MeasureText {
	t := MeasureText{Name: name, Before: "unknown", After: "unknown"}
	if m == nil {
		return t
	}
	if m.RunsBefore > 0 {
		t.Before = fmt.Sprintf(format, m.Before)
	}
	if m.RunsAfter > 0 {
		t.After = fmt.Sprintf(format, m.After)
	}
	if m.ChangePercent != nil {
		t.Change = fmt.Sprintf("%+.1f%%", *m.ChangePercent)
	}
	if m.NotComparable != "" {
		t.Change = "not comparable: " + m.NotComparable
	}
	return t
}

// FindingGroup is the findings that fared alike.
type FindingGroup struct {
	Name     string
	Findings []ComparedFinding
}

// Findings gives the groups in the order in which they are shown.
func (c Comparison) Findings() []FindingGroup {
	return []FindingGroup{{"new", c.New}, {"fixed", c.Fixed}, {"remaining", c.Remaining}, {"unchecked", c.Unchecked}}
}

func (s Saving) String() string {
	return fmt.Sprintf("estimated %.0f input tokens a run, measured %.0f (a call: %.0f and %.0f)", s.Estimated,
		s.Measured, s.EstimatedPerCall, s.MeasuredPerCall)
}

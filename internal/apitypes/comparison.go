package apitypes

import (
	"fmt"

	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// Comparison is the difference between a before and an after.
type Comparison struct {
	Verdict Verdict  `json:"verdict" enum:"improved,regressed,unchanged,inconclusive"`
	Reasons []string `json:"reasons" doc:"What the verdict rests on."`
	Caveats []string `json:"caveats" doc:"What else to know before relying on it."`
	Before  Side     `json:"before"`
	After   Side     `json:"after"`

	Fixed     []ComparedFinding `json:"fixed" doc:"Found before, and not after although the area was checked."`
	Remaining []ComparedFinding `json:"remaining"`
	New       []ComparedFinding `json:"new"`
	Unchecked []ComparedFinding `json:"unchecked" doc:"Found before, in an area that could not be checked after."`

	InputTokens  Measure  `json:"input_tokens" doc:"Measured, with cached tokens."`
	OutputTokens Measure  `json:"output_tokens"`
	ModelCalls   Measure  `json:"model_calls"`
	CostUSD      *Measure `json:"cost_usd,omitempty" doc:"Over the runs of which every call could be priced. Left out if a side has none."`
	Saving       *Saving  `json:"saving,omitempty" doc:"Given if a fixed finding proposed a trim."`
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
	Builds    []string `json:"builds"`
	RecordID  string   `json:"record_id" doc:"That of the latest run."`
	SessionID string   `json:"session_id"`
}

// ComparedFinding is the latest finding with a fingerprint, and how many runs on each side have it.
type ComparedFinding struct {
	record.Finding
	RecordID   string `json:"record_id"`
	RunsBefore int    `json:"runs_before"`
	RunsAfter  int    `json:"runs_after"`
}

// Measure is a mean per run.
type Measure struct {
	Before        float64  `json:"before"`
	After         float64  `json:"after"`
	ChangePercent *float64 `json:"change_percent,omitempty" doc:"Left out if before is 0."`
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
	text := func(name, format string, m *Measure) MeasureText {
		if m == nil {
			return MeasureText{name, "unknown", "unknown", ""}
		}
		t := MeasureText{name, fmt.Sprintf(format, m.Before), fmt.Sprintf(format, m.After), ""}
		if m.ChangePercent != nil {
			t.Change = fmt.Sprintf("%+.1f%%", *m.ChangePercent)
		}
		return t
	}
	return []MeasureText{
		text("input tokens", "%.0f", &c.InputTokens), text("output tokens", "%.0f", &c.OutputTokens),
		text("model calls", "%.1f", &c.ModelCalls), text("cost", "$%.5f", c.CostUSD),
	}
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
	return fmt.Sprintf("estimated %.0f input tokens a run, measured %.0f (a call: %.0f and %.0f)", s.Estimated, s.Measured, s.EstimatedPerCall, s.MeasuredPerCall)
}

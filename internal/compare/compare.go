// Package compare sets two runs, or two groups of runs, side by side and says whether the second is better.
//
// A verdict on two runs is about those two. One on groups is about the runs to come, so it needs differences
// that chance would hardly give. docs/problems.md has the rules.
package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/record"
)

// Run is an analysed run, in what a comparison needs of it.
type Run struct {
	RecordID, SessionID, TraceID, Build, Goal string
	Agents, Models, Checked                   []string
	Outcome                                   record.Status
	Findings                                  []record.Finding
	ModelCalls, InputTokens, OutputTokens     int64
	// CostUSD is nil unless every call could be priced.
	CostUSD *float64
}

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

// Pair compares two runs.
func Pair(before, after Run) Comparison { return compare(runs{before}, runs{after}, true) }

// Groups compares two groups, each with at least one run and the latest first.
func Groups(before, after []Run) Comparison { return compare(before, after, false) }

func compare(before, after runs, pair bool) Comparison {
	measure := func(of func(Run) float64) Measure { return measureOf(before.mean(of), after.mean(of)) }
	c := Comparison{
		Reasons: []string{}, Caveats: []string{}, Before: before.side(), After: after.side(),
		InputTokens:  measure(func(r Run) float64 { return float64(r.InputTokens) }),
		OutputTokens: measure(func(r Run) float64 { return float64(r.OutputTokens) }),
		ModelCalls:   measure(func(r Run) float64 { return float64(r.ModelCalls) }),
	}
	priced, cost := func(r Run) bool { return r.CostUSD != nil }, func(r Run) float64 { return *r.CostUSD }
	if b, a := before.where(priced), after.where(priced); len(b) > 0 && len(a) > 0 {
		c.CostUSD = new(measureOf(b.mean(cost), a.mean(cost)))
	}
	c.sortFindings(before, after)
	c.measureSaving(before)
	(&judge{Comparison: &c, before: before, after: after, pair: pair}).decide()
	return c
}

func measureOf(before, after float64) Measure {
	m := Measure{Before: before, After: after}
	if before != 0 {
		m.ChangePercent = new(math.Round((after-before)/before*1000) / 10)
	}
	return m
}

func (c *Comparison) sortFindings(before, after runs) {
	byFingerprint := map[string]*ComparedFinding{}
	var all []*ComparedFinding
	for i, r := range slices.Concat(after, before) {
		for _, f := range r.Findings {
			held := byFingerprint[f.Fingerprint]
			if held == nil {
				held = &ComparedFinding{Finding: f, RecordID: r.RecordID}
				byFingerprint[f.Fingerprint], all = held, append(all, held)
			}
			if i < len(after) {
				held.RunsAfter++
			} else {
				held.RunsBefore++
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *ComparedFinding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.RunsBefore+b.RunsAfter-a.RunsBefore-a.RunsAfter)
	})
	c.Fixed, c.Remaining, c.New, c.Unchecked = []ComparedFinding{}, []ComparedFinding{}, []ComparedFinding{}, []ComparedFinding{}
	for _, f := range all {
		switch {
		case f.RunsBefore == 0:
			c.New = append(c.New, *f)
		case f.RunsAfter > 0:
			c.Remaining = append(c.Remaining, *f)
		case after.checked(f.Area) > 0:
			c.Fixed = append(c.Fixed, *f)
		default:
			c.Unchecked = append(c.Unchecked, *f)
		}
	}
}

func (c *Comparison) measureSaving(before runs) {
	fixed := map[string]bool{}
	for _, f := range c.Fixed {
		fixed[f.Fingerprint] = true
	}
	estimated := before.mean(func(r Run) (saved float64) {
		for _, f := range r.Findings {
			if f.Trim != nil && fixed[f.Fingerprint] {
				saved += float64(f.Trim.TokensSaved)
			}
		}
		return saved
	})
	tokens, calls := c.InputTokens, c.ModelCalls
	if estimated > 0 && tokens.After > 0 && calls.Before > 0 && calls.After > 0 {
		c.Saving = &Saving{
			math.Round(estimated), math.Round(tokens.Before - tokens.After),
			math.Round(estimated / calls.Before), math.Round(tokens.Before/calls.Before - tokens.After/calls.After),
		}
	}
}

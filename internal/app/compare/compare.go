// Package compare sets two runs, or two groups of runs, side by side and says whether the second is better.
//
// A verdict on two runs is about those two. One on groups is about the runs to come, so it needs differences
// that chance would hardly give. docs/problems.md has the rules.
package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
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

// Pair compares two runs.
func Pair(before, after Run) apitypes.Comparison { return compare(runs{before}, runs{after}, true) }

// Groups compares two groups, each with at least one run and the latest first.
func Groups(before, after []Run) apitypes.Comparison { return compare(before, after, false) }

func compare(before, after runs, pair bool) apitypes.Comparison {
	measure := func(of func(Run) float64) apitypes.Measure { return measureOf(before.mean(of), after.mean(of)) }
	c := apitypes.Comparison{
		Reasons: []string{}, Caveats: []string{}, Before: before.side(), After: after.side(),
		InputTokens:  measure(func(r Run) float64 { return float64(r.InputTokens) }),
		OutputTokens: measure(func(r Run) float64 { return float64(r.OutputTokens) }),
		ModelCalls:   measure(func(r Run) float64 { return float64(r.ModelCalls) }),
	}
	priced, cost := func(r Run) bool { return r.CostUSD != nil }, func(r Run) float64 { return *r.CostUSD }
	if b, a := before.where(priced), after.where(priced); len(b) > 0 && len(a) > 0 {
		c.CostUSD = new(measureOf(b.mean(cost), a.mean(cost)))
	}
	sortFindings(&c, before, after)
	measureSaving(&c, before)
	(&judge{Comparison: &c, before: before, after: after, pair: pair}).decide()
	return c
}

func measureOf(before, after float64) apitypes.Measure {
	m := apitypes.Measure{Before: before, After: after}
	if before != 0 {
		m.ChangePercent = new(math.Round((after-before)/before*1000) / 10)
	}
	return m
}

func sortFindings(c *apitypes.Comparison, before, after runs) {
	byFingerprint := map[string]*apitypes.ComparedFinding{}
	var all []*apitypes.ComparedFinding
	for i, r := range slices.Concat(after, before) {
		for _, f := range r.Findings {
			held := byFingerprint[f.Fingerprint]
			if held == nil {
				held = &apitypes.ComparedFinding{Finding: f, RecordID: r.RecordID}
				byFingerprint[f.Fingerprint], all = held, append(all, held)
			}
			if i < len(after) {
				held.RunsAfter++
			} else {
				held.RunsBefore++
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *apitypes.ComparedFinding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.RunsBefore+b.RunsAfter-a.RunsBefore-a.RunsAfter)
	})
	c.Fixed, c.Remaining, c.New, c.Unchecked = []apitypes.ComparedFinding{}, []apitypes.ComparedFinding{}, []apitypes.ComparedFinding{}, []apitypes.ComparedFinding{}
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

func measureSaving(c *apitypes.Comparison, before runs) {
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
		c.Saving = &apitypes.Saving{
			Estimated: math.Round(estimated), Measured: math.Round(tokens.Before - tokens.After),
			EstimatedPerCall: math.Round(estimated / calls.Before), MeasuredPerCall: math.Round(tokens.Before/calls.Before - tokens.After/calls.After),
		}
	}
}

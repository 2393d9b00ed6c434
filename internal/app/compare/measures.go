package compare

import (
	"fmt"
	"math"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// measure gives the means of the services that are on both sides.
func measure(c *apitypes.Comparison, judges []*judge) {
	c.InputTokens = measureOf(judges, tokens.known, func(r *Run) float64 { return float64(r.InputTokens) })
	c.OutputTokens = measureOf(judges, tokens.known, func(r *Run) float64 { return float64(r.OutputTokens) })
	c.ModelCalls = measureOf(judges, always, func(r *Run) float64 { return float64(r.ModelCalls) })
	ifKnown := func(res resource) *apitypes.Measure {
		m := measureOf(judges, res.known, res.amount)
		if m.RunsBefore == 0 || m.RunsAfter == 0 {
			return nil
		}
		return &m
	}
	c.CostUSD = ifKnown(cost)
	c.DurationMS = ifKnown(duration)
	c.Saving = saving(c, judges)
}

// measureOf weighs each service on both sides by its earlier runs, so that a change in their mix is none in the means.
func measureOf(judges []*judge, known func(*Run) bool, of func(*Run) float64) (m apitypes.Measure) {
	var weightBefore, weightAfter float64
	var allBefore, allAfter runs
	oneSided := false
	for _, j := range judges {
		before, after := j.before.where(known), j.after.where(known)
		weight := float64(len(j.before))
		if len(before) > 0 {
			m.Before += weight * before.mean(of)
			weightBefore += weight
		}
		if len(after) > 0 {
			m.After += weight * after.mean(of)
			weightAfter += weight
		}
		m.RunsBefore += len(before)
		m.RunsAfter += len(after)
		allBefore = append(allBefore, j.before...)
		allAfter = append(allAfter, j.after...)
		oneSided = oneSided || (len(before) == 0) != (len(after) == 0)
		if j.unlike != "" {
			m.NotComparable = "the runs are too unlike"
		}
	}
	m.Before /= max(1, weightBefore)
	m.After /= max(1, weightAfter)

	earlyBefore, earlyAfter := allBefore.share((*Run).cutShort), allAfter.share((*Run).cutShort)
	// A run that died may have had nothing to measure.
	expected := func(r *Run) bool { return known(r) || !r.cutShort() }
	knownBefore, knownAfter := allBefore.where(expected).share(known), allAfter.where(expected).share(known)
	switch {
	case m.NotComparable != "" || m.RunsBefore+m.RunsAfter == 0:
	case math.Abs(earlyAfter.rate()-earlyBefore.rate()) > slip || earlyAfter.hits == earlyAfter.runs:
		m.NotComparable = "runs ended early"
	case oneSided || min(knownBefore.rate(), knownAfter.rate()) < 1-slip:
		m.NotComparable = fmt.Sprintf("known for %d of %d runs before, and %d of %d after",
			m.RunsBefore, len(allBefore), m.RunsAfter, len(allAfter))
	case m.Before != 0:
		m.ChangePercent = new(math.Round((m.After-m.Before)/m.Before*1000) / 10)
	}
	return m
}

// saving sets what the fixed trims promised against what was measured.
func saving(c *apitypes.Comparison, judges []*judge) *apitypes.Saving {
	var promised, earlierRuns float64
	for _, j := range judges {
		fixed := map[string]bool{}
		for _, f := range j.faults {
			fixed[f.Fingerprint] = len(f.after) == 0 && j.whyUnchecked(f) == ""
		}
		for _, r := range j.before {
			earlierRuns++
			for _, f := range r.Findings {
				if f.Trim != nil && fixed[f.Fingerprint] {
					promised += float64(f.Trim.TokensSaved)
				}
			}
		}
	}
	input, calls := c.InputTokens, c.ModelCalls
	if promised == 0 || input.ChangePercent == nil || calls.Before == 0 || calls.After == 0 {
		return nil
	}
	return &apitypes.Saving{
		Estimated:        math.Round(promised / earlierRuns),
		Measured:         math.Round(input.Before - input.After),
		EstimatedPerCall: math.Round(promised / earlierRuns / calls.Before),
		MeasuredPerCall:  math.Round(input.Before/calls.Before - input.After/calls.After),
	}
}

package compare

import (
	"fmt"
	"math"
	"slices"
)

// A resource is something that a run uses up.
type resource struct {
	// format prints an amount.
	format string
	// of gives a run's amount, and whether that is known.
	of func(*Run) (float64, bool)
	// matters is the least change that counts between groups, and mattersInPair that between two runs.
	matters, mattersInPair margin
}

// A margin is passed by an amount that is greater both by a share and by a fixed step.
type margin struct{ share, step float64 }

func (m margin) above(amount float64) float64 { return max(amount*(1+m.share), amount+m.step) }

var (
	tokens = resource{"%.0f tokens", func(r *Run) (float64, bool) {
		return float64(r.InputTokens + r.OutputTokens), r.InputTokens > 0
	}, margin{share: 0.1}, margin{share: 0.1}}

	cost = resource{"$%.5f", func(r *Run) (float64, bool) {
		if r.CostUSD == nil {
			return 0, false
		}
		return *r.CostUSD, true
	}, margin{share: 0.1}, margin{share: 0.1}}

	// Time also moves with the load on the machine and on the model's provider, so it has to move further.
	duration = resource{"%.0f ms", func(r *Run) (float64, bool) {
		return float64(r.DurationMS), r.DurationMS > 0
	}, margin{0.25, 250}, margin{1, 1000}}
)

// resourceShare is the part of the level that each resource gets. Tokens and cost mostly move together.
const resourceShare = 0.4

func (res resource) known(r *Run) bool {
	_, known := res.of(r)
	return known
}

func (res resource) amount(r *Run) float64 {
	amount, _ := res.of(r)
	return amount
}

// weighResources comes last, since what else has got better may excuse a rise.
func (j *judge) weighResources() {
	if !slices.ContainsFunc(j.before, tokens.known) || !slices.ContainsFunc(j.after, tokens.known) {
		j.caveat("A side has no token counts, so tokens are not judged.")
	}
	otherwiseBetter := len(j.better) > 0
	cheaper := j.weighResource(cost, j.weighty) == fell
	// More tokens of a cheaper model are no loss.
	j.weighResource(tokens, j.weighty || cheaper)
	j.weighResource(duration, j.weighty)

	byRelease1 := func(r *Run) bool { return r.Coverage.Rules == "" }
	if !otherwiseBetter && len(j.better) > 0 && slices.ContainsFunc(j.after, byRelease1) {
		j.doubts = append(j.doubts, "The later runs use less, as they would if they crashed, "+
			"and their records are from before crashes were looked for. Analyse them again.")
	}
}

func (j *judge) weighResource(res resource, excused bool) trend {
	counted := func(r *Run) bool { return r.completed() && res.known(r) }
	before, after := j.before.where(counted), j.after.where(counted)
	if len(before) == 0 {
		return steady
	}
	matters := res.matters
	if j.pair {
		matters = res.mattersInPair
	}
	moved := j.outliers(res, before)
	if j.outranks(res, matters, j.after, j.before) {
		moved = rose
	} else if moved == steady && j.outranks(res, matters, j.before, j.after) {
		moved = fell
	}

	was, is := before.mean(res.amount), after.mean(res.amount)
	higher := len(after) > 0 && is >= matters.above(was)
	lower := len(after) > 0 && was >= matters.above(is)
	told := fmt.Sprintf("A completed run went from "+res.format+" to "+res.format, was, is)
	if was > 0 {
		told += fmt.Sprintf(" (%+.0f%%)", (is-was)/was*100)
	}
	told += "."
	// The ranks may move although the means hardly do, which the runs that did not complete can explain.
	sameOutcomes := j.after.share((*Run).completed).rate() == j.before.share((*Run).completed).rate()
	switch {
	case moved == fell && (lower || sameOutcomes):
		j.better = append(j.better, told)
	case moved == fell:
		j.better = append(j.better, j.outcomes())
	case moved == steady && (higher || lower) && !j.pair && len(before)+len(after) == j.completedRuns():
		j.caveat("%s The runs vary too much to tell that from chance.", told)
	case moved == steady:
	case excused && higher:
		j.caveat("%s", told)
	case excused:
	case moved == rose && (higher || sameOutcomes):
		j.worse = append(j.worse, told)
	case moved == rose:
		j.worse = append(j.worse, j.outcomes())
	default:
		j.doubtOutcomes()
	}
	return moved
}

func (j *judge) completedRuns() int {
	return j.before.share((*Run).completed).hits + j.after.share((*Run).completed).hits
}

// outranks reports whether the runs in high use more than those in low: by more than chance, and typically by the
// margin. A run that gives up is cheap, so one that did not complete ranks above all that did. An amount that is not
// known speaks against the claim.
func (j *judge) outranks(res resource, matters margin, high, low runs) bool {
	amount := func(r *Run, unknown float64) float64 {
		switch {
		case !r.completed():
			return math.Inf(1)
		case !res.known(r):
			return unknown
		}
		return res.amount(r)
	}
	// Within each task, so that a suite of small and large tasks does not hide a change that all of them show.
	var strata []stratum
	places := map[string]int{}
	stratumOf := func(r *Run) *stratum {
		task := ""
		if j.sameTasks {
			task = r.task
		}
		_, known := places[task]
		if !known {
			places[task] = len(strata)
			strata = append(strata, stratum{})
		}
		return &strata[places[task]]
	}
	for _, r := range low {
		s := stratumOf(r)
		s.low = append(s.low, amount(r, math.MaxFloat64))
	}
	for _, r := range high {
		s := stratumOf(r)
		s.high = append(s.high, amount(r, 0))
	}
	z := rankShift(strata)
	if z <= 0 || !j.pair && chanceOfShift(z) > j.level*resourceShare {
		return false
	}
	for _, s := range strata {
		for i := range s.low {
			s.low[i] = matters.above(s.low[i])
		}
	}
	return rankShift(strata) >= 0
}

// outliers catches a few runs that use far more than any did before, which hardly move the ranks.
func (j *judge) outliers(res resource, before runs) trend {
	if j.pair {
		return steady
	}
	most := 0.0
	for _, r := range before {
		most = max(most, res.amount(r))
	}
	bar := margin{1, res.matters.step}.above(most)
	beyond := func(r *Run) bool { return res.amount(r) > bar }
	incomplete := func(r *Run) bool { return !r.completed() }
	t := tallies{j.before.tally(res.known, beyond, incomplete), j.after.tally(always, beyond, incomplete)}
	return j.trend(t, j.level*resourceShare)
}

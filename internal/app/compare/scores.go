package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/page"
)

// maxScores is how many of the commonest scores a comparison shows.
const maxScores = 50

// readScores gives runs their scores, and lets real outcomes overrule the records'.
func (c Comparer) readScores(ctx context.Context, found []stored) error {
	of := page.Map(found, func(r stored) scores.Run { return scores.Run{SessionID: r.SessionID, TraceID: r.TraceID} })
	table := scores.Table{Store: c.Store, Workspace: c.Workspace, OutcomeScore: c.OutcomeScore}
	scored, err := table.OfRuns(ctx, c.Sessions, of)
	for i, run := range of {
		r := &found[i]
		r.Scores = scored[run].Scores
		if outcome := scored[run].RealOutcome; outcome != "" {
			r.Guessed, r.Outcome = r.Outcome, record.Status(outcome)
		}
	}
	return err
}

// requireScore keeps a comparison by a chosen score from passing on guesses alone, as after a slip in its name.
func (c Comparer) requireScore(result *apitypes.Comparison) {
	if c.OutcomeScore != "" && min(result.Before.Real, result.After.Real) == 0 && result.Verdict != apitypes.Regressed {
		doubt(result, fmt.Sprintf("%s can be told for %d runs before, and %d after.", c.OutcomeScore,
			result.Before.Real, result.After.Real))
	}
}

func (r *Run) hasRealOutcome() bool { return r.Guessed != "" }

// noteRealOutcomes guards against setting scores against guesses. Those miss most wrong answers, so a side that is
// not scored yet would look the better.
func (j *judge) noteRealOutcomes() {
	before, after := j.before.share((*Run).hasRealOutcome), j.after.share((*Run).hasRealOutcome)
	if before.hits+after.hits == 0 || (before.hits == before.runs && after.hits == after.runs) {
		return
	}
	told := fmt.Sprintf("The real outcome is known for %d of %d runs before, and %d of %d after; the others' is a guess.",
		before.hits, before.runs, after.hits, after.runs)
	uneven := min(before.hits, after.hits) == 0 || j.rises(before, after, j.level) || j.rises(after, before, j.level)
	overruled := func(r *Run) bool { return r.hasRealOutcome() && r.Guessed != r.Outcome }
	if uneven && slices.ContainsFunc(slices.Concat(j.before, j.after), overruled) {
		j.doubts = append(j.doubts, told)
	}
	j.caveats = append(j.caveats, told)
}

// A scoreColumn is a score's numbers, or whether it has one text.
type scoreColumn struct{ name, text string }

func (c scoreColumn) read(r *Run) (value float64, known bool) {
	text, isText := r.Scores[c.name].(string)
	if c.text == "" {
		return scores.Number(r.Scores[c.name])
	}
	value, _ = scores.Number(text == c.text)
	return value, isText
}

func (c scoreColumn) values(rs runs) (values []float64) {
	for _, r := range rs {
		if value, known := c.read(r); known {
			values = append(values, value)
		}
	}
	return values
}

// listScores gives each score's means. Nothing says whether more of a score is better, so they decide no verdict.
func listScores(c *apitypes.Comparison, judges []*judge) {
	counts := map[scoreColumn]int{}
	for _, j := range judges {
		for _, r := range slices.Concat(j.before, j.after) {
			for name, value := range r.Scores {
				text, _ := value.(string)
				counts[scoreColumn{name, text}]++
			}
		}
	}
	byName := func(a, b scoreColumn) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.text, b.text)) }
	columns := slices.SortedFunc(maps.Keys(counts), func(a, b scoreColumn) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), byName(a, b))
	})
	columns = columns[:min(len(columns), maxScores)]
	slices.SortFunc(columns, byName)
	c.Scores = page.Map(columns, func(column scoreColumn) apitypes.ComparedScore {
		return column.compare(judges, level/float64(len(columns)))
	})
	for _, s := range c.Scores {
		if s.Shift != "" {
			c.Caveats = append(c.Caveats, fmt.Sprintf("The score %s %s from %.4g to %.4g, by more than chance would give.",
				s.Label(), s.Shift, s.Before, s.After))
		}
	}
}

// compare weighs each service on both sides by its earlier scores, so that a change in their mix is none in the means.
func (c scoreColumn) compare(judges []*judge, level float64) apitypes.ComparedScore {
	var all stratum
	var strata []stratum
	s := apitypes.ComparedScore{Name: c.name, Text: c.text}
	for _, j := range judges {
		own := stratum{low: c.values(j.before), high: c.values(j.after)}
		all = stratum{append(all.low, own.low...), append(all.high, own.high...)}
		if len(own.low) > 0 && len(own.high) > 0 && j.unlike == "" {
			strata = append(strata, own)
		}
	}
	if len(strata) == 0 {
		s.Before, s.After, s.RunsBefore, s.RunsAfter = mean(all.low), mean(all.high), len(all.low), len(all.high)
		s.NotComparable = "no like runs have it on both sides"
		return s
	}
	for _, own := range strata {
		s.Before += float64(len(own.low)) * mean(own.low)
		s.After += float64(len(own.low)) * mean(own.high)
		s.RunsBefore += len(own.low)
		s.RunsAfter += len(own.high)
	}
	s.Before /= float64(s.RunsBefore)
	s.After /= float64(s.RunsBefore)
	if percent := (s.After - s.Before) / math.Abs(s.Before) * 100; math.Abs(percent) < 1e9 {
		s.ChangePercent = new(math.Round(percent*10) / 10)
	}
	// The ranks can rise while one far value pulls the mean down.
	switch z := rankShift(strata); {
	case chanceOfShift(z) <= level && s.After > s.Before:
		s.Shift = "rose"
	case chanceOfShift(-z) <= level && s.After < s.Before:
		s.Shift = "fell"
	}
	return s
}

// mean is 0 without a value.
func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(max(1, len(values)))
}

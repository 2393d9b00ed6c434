package problems

import (
	"fmt"
	"math"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
)

const (
	// luck is how likely an unfixed problem may be to stay away for the runs that verify it.
	luck      = 0.05
	maxNeeded = 100
)

// verify judges a problem that is marked fixed.
func verify(p apitypes.Problem, seen []sighting, cohorts []cohort) (apitypes.ProblemStatus, *apitypes.Verification) {
	fixedAt, v := p.Mark.Time.UnixNano(), &apitypes.Verification{}
	isOld := oldBuilds(p.Mark, seen, cohorts)
	var had, couldHave int64
	affected := map[origin]bool{}
	for _, s := range seen {
		if s.first < fixedAt {
			had, affected[s.origin()] = had+s.runs, true
		} else if !isOld(s.origin()) {
			if v.Relapses += s.runs; v.ReopenedAt.IsZero() || s.recorded.Before(v.ReopenedAt) {
				v.ReopenedAt = s.recorded
			}
		}
	}
	for _, c := range cohorts {
		comparable := slices.Contains(p.Services, c.service) && slices.Contains(c.checked, string(p.Area)) && (p.Agent == "" || slices.Contains(c.agents, p.Agent))
		switch {
		case !comparable:
		case c.first < fixedAt:
			if affected[c.origin()] {
				couldHave += c.runs
			}
		case isOld(c.origin()):
			v.OldRuns += c.runs
		case c.completed:
			v.Clean += c.runs
		}
	}
	if v.Needed = 1; had > 0 && had < couldHave {
		v.Needed = min(maxNeeded, int64(math.Ceil(math.Log(luck)/math.Log1p(-float64(had)/float64(couldHave)))))
	}
	switch {
	case v.Relapses > 0:
		v.Clean, v.Explanation = 0, fmt.Sprintf("Reopened: it is back in %s since the fix.", count(v.Relapses, "run"))
		return apitypes.ProblemOpen, v
	case v.Clean >= v.Needed:
		v.Explanation = fmt.Sprintf("Verified: %s completed without it since the fix.", count(v.Clean, "comparable run"))
		return apitypes.ProblemVerified, v
	}
	v.Explanation = fmt.Sprintf("Waiting for %s to complete without it: %d so far.", count(v.Needed, "comparable run"), v.Clean)
	if v.OldRuns > 0 {
		v.Explanation += fmt.Sprintf(" Not counted: %s of builds from before the fix. If one of those builds has the fix, mark the problem fixed with that build.", count(v.OldRuns, "run"))
	}
	return apitypes.ProblemFixed, v
}

// origin is a build, whose name means something only within its service.
type origin struct{ service, build string }

func (b batch) origin() origin { return origin{b.service, b.build} }

// oldBuilds tells the builds that cannot have a fix: those that had the problem before it, and any that first ran
// before one of those did. For runs without a build, or of the one that the mark names, only their time counts.
func oldBuilds(mark *apitypes.Mark, seen []sighting, cohorts []cohort) func(origin) bool {
	debut := map[origin]int64{}
	for _, c := range cohorts {
		if first, known := debut[c.origin()]; !known || c.first < first {
			debut[c.origin()] = c.first
		}
	}
	newestAffected := map[string]int64{}
	for _, s := range seen {
		if s.first < mark.Time.UnixNano() {
			newestAffected[s.service] = max(newestAffected[s.service], debut[s.origin()])
		}
	}
	return func(o origin) bool {
		newest, affected := newestAffected[o.service]
		return o.build != "" && o.build != mark.Build && affected && debut[o] <= newest
	}
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

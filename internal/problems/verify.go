package problems

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Verification is what the runs that started after a fix show.
type Verification struct {
	Clean    int64 `json:"clean" doc:"Comparable runs that completed without the problem."`
	Needed   int64 `json:"needed" doc:"So many verify the fix. The rarer the problem was, the more it takes."`
	Relapses int64 `json:"relapses" doc:"Runs that have the problem again. One reopens it."`
	OldRuns  int64 `json:"old_runs" doc:"Runs of builds from before the fix, which count for nothing."`
	// ReopenedAt is by the server's clock, unlike a sighting.
	ReopenedAt  time.Time `json:"reopened_at,omitzero" doc:"When the first relapse was analysed."`
	Explanation string    `json:"explanation"`
}

const (
	// luck is how likely an unfixed problem may be to stay away for the runs that verify it.
	luck      = 0.05
	maxNeeded = 100
)

// verify judges a problem that is marked fixed.
func verify(p Problem, seen []sighting, cohorts []cohort) (Status, *Verification) {
	fixedAt, v := p.Mark.Time.UnixNano(), &Verification{}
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
		return Open, v
	case v.Clean >= v.Needed:
		v.Explanation = fmt.Sprintf("Verified: %s completed without it since the fix.", count(v.Clean, "comparable run"))
		return Verified, v
	}
	v.Explanation = fmt.Sprintf("Waiting for %s to complete without it: %d so far.", count(v.Needed, "comparable run"), v.Clean)
	if v.OldRuns > 0 {
		v.Explanation += fmt.Sprintf(" Not counted: %s of builds from before the fix. If one of those builds has the fix, mark the problem fixed with that build.", count(v.OldRuns, "run"))
	}
	return Fixed, v
}

// origin is a build, whose name means something only within its service.
type origin struct{ service, build string }

func (b batch) origin() origin { return origin{b.service, b.build} }

// oldBuilds tells the builds that cannot have a fix: those that had the problem before it, and any that first ran
// before one of those did. For runs without a build, or of the one that the mark names, only their time counts.
func oldBuilds(mark *Mark, seen []sighting, cohorts []cohort) func(origin) bool {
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

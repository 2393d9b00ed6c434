package problems

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
)

const (
	// luck is how likely an unfixed problem may be to stay away for the runs that verify it.
	luck = 0.05
	// rollbackGap keeps two builds that run side by side from counting as one rollback after another.
	rollbackGap = int64(time.Hour)
)

// problemRuns are the runs of a problem's service, sorted by what they show of it.
type problemRuns struct {
	affected []affected
	// comparable could have shown it, and otherRule would have but for a change of its rule.
	comparable, otherRule []cohort
	// debut is the first start of each build.
	debut map[string]int64
}

func gatherRuns(p *tracked, affected []affected, cohorts []cohort, rules *findings.RuleReader) problemRuns {
	versions := map[string]bool{}
	for _, a := range affected {
		versions[rules.Version(a.coverage, p.rule, p.Area)] = true
	}
	involved := func(agent string) bool { return slices.Contains(p.involved, agent) }
	runs := problemRuns{affected: affected, debut: map[string]int64{}}
	for _, c := range cohorts {
		first, known := runs.debut[c.build]
		if !known || c.starts[0] < first {
			runs.debut[c.build] = c.starts[0]
		}
		version := rules.Version(c.coverage, p.rule, p.Area)
		switch {
		case len(p.involved) > 0 && !slices.ContainsFunc(c.agents, involved):
		case version != "" && (versions[version] || len(affected) == 0):
			runs.comparable = append(runs.comparable, c)
		default:
			runs.otherRule = append(runs.otherRule, c)
		}
	}
	return runs
}

// A fix is one claim that a problem is gone, which may have been marked more than once.
type fix struct {
	// from and until bound the starts of the runs that judge it, in Unix nanoseconds. until is exclusive.
	from, until int64
	build       string
}

// within gives the bounds of the sorted starts that judge the fix. Those below the first are from before it.
func (f fix) within(starts []int64) (first, end int) {
	first, _ = slices.BinarySearch(starts, f.from)
	end, _ = slices.BinarySearch(starts, f.until)
	return first, end
}

// follow goes through a problem's marks, and judges each fix by the runs up to the next mark.
func (p *tracked) follow(runs problemRuns) {
	var current fix
	var j judgement
	var decided []apitypes.StatusChange
	for i, m := range p.marks {
		// To mark a fix again, as with its build, amends it. Only after a relapse is it another fix.
		amends := m.Status == apitypes.ProblemFixed && j.status != "" && j.status != apitypes.ProblemOpen
		if !amends {
			decided = append(decided, j.changes...)
			current = fix{from: m.Time.UnixNano()}
			j = judgement{}
		}
		if m.Status != apitypes.ProblemFixed {
			continue
		}
		current.build = cmp.Or(m.Build, current.build)
		current.until = math.MaxInt64
		if i+1 < len(p.marks) {
			current.until = p.marks[i+1].Time.UnixNano()
		}
		j = runs.judge(current)
	}
	if j.status != "" {
		p.Status, p.Verification, p.relapse = j.status, &j.Verification, j.relapse
	}
	p.history = slices.Concat(p.history, decided, j.changes)
	slices.SortStableFunc(p.history, func(a, b apitypes.StatusChange) int { return a.Time.Compare(b.Time) })
}

// A judgement is what runs make of a fix.
type judgement struct {
	apitypes.Verification
	status  apitypes.ProblemStatus
	changes []apitypes.StatusChange
	relapse *relapse
}

// A relapse is one return of a problem.
type relapse struct {
	id string
	// newsAt is when it was found, or zero if release 1 has told of it.
	newsAt time.Time
}

// A run is one that counts for or against a fix.
type run struct {
	origin
	start, recorded int64
	fromRelease1    bool
}

func byStart(a, b run) int { return cmp.Compare(a.start, b.start) }

func (runs problemRuns) judge(f fix) judgement {
	isOld := runs.oldBuilds(f)
	j := judgement{status: apitypes.ProblemFixed}
	j.Needed = runs.needed(f)
	var clean []cohort
	for _, c := range runs.comparable {
		first, end := f.within(c.starts)
		switch {
		case isOld(c.build):
			j.OldRuns += int64(end - first)
		case !c.completed:
			j.Unchecked += int64(end - first)
		case first < end:
			c.starts = c.starts[first:end]
			clean = append(clean, c)
			j.Clean += int64(end - first)
		}
	}
	var otherRule int64
	for _, c := range runs.otherRule {
		first, end := f.within(c.starts)
		if !isOld(c.build) {
			otherRule += int64(end - first)
		}
	}
	j.Unchecked += otherRule
	var relapses, inOldBuilds []run
	for _, a := range runs.affected {
		first, end := f.within(a.starts)
		for i := first; i < end; i++ {
			r := run{a.origin, a.starts[i], a.recorded[i], a.fromRelease1[i]}
			if isOld(a.build) {
				inOldBuilds = append(inOldBuilds, r)
			} else {
				relapses = append(relapses, r)
			}
		}
	}
	slices.SortFunc(relapses, byStart)
	slices.SortFunc(inOldBuilds, byStart)

	// Until the first relapse, no run of a new build has the problem, so all those in clean really are.
	until := f.until
	if len(relapses) > 0 {
		until = relapses[0].start
	}
	rollback := j.trace(clean, inOldBuilds, f.from, until)
	switch {
	case len(relapses) > 0:
		j.change(apitypes.ProblemReopened, relapses[0])
		j.reopen(
			relapses,
			fmt.Sprint(f.from),
			slices.ContainsFunc(relapses, func(r run) bool { return r.fromRelease1 }),
		)
		j.Explanation = fmt.Sprintf("Reopened: it is back in %s since the fix.", count(j.Relapses, "run"))
	case len(rollback) > 0:
		j.reopen(rollback, fmt.Sprint(f.from, " ", rollback[0].start), false)
		j.Explanation = fmt.Sprintf("Reopened: the build %.100q, from before the fix, is running again, "+
			"and %s had the problem. It is verified again after %s of a later build.",
			rollback[len(rollback)-1].build, count(j.Relapses, "run"), count(j.Needed, "clean run"))
	case j.Clean >= j.Needed:
		j.status = apitypes.ProblemVerified
		j.Explanation = fmt.Sprintf(
			"Verified: %s completed without it since the fix.",
			count(j.Clean, "comparable run"),
		)
	default:
		j.explainWait(otherRule)
	}
	return j
}

// trace notes when the fix was verified, and each rollback since: an old build has the problem in an environment where
// the fix had run. Enough clean runs after its last sighting end a rollback. trace returns one that has not ended.
func (j *judgement) trace(clean []cohort, inOldBuilds []run, from, until int64) (rollback []run) {
	verified, found := nthStart(clean, from, j.Needed)
	if !found || verified.start >= until {
		return nil
	}
	j.change(apitypes.ProblemVerified, verified)
	arrived := map[string]int64{}
	for _, c := range clean {
		arrived[c.environment] = min(cmp.Or(arrived[c.environment], math.MaxInt64), c.starts[0])
	}
	back := slices.DeleteFunc(inOldBuilds, func(r run) bool {
		arrival, hadFix := arrived[r.environment]
		return !hadFix || r.start <= max(verified.start, arrival) || r.start >= until
	})
	for i, r := range back {
		if len(rollback) == 0 {
			j.change(apitypes.ProblemReopened, r)
		}
		rollback = append(rollback, r)
		next := until
		if i+1 < len(back) {
			next = back[i+1].start
			if next-r.start < rollbackGap {
				continue
			}
		}
		verified, found = nthStart(clean, r.start, j.Needed)
		if found && verified.start < next {
			j.change(apitypes.ProblemVerified, verified)
			rollback = nil
		}
	}
	return rollback
}

// nthStart gives the nth of the runs that started at a time or later.
func nthStart(cohorts []cohort, from, n int64) (nth run, found bool) {
	var next []run
	for _, c := range cohorts {
		first, _ := slices.BinarySearch(c.starts, from)
		for _, start := range c.starts[first:min(len(c.starts), first+int(n))] {
			next = append(next, run{origin: c.origin, start: start})
		}
	}
	if int64(len(next)) < n {
		return run{}, false
	}
	slices.SortFunc(next, byStart)
	return next[n-1], true
}

func (j *judgement) change(status apitypes.ProblemStatus, by run) {
	j.changes = append(j.changes, apitypes.StatusChange{Status: status, Build: by.build, Time: apitypes.Time(by.start)})
}

// reopen takes the runs in which the problem is back. told says that release 1 has sent the alert.
func (j *judgement) reopen(back []run, id string, told bool) {
	j.status = apitypes.ProblemOpen
	j.Clean = 0
	j.Relapses = int64(len(back))
	j.relapse = &relapse{id: id}
	for _, r := range back {
		recorded := time.UnixMicro(r.recorded).UTC()
		if j.ReopenedAt.IsZero() || recorded.Before(j.ReopenedAt) {
			j.ReopenedAt = recorded
		}
		if !told && !r.fromRelease1 && (j.relapse.newsAt.IsZero() || recorded.Before(j.relapse.newsAt)) {
			j.relapse.newsAt = recorded
		}
	}
}

func (j *judgement) explainWait(otherRule int64) {
	j.Explanation = fmt.Sprintf("Waiting for %s to complete without it: %d so far.",
		count(j.Needed, "comparable run"), j.Clean)
	if j.OldRuns > 0 {
		j.Explanation += fmt.Sprintf(" Not counted: %s of builds from before the fix. "+
			"If one of those builds has the fix, mark the problem fixed with that build.", count(j.OldRuns, "run"))
	}
	if j.Unchecked > otherRule {
		j.Explanation += fmt.Sprintf(" Not counted: %s that did not complete.", count(j.Unchecked-otherRule, "run"))
	}
	if otherRule > 0 {
		j.Explanation += fmt.Sprintf(" Not counted: %s in which its rule was not applied, or has changed. "+
			"If it has, analyse a session that had the problem again.", count(otherRule, "run"))
	}
}

// needed is how many clean runs it takes. The rarer the problem was in the builds that had it, the more.
func (runs problemRuns) needed(f fix) int64 {
	had, couldHave := 0, 0
	builds := map[string]bool{}
	for _, a := range runs.affected {
		had += a.before(f)
		builds[a.build] = builds[a.build] || a.before(f) > 0
	}
	for _, c := range runs.comparable {
		before, _ := f.within(c.starts)
		if builds[c.build] {
			couldHave += before
		}
	}
	if had == 0 || had >= couldHave {
		return 1
	}
	return int64(math.Ceil(math.Log(luck) / math.Log1p(-float64(had)/float64(couldHave))))
}

// oldBuilds tells the builds that cannot have a fix: those that had the problem before it, and any that first ran
// before one of those did. For runs without a build, or of the one that the mark names, only their time counts.
func (runs problemRuns) oldBuilds(f fix) func(build string) bool {
	newestAffected := int64(math.MinInt64)
	for _, a := range runs.affected {
		if a.before(f) > 0 {
			newestAffected = max(newestAffected, runs.debut[a.build])
		}
	}
	return func(build string) bool {
		return build != "" && build != f.build && runs.debut[build] <= newestAffected
	}
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

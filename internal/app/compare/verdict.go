package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

const (
	// minRuns is the least size of a group in which a difference can be told from chance.
	minRuns = 5
	// minChange is the share by which tokens must move to count.
	minChange = 0.1
	// maxSlip is how far the share of completed runs may fall in what is still called an improvement.
	maxSlip = 0.05
)

type judge struct {
	*apitypes.Comparison
	before, after runs
	pair          bool
	worse, better []string
	// weighty says that something better outweighs a rise in tokens.
	weighty bool
}

func (j *judge) decide() {
	j.noteLimits()
	if unlike := j.unlike(); unlike != "" {
		j.conclude(apitypes.Inconclusive, "The runs are too unlike to tell: "+unlike+".")
		return
	}
	j.weighOutcomes()
	if !j.pair && min(j.Before.Runs, j.After.Runs) < minRuns && len(j.worse) == 0 {
		j.conclude(apitypes.Inconclusive, fmt.Sprintf("Too few runs to tell: %d before and %d after, where each side needs %d.", j.Before.Runs, j.After.Runs, minRuns))
		return
	}
	j.weighFindings()
	j.weighTokens()
	share := func(s apitypes.Side) float64 { return float64(s.Completed) / float64(s.Runs) }
	switch {
	case len(j.worse) > 0:
		j.Caveats = append(j.Caveats, j.better...)
		j.conclude(apitypes.Regressed, j.worse...)
	case j.After.Failed == j.After.Runs:
		j.conclude(apitypes.Unchanged, "The task failed, so neither fewer tokens nor fewer findings are an improvement.")
	case j.After.Completed == 0:
		j.conclude(apitypes.Inconclusive, "The telemetry does not show that the task was completed afterwards.")
	case share(j.After) < share(j.Before)-maxSlip:
		j.Caveats = append(j.Caveats, j.better...)
		j.conclude(apitypes.Inconclusive, j.completions()+" That may be chance, but it rules out an improvement.")
	case len(j.better) > 0:
		j.conclude(apitypes.Improved, j.better...)
	case j.pair:
		j.conclude(apitypes.Unchanged, "Outcome, findings and tokens are much the same.")
	default:
		j.conclude(apitypes.Unchanged, "No difference in outcome, findings or tokens is both large enough to matter and more than chance would give.")
	}
}

func (j *judge) conclude(verdict apitypes.Verdict, reasons ...string) {
	j.Verdict, j.Reasons = verdict, reasons
}

func (j *judge) caveat(format string, args ...any) {
	j.Caveats = append(j.Caveats, fmt.Sprintf(format, args...))
}

func (j *judge) noteLimits() {
	if j.pair {
		j.caveat("One run on each side is too few to rule out chance. Compare groups of %d or more for that.", minRuns)
	}
	models := func(r Run) []string { return r.Models }
	if b, a := j.before.distinct(models), j.after.distinct(models); len(b) > 0 && len(a) > 0 && !slices.Equal(b, a) {
		j.caveat("The models differ: %s before, %s after.", some(b), some(a))
	}
	if len(j.Unchecked) > 0 {
		j.caveat("Earlier findings in areas that could not be checked afterwards: %d. They do not count as fixed.", len(j.Unchecked))
	}
	if j.InputTokens.Before == 0 || j.InputTokens.After == 0 {
		j.caveat("A side has no token counts, so tokens are not judged.")
	}
}

// unlike says how the sides differ in what they were asked or who did it, if they do.
func (j *judge) unlike() string {
	agents := func(r Run) []string { return r.Agents }
	if b, a := j.before.distinct(agents), j.after.distinct(agents); overlap(b, a) < 0.5 {
		return fmt.Sprintf("the agents are %s before, and %s after", some(b), some(a))
	}
	if j.pair {
		if overlap(j.before.distinct(Run.goalWords), j.after.distinct(Run.goalWords)) < 0.5 {
			return "they were given different tasks"
		}
		return ""
	}
	// In real traffic hardly two requests are the same. Where they repeat, the groups are suites, and must be the same suite.
	task := func(r Run) []string { return []string{r.task()} }
	if b, a := j.before.distinct(task), j.after.distinct(task); 2*(len(b)+len(a)) <= len(j.before)+len(j.after) && overlap(b, a) < 0.5 {
		return "the groups repeat different tasks"
	}
	return ""
}

func some(names []string) string {
	if len(names) > 5 {
		names = append(slices.Clone(names[:5]), "others")
	}
	return strings.Join(names, ", ")
}

// rose reports whether something is more common in the second group, in one of so many tests.
func (j *judge) rose(hits1, runs1, hits2, runs2, tests int) bool {
	if j.pair {
		return runs1 > 0 && runs2 > 0 && hits2 > hits1
	}
	return chanceOfRise(hits1, runs1, hits2, runs2) <= level/float64(tests)
}

func (j *judge) completions() string {
	return fmt.Sprintf("%d of %d runs completed before, and %d of %d after.", j.Before.Completed, j.Before.Runs, j.After.Completed, j.After.Runs)
}

func (j *judge) weighOutcomes() {
	b, a := j.Before, j.After
	failures := fmt.Sprintf("%d of %d runs failed before, and %d of %d after.", b.Failed, b.Runs, a.Failed, a.Runs)
	if j.pair {
		failures = fmt.Sprintf("The outcome went from %s to %s.", j.before[0].Outcome, j.after[0].Outcome)
	}
	switch {
	case b.Failed == 0 && a.Failed == a.Runs, j.rose(b.Failed, b.Runs, a.Failed, a.Runs, 1):
		j.worse = append(j.worse, failures)
	case j.rose(a.Failed, a.Runs, b.Failed, b.Runs, 1):
		j.better, j.weighty = append(j.better, failures), true
	}
}

func (j *judge) weighFindings() {
	all := slices.Concat(j.Fixed, j.Remaining, j.New)
	for _, f := range all {
		b, a := j.before.checked(f.Area), j.after.checked(f.Area)
		better, worse := "Fixed: "+f.Title+".", "New: "+f.Title+"."
		if !j.pair {
			better = fmt.Sprintf("%s: in %d of %d runs before, and %d of %d after.", f.Title, f.RunsBefore, b, f.RunsAfter, a)
			worse = better
		}
		switch rose := j.rose(f.RunsBefore, b, f.RunsAfter, a, len(all)); {
		case rose && f.Severity == record.Low:
			j.caveat("Too slight to decide the verdict. %s", worse)
		case rose:
			j.worse = append(j.worse, worse)
		case j.rose(f.RunsAfter, a, f.RunsBefore, b, len(all)):
			// A trim is there to save tokens, so it excuses no rise in them.
			j.better, j.weighty = append(j.better, better), j.weighty || f.Severity != record.Low && f.Trim == nil
		}
	}
}

// weighTokens goes by the completed runs, since a run that gives up is cheap.
func (j *judge) weighTokens() {
	counted := func(r Run) bool { return r.Outcome == record.Completed && r.InputTokens > 0 }
	before, after := j.before.where(counted), j.after.where(counted)
	if len(before) == 0 || len(after) == 0 {
		return
	}
	b, a := before.mean(Run.tokens), after.mean(Run.tokens)
	change := (a - b) / b
	if math.Abs(change) < minChange {
		return
	}
	told := fmt.Sprintf("A completed run went from %.0f to %.0f tokens (%+.0f%%).", b, a, change*100)
	switch {
	case !j.pair && tokenShift(before, after)*math.Copysign(1, change) < zLevel:
		j.caveat("%s The runs vary too much to tell that from chance.", told)
	case change < 0:
		j.better = append(j.better, told)
	case j.weighty:
		j.caveat("%s", told)
	default:
		j.worse = append(j.worse, told)
	}
}

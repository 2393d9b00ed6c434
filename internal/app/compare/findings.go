package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
)

// A fault is one fingerprint in the runs of a service.
type fault struct {
	// Finding is the latest, or failing that the latest consequence. shownBy is its run.
	record.Finding
	shownBy *Run
	// standsAlone says that in some run it is not merely a consequence.
	standsAlone bool
	// before and after are the runs that have it.
	before, after runs
	// versions are those of its rule that found it.
	versions []string
	// agents are those of which one must run for it to show. With none, any run will do: an agent that is new had
	// no such fault before, whereas one that is gone has not been fixed.
	agents []string
}

func (j *judge) gatherFaults() (all []*fault) {
	byFingerprint := map[string]*fault{}
	for i, r := range slices.Concat(j.after, j.before) {
		for k, finding := range slices.Concat(r.Findings, r.Consequences) {
			f := byFingerprint[finding.Fingerprint]
			if f == nil {
				f = &fault{Finding: finding, shownBy: r}
				byFingerprint[finding.Fingerprint] = f
				all = append(all, f)
			}
			if k < len(r.Findings) && !f.standsAlone {
				f.Finding, f.shownBy, f.standsAlone = finding, r, true
			}
			side := &f.before
			if i < len(j.after) {
				side = &f.after
			}
			if len(*side) == 0 || (*side)[len(*side)-1] != r {
				*side = append(*side, r)
			}
		}
	}
	for _, f := range all {
		f.agents = f.before.distinct(func(r *Run) []string {
			if f.Agent == "" || slices.Contains(r.Agents, f.Agent) {
				return []string{f.Agent}
			}
			return r.Agents // it is about a workflow, which is known by the agents within it
		})
		// What the earlier runs were held to is the standard, so a changed rule is not taken for a changed agent.
		finders := f.before
		if len(finders) == 0 {
			finders = f.after
		}
		f.versions = finders.distinct(func(r *Run) []string { return []string{j.version(r, &f.Finding)} })
	}
	return all
}

func (j *judge) version(r *Run, f *record.Finding) string {
	return j.rules.Version(r.Coverage, f.Rule, f.Area)
}

// lookedFor tells the runs to which a fault's rule was applied, at a version that finds it.
func (j *judge) lookedFor(f *fault) func(*Run) bool {
	return func(r *Run) bool { return slices.Contains(f.versions, j.version(r, &f.Finding)) }
}

func (f *fault) agentRan(r *Run) bool {
	return len(f.agents) == 0 || countShared(r.Agents, f.agents) > 0
}

// witnesses gives the later runs that would have shown an earlier fault, or else the reason why there is none.
func (j *judge) witnesses(f *fault) (left runs, whyNone string) {
	tasks := f.before.tasks()
	left = j.after
	for _, step := range []struct {
		keep    func(*Run) bool
		whyNone string
	}{
		{always, "its service has no later run"},
		{func(*Run) bool { return j.unlike == "" }, "the runs are too unlike"},
		{func(r *Run) bool { return !r.cutShort() }, "the later runs ended early"},
		{f.agentRan, "its agent did not run afterwards"},
		{func(r *Run) bool { return j.version(r, &f.Finding) != "" }, "its rule was not applied afterwards"},
		{j.lookedFor(f), "its rule has changed"},
		{func(r *Run) bool { return !j.sameTasks || len(tasks) == 0 || tasks[r.task] > 0 },
			"no later run of its task got to the end"},
	} {
		left = left.where(step.keep)
		if len(left) == 0 {
			return nil, step.whyNone
		}
	}
	return left, ""
}

func (j *judge) weighFindings() {
	// The number of tests follows from the earlier runs alone. Otherwise more findings would make each count for less.
	tests := 1
	for _, f := range j.faults {
		if len(f.before) > 0 && f.standsAloneIn(f.before) {
			tests++
		}
	}
	known := len(j.worse)
	for _, f := range j.faults {
		j.weighFault(f, j.level/float64(tests))
	}
	if len(j.worse) == known {
		j.weighAnyFinding(j.level / float64(tests))
	}
}

// noteLuck names the fixed findings that the later runs may well lack by chance.
func (j *judge) noteLuck() {
	var titles []string
	for _, f := range j.faults {
		if !f.standsAlone || len(f.after) > 0 || j.whyUnchecked(f) != "" {
			continue
		}
		witnesses, _ := j.witnesses(f)
		had := j.before.where(f.agentRan).share(func(r *Run) bool { return r.severity(f.Fingerprint) > 0 })
		if math.Pow(1-had.rate(), float64(len(witnesses))) > 2*level {
			titles = append(titles, "“"+f.Title+"”")
		}
	}
	if len(titles) > 0 {
		j.caveat("Listed as fixed, but so rare that the later runs may lack them by chance: %s.", some(titles))
	}
}

func (f *fault) standsAloneIn(rs runs) bool {
	return slices.ContainsFunc(rs, func(r *Run) bool {
		return slices.ContainsFunc(
			r.Findings,
			func(own record.Finding) bool { return own.Fingerprint == f.Fingerprint },
		)
	})
}

// weighFault tests how many runs have a fault at each severity or above.
func (j *judge) weighFault(f *fault, level float64) {
	lookedFor := j.lookedFor(f)
	could := func(r *Run) bool { return lookedFor(r) && f.agentRan(r) }
	_, whyUnchecked := j.witnesses(f)
	said := map[trend]bool{}
	for _, least := range []record.Severity{record.Medium, record.High, record.Low} {
		has := func(r *Run) bool { return r.severity(f.Fingerprint) >= least.Rank() && lookedFor(r) }
		t := j.tally(could, has, (*Run).cutShort)
		if len(f.before) == 0 {
			t.after = j.after.tally(always, has, (*Run).cutShort)
		}
		moved := j.trend(t, level)
		if moved == fell && least != record.Low && whyUnchecked == "" {
			// A trim is there to save tokens, so it excuses no rise in them.
			j.weighty = j.weighty || !f.Area.IsWaste()
		}
		switch {
		case said[moved], moved == fell && whyUnchecked != "":
		case least != record.Low || moved == fell:
			j.note(moved, t, j.tell(f, least, t))
		case moved == rose && t.after.seen.rate() > t.before.seen.rate():
			j.caveat("Too slight to decide the verdict. %s", j.tell(f, least, t))
		}
		said[moved] = true
	}
}

func (j *judge) tell(f *fault, least record.Severity, t tallies) string {
	before, after := t.before.seen, t.after.seen
	switch {
	case j.pair && len(f.before) == 0:
		return "New: " + f.Title + "."
	case j.pair && len(f.after) == 0:
		return "Fixed: " + f.Title + "."
	case j.pair && after.hits > before.hits:
		return "More severe: " + f.Title + "."
	case j.pair:
		return "Less severe: " + f.Title + "."
	}
	milder := func(r *Run) bool { return r.severity(f.Fingerprint) < least.Rank() }
	title := f.Title
	if slices.ContainsFunc(f.before, milder) || slices.ContainsFunc(f.after, milder) {
		title += fmt.Sprintf(", at %s severity or above", least)
	}
	return fmt.Sprintf("%s: in %d of %d runs before, and %d of %d after.",
		title, before.hits, before.runs, after.hits, after.runs)
}

// weighAnyFinding catches many different findings, of which none alone is more than chance.
func (j *judge) weighAnyFinding(level float64) {
	finished := j.before.where(func(r *Run) bool { return !r.cutShort() })
	counted := map[string]bool{}
	for _, f := range j.faults {
		counted[f.Fingerprint] = finished.share(j.lookedFor(f)).rate() >= 1-slip
	}
	has := func(r *Run) bool {
		return slices.ContainsFunc(slices.Concat(r.Findings, r.Consequences), func(f record.Finding) bool {
			return f.Severity != record.Low && counted[f.Fingerprint]
		})
	}
	t := j.tally(always, has, (*Run).cutShort)
	moved := j.trend(t, level)
	if moved != fell {
		j.note(moved, t, fmt.Sprintf("%d of %d runs had a medium or high finding before, and %d of %d after.",
			t.before.seen.hits, t.before.seen.runs, t.after.seen.hits, t.after.seen.runs))
	}
}

// whyUnchecked says why the side that lacks a fault could not have shown it, if so.
func (j *judge) whyUnchecked(f *fault) string {
	switch {
	case len(f.before) > 0 && len(f.after) > 0:
		return ""
	case len(j.before) == 0:
		return "its service has no earlier run"
	case len(f.before) == 0 && j.unlike != "":
		return "the runs are too unlike"
	case len(f.before) == 0 && !slices.ContainsFunc(j.before, j.lookedFor(f)):
		return "the earlier runs were not held to its rule"
	case len(f.before) == 0:
		return ""
	}
	_, whyNone := j.witnesses(f)
	if whyNone == "" && j.failingTool != "" && f.Area != record.PromptRedundancy {
		return j.failingTool + " fails more often, so the later runs may not have got as far"
	}
	return whyNone
}

func listFindings(c *apitypes.Comparison, judges []*judge) {
	var all []apitypes.ComparedFinding
	for _, j := range judges {
		for _, f := range j.faults {
			if f.standsAlone {
				all = append(all, apitypes.ComparedFinding{
					Finding: f.Finding, Service: f.shownBy.Service, RecordID: f.shownBy.RecordID,
					RunsBefore: len(f.before), RunsAfter: len(f.after), Unchecked: j.whyUnchecked(f),
				})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b apitypes.ComparedFinding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.RunsBefore+b.RunsAfter-a.RunsBefore-a.RunsAfter)
	})
	none := []apitypes.ComparedFinding{}
	c.Fixed, c.Remaining, c.New, c.Unchecked = none, none, none, none
	for _, f := range all {
		switch {
		case f.Unchecked != "":
			c.Unchecked = append(c.Unchecked, f)
		case f.RunsBefore == 0:
			c.New = append(c.New, f)
		case f.RunsAfter == 0:
			c.Fixed = append(c.Fixed, f)
		default:
			c.Remaining = append(c.Remaining, f)
		}
	}
	reasons := page.Map(c.Unchecked, func(f apitypes.ComparedFinding) string { return f.Unchecked })
	slices.Sort(reasons)
	if len(reasons) > 0 {
		c.Caveats = append(c.Caveats, fmt.Sprintf("Unchecked findings do not count as fixed or as new: %s.",
			strings.Join(slices.Compact(reasons), "; ")))
	}
}

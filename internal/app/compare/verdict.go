package compare

import (
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
)

const (
	// minRuns is the least size of a group in which a difference can be told from chance.
	minRuns = 5
	// level is how often chance alone may give a difference of one kind in one direction: half of the usual 5%.
	level = 0.025
	// slip is the share of a group's runs by which two sides may differ and still count as alike.
	slip = 0.05
)

// A judge compares the runs of one service.
type judge struct {
	service       string
	before, after runs
	pair          bool
	rules         *findings.RuleReader
	// level is this service's part of the constant.
	level float64

	// sameTasks says that most later runs have a task that an earlier one had.
	sameTasks bool
	// unlike says how the sides differ in what they were asked or who did it, if they do.
	unlike string
	// faults are the findings of both sides.
	faults []*fault
	// failingTool is a tool that fails more often afterwards, if there is one.
	failingTool string

	// A doubt is no proof of a regression, but rules out that all is well.
	worse, doubts, better []string
	// weighty says that something better outweighs a rise in tokens, cost or time.
	weighty bool

	// verdict stays empty for a service that has no part in the whole.
	verdict          apitypes.Verdict
	reasons, caveats []string
}

func (j *judge) oneSided() bool { return len(j.before) == 0 || len(j.after) == 0 }

func (j *judge) weigh() {
	j.faults = j.gatherFaults()
	if j.oneSided() {
		j.leaveOut()
		return
	}
	j.matchTasks()
	j.unlike = j.howUnlike()
	if j.unlike != "" {
		j.conclude(apitypes.Inconclusive, "The runs are too unlike to tell: "+j.unlike+".")
		return
	}
	j.noteModels()
	j.weighOutcomes()
	j.noteRealOutcomes()
	j.weighFindings()
	j.weighTools()
	j.weighResources()
	j.noteLuck()
	j.decide()
}

func (j *judge) leaveOut() {
	completed := j.after.share((*Run).completed)
	switch {
	case len(j.after) == 0:
		j.caveat("It has no later run, so it is left out.")
	case completed.hits < completed.runs:
		j.conclude(
			apitypes.Inconclusive,
			fmt.Sprintf(
				"It has no earlier run to compare with, and %d of %d completed.",
				completed.hits,
				completed.runs,
			),
		)
	default:
		j.caveat("It has no earlier run, so it is left out.")
	}
}

func (j *judge) decide() {
	completedBefore, completedAfter := j.before.share((*Run).completed), j.after.share((*Run).completed)
	failedBefore, failedAfter := j.before.share((*Run).failed), j.after.share((*Run).failed)
	noneCompleted := completedAfter.hits == 0
	switch {
	case noneCompleted && failedAfter.hits > 0 && (completedBefore.hits > 0 || failedBefore.hits == 0):
		j.conclude(apitypes.Regressed, slices.Insert(j.worse, 0, j.outcomes())...)
	case noneCompleted && failedAfter.hits == 0 && (j.pair || len(j.worse) == 0):
		j.conclude(apitypes.Inconclusive, "The telemetry does not show that the task was completed afterwards.")
	case len(j.worse) > 0:
		j.conclude(apitypes.Regressed, j.worse...)
	case noneCompleted:
		j.conclude(apitypes.Inconclusive,
			"The task failed on both sides, so neither fewer tokens nor fewer findings are an improvement.")
	case !j.pair && min(len(j.before), len(j.after)) < minRuns:
		j.conclude(
			apitypes.Inconclusive,
			fmt.Sprintf("Too few runs to tell: %d before and %d after, where each side needs %d.",
				len(j.before), len(j.after), minRuns),
		)
	case len(j.doubts) > 0:
		j.conclude(apitypes.Inconclusive, j.doubts...)
	case len(j.better) > 0:
		j.conclude(apitypes.Improved, j.better...)
	case j.pair:
		j.conclude(apitypes.Unchanged, "Outcome, findings, tool failures, tokens, cost and time are much the same.")
	default:
		j.conclude(apitypes.Unchanged, "No difference in outcome, findings, tool failures, tokens, cost or time "+
			"is both large enough to matter and more than chance would give.")
	}
	if j.verdict != apitypes.Improved && !noneCompleted {
		j.caveats = append(j.caveats, j.better...)
	}
}

func (j *judge) conclude(verdict apitypes.Verdict, reasons ...string) {
	j.verdict = verdict
	j.reasons = reasons
}

func (j *judge) caveat(format string, args ...any) {
	j.caveats = append(j.caveats, fmt.Sprintf(format, args...))
}

func (j *judge) noteModels() {
	models := func(r *Run) []string { return r.Models }
	before, after := j.before.distinct(models), j.after.distinct(models)
	if len(before) > 0 && len(after) > 0 && !slices.Equal(before, after) {
		j.caveat("The models differ: %s before, %s after.", some(before), some(after))
	}
}

// outcomes is also the reason for any test that only the runs which did not complete have decided.
func (j *judge) outcomes() string {
	if j.pair {
		return fmt.Sprintf("The outcome went from %s to %s.", j.before[0].Outcome, j.after[0].Outcome)
	}
	before, after := j.before.side(), j.after.side()
	told := fmt.Sprintf("%d of %d runs completed before, and %d of %d after.",
		before.Completed, before.Runs, after.Completed, after.Runs)
	earlyBefore, earlyAfter := j.before.share((*Run).cutShort), j.after.share((*Run).cutShort)
	if earlyBefore.hits+earlyAfter.hits > 0 {
		told += fmt.Sprintf(" Ended early: %d before, %d after.", earlyBefore.hits, earlyAfter.hits)
	}
	return told
}

func (j *judge) weighOutcomes() {
	incomplete := func(r *Run) bool { return !r.completed() }
	before, after := j.before.share(incomplete), j.after.share(incomplete)
	// Runs that end early are tested by themselves too: they are what remains of a new finding whose runs all die.
	early := j.trend(j.tally(always, never, (*Run).cutShort), j.level)
	switch {
	case early == rose || j.rises(before, after, j.level):
		j.worse = append(j.worse, j.outcomes())
	case early == mayHaveRisen || after.rate() > before.rate()+slip:
		j.doubtOutcomes()
	case j.rises(after, before, j.level) && slices.ContainsFunc(j.before, (*Run).failed):
		j.better = append(j.better, j.outcomes())
		j.weighty = true
	}
}

func (j *judge) doubtOutcomes() {
	j.doubts = append(j.doubts, j.outcomes()+" That may be chance, but it may also hide a regression.")
}

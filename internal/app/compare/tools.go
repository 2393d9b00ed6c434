package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// minFailureShift is by how much the share of a run's calls that fail must move to count.
const minFailureShift = 0.02

// failureBars are shares of a run's calls of a tool. The calls of one run fail together, as retries do, so a test
// counts the runs that are above a bar, and not the calls. Two runs alone are held to the upper half of the bars.
var failureBars = []float64{0, 0.2, 0.5, 0.9}

// toolNames gives the tools that have a count above 0.
func toolNames(counts map[string]int64) (names []string) {
	for name, count := range counts {
		if count > 0 {
			names = append(names, name)
		}
	}
	return names
}

func (j *judge) failedTools() []string {
	return slices.Concat(j.before, j.after).distinct(func(r *Run) []string { return toolNames(r.ToolFailures) })
}

func (r *Run) calls(tool string) apitypes.ToolCalls {
	return apitypes.ToolCalls{Calls: r.ToolCalls[tool], Failures: r.ToolFailures[tool]}
}

func (rs runs) calls(tool string) (sum apitypes.ToolCalls) {
	for _, r := range rs {
		sum.Calls += r.ToolCalls[tool]
		sum.Failures += r.ToolFailures[tool]
	}
	return sum
}

func (j *judge) weighTools() {
	// As for findings, the number of tests follows from the earlier runs alone. The bars go together, and count as two.
	failedBefore := j.before.distinct(func(r *Run) []string { return toolNames(r.ToolFailures) })
	level := j.level / float64(2*max(1, len(failedBefore)))
	for _, tool := range j.failedTools() {
		j.weighTool(tool, level)
	}
}

func (j *judge) weighTool(tool string, level float64) {
	before, after := j.before.calls(tool), j.after.calls(tool)
	// A tool that is new has to be measured against the runs that did without it.
	could := func(r *Run) bool { return before.Calls == 0 || r.ToolCalls[tool] > 0 }
	atWorst := func(r *Run) float64 {
		if r.cutShort() {
			return 1
		}
		return r.calls(tool).FailureRate()
	}
	counted := func(r *Run) bool { return could(r) || r.cutShort() }
	seen := func(r *Run) bool { return could(r) && !r.cutShort() }
	rateAfter := j.after.where(counted).mean(atWorst)
	mayRise := rateAfter >= j.before.where(seen).mean(atWorst)+minFailureShift
	mayFall := rateAfter <= j.before.where(counted).mean(atWorst)-minFailureShift

	bars := failureBars
	if j.pair {
		bars = bars[len(bars)/2:]
	}
	told := fmt.Sprintf("Calls of %s that failed: %s before, and %s after.", tool, before, after)
	for _, bar := range bars {
		t := j.tally(could, func(r *Run) bool { return r.calls(tool).FailureRate() > bar }, (*Run).cutShort)
		moved := j.trend(t, level)
		if moved == fell && !mayFall || moved != fell && !mayRise {
			continue
		}
		j.note(moved, t, told)
		j.weighty = j.weighty || moved == fell
		if moved == rose && t.after.seen.rate() > t.before.seen.rate() {
			j.failingTool = tool
		}
	}
}

func listTools(c *apitypes.Comparison, judges []*judge) {
	c.Tools = []apitypes.ComparedTool{}
	for _, j := range judges {
		for _, tool := range j.failedTools() {
			c.Tools = append(c.Tools, apitypes.ComparedTool{
				Service: j.service, Tool: tool, Before: j.before.calls(tool), After: j.after.calls(tool),
			})
		}
	}
	rise := func(t apitypes.ComparedTool) float64 { return t.After.FailureRate() - t.Before.FailureRate() }
	slices.SortStableFunc(c.Tools, func(a, b apitypes.ComparedTool) int { return cmp.Compare(rise(b), rise(a)) })
}

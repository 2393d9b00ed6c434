package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// taskOf leaves out numbers, so that the same request about another order is the same task.
func taskOf(goal string) string {
	words := strings.FieldsFunc(strings.ToLower(goal), func(c rune) bool { return !unicode.IsLetter(c) })
	return strings.Join(words, " ")
}

func (rs runs) tasks() map[string]int {
	counts := map[string]int{}
	for _, r := range rs {
		if r.task != "" {
			counts[r.task]++
		}
	}
	return counts
}

// matchTasks finds out whether the later group repeats the tasks of the earlier, as a suite does. If so, it leaves
// out the earlier runs whose task was dropped: a suite without its hardest case is no improvement.
func (j *judge) matchTasks() {
	if j.pair {
		return
	}
	earlier := j.before.tasks()
	repeats := func(r *Run) bool { return earlier[r.task] > 0 }
	known := j.after.where(func(r *Run) bool { return r.task != "" })
	j.sameTasks = known.share(repeats).rate() >= 0.5
	if !j.sameTasks {
		return
	}
	later := j.fillTasks(earlier)
	if j.after.share(repeats).rate() < 1-slip {
		return
	}
	dropped := func(r *Run) bool { return r.task != "" && later[r.task] == 0 }
	leftOut := j.before.share(dropped).hits
	j.before = slices.DeleteFunc(j.before, dropped)
	if leftOut > 0 {
		j.caveat("Earlier runs whose task was not run again are left out: %d.", leftOut)
	}
}

// fillTasks gives each later run that died before it showed its request the task that most lacks a later run.
// Otherwise it would be ranked against nothing. It returns the later tasks.
func (j *judge) fillTasks(earlier map[string]int) map[string]int {
	later := j.after.tasks()
	tasks := slices.Sorted(maps.Keys(earlier))
	lack := func(task string) int { return earlier[task]*len(j.after) - later[task]*len(j.before) }
	for _, r := range j.after {
		if r.task == "" && r.cutShort() {
			r.task = slices.MaxFunc(tasks, func(a, b string) int { return lack(a) - lack(b) })
			later[r.task]++
		}
	}
	return later
}

// howUnlike says why the sides cannot be compared, if they cannot.
func (j *judge) howUnlike() string {
	if j.pair && overlap(j.before.distinct(taskWords), j.after.distinct(taskWords)) < 0.5 {
		return "they were given different tasks"
	}
	if !j.pair && !j.sameTasks {
		// In real traffic hardly two requests are the same. Where they repeat, the groups are suites.
		task := func(r *Run) []string { return []string{r.task} }
		before, after := j.before.distinct(task), j.after.distinct(task)
		repeating := 2*(len(before)+len(after)) <= len(j.before)+len(j.after)
		if repeating && overlap(before, after) < 0.5 {
			return "the groups repeat different tasks"
		}
	}
	agents := func(r *Run) []string { return r.Agents }
	before, after := j.before.distinct(agents), j.after.distinct(agents)
	if 2*countShared(before, after) >= len(before) {
		return ""
	}
	told := fmt.Sprintf("the agents are %s before, and %s after", some(before), some(after))
	if j.after.share((*Run).cutShort).rate() > j.before.share((*Run).cutShort).rate() {
		// The runs may have died before they got to the others, which is no excuse.
		j.doubts = append(j.doubts, "The runs are too unlike to tell: "+told+".")
		return ""
	}
	return told
}

func taskWords(r *Run) []string { return strings.Fields(r.task) }

// overlap is the share of their values that two sorted sets have in common.
// With an empty set it is 1: nothing is known.
func overlap(a, b []string) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 1
	}
	return float64(2*countShared(a, b)) / float64(len(a)+len(b))
}

func countShared(a, b []string) (shared int) {
	for _, value := range a {
		_, found := slices.BinarySearch(b, value)
		if found {
			shared++
		}
	}
	return shared
}

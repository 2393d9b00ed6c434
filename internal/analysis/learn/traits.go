package learn

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

// The kinds of trait.
const (
	ToolTrait      = "tool"
	ToolErrorTrait = "tool_error"
	ArgumentTrait  = "argument"
	ModelTrait     = "model"
	BuildTrait     = "build"
	AttributeTrait = "attribute"
)

const (
	maxArgumentTraits = 60
	// minHaving is how many runs must have a trait, and lack it, for it to be tried.
	minHaving = 5
	// significance is the chance that any trait is reported where none sets the failed runs apart.
	significance = 0.05
)

// TraitsOf gives what people can read of a run, each as its kind, a space and its value.
func TraitsOf(c *conversation.Conversation) []string {
	traits, arguments := map[string]bool{}, 0
	add := func(kind, value string) {
		if value != "" && len(value) <= 3*maxValueBytes {
			traits[kind+" "+value] = true
		}
	}
	for _, unit := range c.Units {
		add(BuildTrait, unit.Summary.Build)
		if unit.Summary.Environment != "" {
			add(AttributeTrait, "environment="+unit.Summary.Environment)
		}
		for key, value := range unit.Summary.Attributes {
			add(AttributeTrait, key+"="+value)
		}
	}
	for _, s := range ownSteps(c) {
		if s.Kind == conversation.ModelCall {
			add(ModelTrait, s.Name)
		}
		if !s.IsCall() {
			continue
		}
		add(ToolTrait, s.Name)
		if s.Failed {
			add(ToolErrorTrait, s.Name)
		}
		for _, f := range s.Arguments.Fields() {
			if len(f.Value) <= maxValueBytes && arguments < maxArgumentTraits {
				before := len(traits)
				add(ArgumentTrait, s.Name+"."+f.Key+"="+f.Value)
				arguments += len(traits) - before
			}
		}
	}
	return slices.Sorted(maps.Keys(traits))
}

// Described is a labelled run, by its traits.
type Described struct {
	Traits []string
	Failed bool
	// Task is the same for runs whose request is alike.
	Task int64
}

// Difference is a trait that sets failed runs apart, by being more common among them or less.
type Difference struct {
	Kind, Value string
	// Failed and Passed count the runs that have it.
	Failed, Passed int
	// Chance is that of so great a difference in any of the traits that were tried, had none of them a bearing.
	Chance float64
}

// Differences gives the surest first, and the number of traits that were tried.
//
// Ten tries at one hard task are not ten pieces of evidence against the order that it names. So the test, which is
// Fisher's with Holm's correction, counts a trait's runs of one task and one outcome as a share of one run.
func Differences(runs []Described) (found []Difference, tried int) {
	type cell struct {
		task  int64
		class int
	}
	sizes := map[cell]float64{}
	for _, r := range runs {
		sizes[cell{r.Task, b2i(r.Failed)}]++
	}
	type tally struct {
		runs   [2]int
		shares [2]float64
	}
	tallies := map[string]*tally{}
	var all [2]float64
	for _, r := range runs {
		class := b2i(r.Failed)
		share := 1 / sizes[cell{r.Task, class}]
		all[class] += share
		for _, trait := range r.Traits {
			if tallies[trait] == nil {
				tallies[trait] = new(tally)
			}
			tallies[trait].runs[class]++
			tallies[trait].shares[class] += share
		}
	}
	for trait, t := range tallies {
		if having := t.runs[0] + t.runs[1]; min(having, len(runs)-having) >= minHaving {
			kind, value, _ := strings.Cut(trait, " ")
			found = append(found, Difference{kind, value, t.runs[1], t.runs[0], fisher(t.shares, all)})
		}
	}
	slices.SortFunc(found, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Chance, b.Chance), cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Value, b.Value))
	})
	tried = len(found)
	least := 0.0
	for i := range found {
		least = max(least, found[i].Chance*float64(tried-i))
		if least > significance {
			return found[:i], tried
		}
		found[i].Chance = least
	}
	return found, tried
}

// fisher is the two-sided exact test, as twice the smaller tail. Each count is of passed runs and then of failed ones.
func fisher(having, all [2]float64) float64 {
	logChoose := func(n, k float64) float64 {
		whole, _ := math.Lgamma(n + 1)
		some, _ := math.Lgamma(k + 1)
		rest, _ := math.Lgamma(n - k + 1)
		return whole - some - rest
	}
	passed, failed := math.Round(all[0]), math.Round(all[1])
	seen := math.Round(having[1])
	drawn := seen + math.Round(having[0])
	var below, above float64
	for k := max(0, drawn-passed); k <= min(drawn, failed); k++ {
		p := math.Exp(logChoose(failed, k) + logChoose(passed, drawn-k) - logChoose(passed+failed, drawn))
		below += p * float64(b2i(k <= seen))
		above += p * float64(b2i(k >= seen))
	}
	return min(1, 2*min(below, above))
}

// Package compare sets two runs, or two groups of runs, side by side and says whether the second is better.
//
// A verdict on two runs is about those two. One on groups is about the runs to come, so it needs differences that
// chance would hardly give. Either way, making a later run worse never helps: a run that dies has fewer findings,
// tokens and failed calls, so every test counts it as the worst that it could have been.
// docs/problems.md has the rules.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
)

// Pair compares two runs.
func Pair(before, after Run) apitypes.Comparison {
	return compare([]Run{before}, []Run{after}, options{pair: true})
}

// Groups compares two groups service by service. Each has at least one run, the latest first.
func Groups(before, after []Run) apitypes.Comparison { return compare(before, after, options{}) }

type options struct {
	pair bool
	// acrossServices says that the groups were picked by their service, so that it is meant to differ.
	acrossServices bool
}

func compare(earlier, later []Run, o options) apitypes.Comparison {
	before, after := prepare(earlier), prepare(later)
	c := apitypes.Comparison{Reasons: []string{}, Caveats: []string{}, Before: before.side(), After: after.side()}
	if o.pair {
		c.Caveats = append(
			c.Caveats,
			fmt.Sprintf(
				"One run on each side is too few to rule out chance. Compare groups of %d or more for that.",
				minRuns,
			),
		)
	}
	all := byService(before, after, o)
	shared := slices.DeleteFunc(slices.Clone(all), (*judge).oneSided)
	for _, j := range all {
		j.level = level / float64(max(1, len(shared)))
		j.weigh()
	}
	conclude(&c, all, shared)
	listFindings(&c, all)
	listTools(&c, all)
	if len(shared) == 0 {
		shared = []*judge{{before: before, after: after, unlike: "the services differ"}}
	}
	measure(&c, shared)
	listScores(&c, shared)
	return c
}

func prepare(given []Run) runs {
	prepared := make(runs, len(given))
	for i, r := range given {
		r.task = taskOf(r.Goal)
		prepared[i] = &r
	}
	return prepared
}

// byService gives a judge for each service of either side.
func byService(before, after runs, o options) (all []*judge) {
	rules := new(findings.RuleReader)
	judges := map[string]*judge{}
	judgeOf := func(r *Run) *judge {
		service := r.Service
		if o.acrossServices {
			service = after[0].Service
		}
		if judges[service] == nil {
			judges[service] = &judge{service: service, pair: o.pair, rules: rules}
			all = append(all, judges[service])
		}
		return judges[service]
	}
	for _, r := range before {
		j := judgeOf(r)
		j.before = append(j.before, r)
	}
	for _, r := range after {
		j := judgeOf(r)
		j.after = append(j.after, r)
	}
	slices.SortFunc(all, func(a, b *judge) int { return cmp.Compare(a.service, b.service) })
	return all
}

// precedence orders the services' verdicts: the first that any of them has is that of the whole.
var precedence = []apitypes.Verdict{apitypes.Regressed, apitypes.Inconclusive, apitypes.Improved, apitypes.Unchanged}

func conclude(c *apitypes.Comparison, all, shared []*judge) {
	if len(shared) == 0 {
		c.Verdict = apitypes.Inconclusive
		c.Reasons = []string{"The runs are too unlike to tell: no service is on both sides."}
		return
	}
	for _, verdict := range precedence {
		if slices.ContainsFunc(all, func(j *judge) bool { return j.verdict == verdict }) {
			c.Verdict = verdict
			break
		}
	}
	for _, j := range all {
		named := func(sentences []string) []string {
			var once []string
			for _, sentence := range sentences {
				if len(all) > 1 {
					sentence = j.service + ": " + sentence
				}
				if !slices.Contains(once, sentence) && !slices.Contains(c.Reasons, sentence) {
					once = append(once, sentence)
				}
			}
			return once
		}
		if j.verdict == c.Verdict {
			c.Reasons = append(c.Reasons, named(j.reasons)...)
		} else {
			c.Caveats = append(c.Caveats, named(j.reasons)...)
		}
		c.Caveats = append(c.Caveats, named(j.caveats)...)
	}
}

// some lists the first few names.
func some(names []string) string {
	if len(names) > 5 {
		names = append(slices.Clone(names[:5]), "others")
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

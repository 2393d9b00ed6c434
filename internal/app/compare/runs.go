package compare

import (
	"slices"
	"strings"
	"unicode"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

type runs []Run

func (rs runs) where(keep func(Run) bool) runs {
	return slices.DeleteFunc(slices.Clone(rs), func(r Run) bool { return !keep(r) })
}

func (rs runs) count(counts func(Run) bool) (n int) {
	for _, r := range rs {
		if counts(r) {
			n++
		}
	}
	return n
}

func (rs runs) mean(of func(Run) float64) (sum float64) {
	for _, r := range rs {
		sum += of(r)
	}
	return sum / float64(len(rs))
}

// distinct gives the values that are not empty, sorted.
func (rs runs) distinct(of func(Run) []string) []string {
	all := []string{}
	for _, r := range rs {
		all = append(all, of(r)...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" })
}

func (rs runs) checked(area record.Area) int {
	return rs.count(func(r Run) bool { return slices.Contains(r.Checked, string(area)) })
}

func ended(status record.Status) func(Run) bool {
	return func(r Run) bool { return r.Outcome == status }
}

func (rs runs) side() apitypes.Side {
	return apitypes.Side{
		Runs: len(rs), Completed: rs.count(ended(record.Completed)), Failed: rs.count(ended(record.Failed)), Unknown: rs.count(ended(record.Unknown)),
		Builds: rs.distinct(func(r Run) []string { return []string{r.Build} }), RecordID: rs[0].RecordID, SessionID: rs[0].SessionID,
	}
}

func (r Run) tokens() float64 { return float64(r.InputTokens + r.OutputTokens) }

// goalWords leaves out numbers, so that the same request about another order is the same task.
func (r Run) goalWords() []string {
	return strings.FieldsFunc(strings.ToLower(r.Goal), func(c rune) bool { return !unicode.IsLetter(c) })
}

func (r Run) task() string { return strings.Join(r.goalWords(), " ") }

// overlap is the share of their values that two sorted sets have in common, from 0 to 1. With an empty set it is 1: nothing is known.
func overlap(a, b []string) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 1
	}
	shared := 0
	for _, value := range a {
		if _, found := slices.BinarySearch(b, value); found {
			shared++
		}
	}
	return float64(2*shared) / float64(len(a)+len(b))
}

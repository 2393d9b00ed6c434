package problems

import "testing"

func TestARarerProblemNeedsMoreCleanRuns(t *testing.T) {
	for had, want := range map[int64]int64{1000: 1, 500: 5, 100: 29, 1: 2995} {
		runs := problemRuns{
			affected:   []affected{{earlier: had}},
			comparable: []cohort{{starts: make([]int64, 1000)}},
		}
		if got := runs.needed(fix{from: 1, until: 2}); got != want {
			t.Errorf("in %d of 1,000 runs: got %d, want %d", had, got, want)
		}
	}
}

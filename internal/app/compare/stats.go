package compare

import (
	"math"
	"slices"
	"sort"
)

// chanceOfRise is Fisher's exact test: how likely the second group is to have at least its hits, if both share a rate.
func chanceOfRise(first, second share) (p float64) {
	hits := first.hits + second.hits
	all := logChoose(first.runs+second.runs, hits)
	for k := second.hits; k <= min(hits, second.runs); k++ {
		p += math.Exp(logChoose(second.runs, k) + logChoose(first.runs, hits-k) - all)
	}
	return p
}

func logChoose(n, k int) float64 {
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// A share is so many hits in so many runs.
type share struct{ hits, runs int }

// rate is 0 without a run.
func (s share) rate() float64 { return float64(s.hits) / float64(max(1, s.runs)) }

// A stratum holds values that may be ranked against each other.
type stratum struct{ low, high []float64 }

// rankShift is van Elteren's test: by how many standard deviations the values in high outrank those in low.
// It makes no correction for ties. That errs towards finding nothing, and lets the result only grow with a high value.
func rankShift(strata []stratum) float64 {
	var excess, variance float64
	for _, s := range strata {
		low := slices.Sorted(slices.Values(s.low))
		m, n := float64(len(low)), float64(len(s.high))
		wins := 0
		for _, value := range s.high {
			below := sort.SearchFloat64s(low, value)
			above := len(low) - sort.Search(len(low), func(i int) bool { return low[i] > value })
			wins += below - above
		}
		excess += float64(wins) / 2 / (m + n + 1)
		variance += m * n / (m + n + 1) / 12
	}
	if variance == 0 {
		return 0
	}
	return excess / math.Sqrt(variance)
}

// chanceOfShift is how likely chance alone is to give a rankShift of at least z.
func chanceOfShift(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

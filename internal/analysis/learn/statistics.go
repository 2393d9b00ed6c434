package learn

import (
	"cmp"
	"math"
	"slices"
)

func meanAndSpread(values []float64) (mean, spread float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	for _, v := range values {
		spread += (v - mean) * (v - mean) / float64(len(values))
	}
	return mean, math.Sqrt(spread)
}

// AUROC is the chance that a failed run has a higher value than a passed one. It needs one of each.
func AUROC(values []float64, failed []bool) float64 {
	order := sortedBy(values)
	var below, tied [2]float64
	var won float64
	for n, i := range order {
		tied[b2i(failed[i])]++
		if n+1 == len(order) || values[order[n+1]] != values[i] {
			won += tied[1] * (below[0] + tied[0]/2)
			below = [2]float64{below[0] + tied[0], below[1] + tied[1]}
			tied = [2]float64{}
		}
	}
	return won / (below[0] * below[1])
}

// chanceError is the standard error of the AUROC of values that tell nothing.
func chanceError(failed, passed int) float64 {
	return math.Sqrt(float64(failed+passed+1) / float64(12*failed*passed))
}

// thresholdOf is the value that a further passed run exceeds with a chance of at most falseAlarms. With too few
// passed runs to tell, no value exceeds it.
func thresholdOf(values []float64, failed []bool) float64 {
	var passed []float64
	for i, v := range values {
		if !failed[i] {
			passed = append(passed, v)
		}
	}
	slices.Sort(passed)
	above := int(falseAlarms * float64(len(passed)+1))
	if above == 0 {
		return 1
	}
	return passed[len(passed)-above]
}

// sortedBy gives the places of some values, that of the least first.
func sortedBy[T cmp.Ordered](values []T) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

package compare

import "math"

// level is the most that chance alone may give a difference in one direction, for it to count.
// It is the usual 5% over both directions, and zLevel is the same in standard deviations.
const (
	level  = 0.025
	zLevel = 1.96
)

// chanceOfRise is Fisher's exact test: how likely the second group is to have at least its hits, if both share one rate.
func chanceOfRise(hits1, runs1, hits2, runs2 int) (p float64) {
	hits := hits1 + hits2
	for k := hits2; k <= min(hits, runs2); k++ {
		p += math.Exp(logChoose(runs2, k) + logChoose(runs1, hits-k) - logChoose(runs1+runs2, hits))
	}
	return p
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// tokenShift is van Elteren's rank test: by how many standard deviations the runs after use more tokens than those before.
// Where most runs have their task on the other side too, each is ranked within its task, so that a suite of small
// and large tasks does not hide a change that all of them show.
func tokenShift(before, after runs) float64 {
	byTask, whole := map[string][2][]float64{}, [2][]float64{}
	for side, rs := range []runs{before, after} {
		for _, r := range rs {
			task := r.task()
			held := byTask[task]
			held[side], whole[side] = append(held[side], r.tokens()), append(whole[side], r.tokens())
			byTask[task] = held
		}
	}
	matched := 0
	for _, task := range byTask {
		if len(task[0]) > 0 && len(task[1]) > 0 {
			matched += len(task[0]) + len(task[1])
		}
	}
	if matched*2 < len(before)+len(after) {
		byTask = map[string][2][]float64{"": whole}
	}
	var excess, variance float64
	for _, task := range byTask {
		m, n := float64(len(task[0])), float64(len(task[1]))
		for _, b := range task[0] {
			for _, a := range task[1] {
				if a != b {
					excess += math.Copysign(0.5, a-b) / (m + n + 1)
				}
			}
		}
		variance += m * n / (m + n + 1) / 12
	}
	return excess / math.Sqrt(variance)
}

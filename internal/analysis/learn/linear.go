package learn

import (
	"math"
	"math/rand/v2"
)

// vector is sparse.
type vector []entry

type entry struct {
	at    int32
	value float32
}

func (v vector) dot(weights []float32) (sum float32) {
	for _, e := range v {
		sum += e.value * weights[e.at]
	}
	return sum
}

func (v vector) squares() (sum float32) {
	for _, e := range v {
		sum += e.value * e.value
	}
	return sum
}

func (v vector) normalise() {
	factor := 1 / float32(math.Sqrt(float64(max(v.squares(), 1e-12))))
	for i := range v {
		v[i].value *= factor
	}
}

// vocabulary turns examples into vectors: TF-IDF within each part, and then the sizes.
type vocabulary struct {
	terms        map[uint32]entry
	mean, spread []float32
}

const (
	// minTasks is how many tasks must have a term. From fewer, nothing carries over to another.
	minTasks = 3
	// sizeWeight is that of one standard deviation in a size, where a part has the length 1.
	sizeWeight = 0.5
	ridge      = 8
)

// newVocabulary takes each run's task too.
func newVocabulary(runs []Labelled, tasks []int) vocabulary {
	type use struct{ runs, tasks, lastTask int32 }
	uses := map[uint32]use{}
	var order []uint32
	for _, i := range sortedBy(tasks) {
		for _, term := range runs[i].Terms {
			u := uses[idOf(term)]
			if u.runs == 0 || u.tasks < minTasks && u.lastTask != int32(tasks[i]) {
				u.tasks++
				u.lastTask = int32(tasks[i])
			}
			if u.runs == 0 {
				order = append(order, idOf(term))
			}
			u.runs++
			uses[idOf(term)] = u
		}
	}
	sizes := len(runs[0].Sizes)
	v := vocabulary{terms: map[uint32]entry{}, mean: make([]float32, sizes), spread: make([]float32, sizes)}
	for _, id := range order {
		if u := uses[id]; u.tasks >= minTasks {
			v.terms[id] = entry{int32(sizes + len(v.terms)), rarity(int(u.runs), len(runs))}
		}
	}
	for k := range sizes {
		values := make([]float64, len(runs))
		for i, r := range runs {
			values[i] = float64(r.Sizes[k])
		}
		mean, spread := meanAndSpread(values)
		v.mean[k], v.spread[k] = float32(mean), float32(max(spread, 0.1))
	}
	return v
}

// rarity is the inverse document frequency.
func rarity(having, of int) float32 { return float32(1 + math.Log(float64(1+of)/float64(1+having))) }

var frequency = func() (of [maxCount + 1]float32) {
	for count := 1; count <= maxCount; count++ {
		of[count] = float32(1 + math.Log(float64(count)))
	}
	return of
}()

// effort is how much longer than usual a run went on, and how much more went wrong in it.
func (v vocabulary) effort(e *Example) (sum float64) {
	for k := range efforts {
		sum += float64(v.standard(e, k)) / efforts
	}
	return sum
}

func (v vocabulary) standard(e *Example, k int) float32 {
	const farthest = 3
	return min(max((e.Sizes[k]-v.mean[k])/v.spread[k], -farthest), farthest)
}

func (v vocabulary) size() int { return len(v.mean) + len(v.terms) }

func (v vocabulary) vectorOf(e *Example) vector {
	all := make(vector, 0, len(e.Terms)+len(e.Sizes))
	for p := range parts {
		start := len(all)
		for _, term := range e.of(p) {
			if known, is := v.terms[idOf(term)]; is {
				all = append(all, entry{known.at, known.value * frequency[countOf(term)]})
			}
		}
		all[start:].normalise()
	}
	for k := range e.Sizes {
		all = append(all, entry{int32(k), sizeWeight * v.standard(e, k)})
	}
	return all
}

// fitRidge is least squares with an L2 penalty, by dual coordinate descent, on the rows that are chosen. The classes
// weigh the same, so that the scores of different folds can be compared.
func fitRidge(rows []vector, failed []bool, size int, chosen []int) []float32 {
	const passes = 12
	var count [2]float32
	class := func(i int) int { return b2i(failed[i]) }
	for _, i := range chosen {
		count[class(i)]++
	}
	weights, dual, squares := make([]float32, size), make([]float32, len(rows)), make([]float32, len(rows))
	for _, i := range chosen {
		squares[i] = rows[i].squares()
	}
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // the order must be the same each time
	for range passes {
		random.Shuffle(len(chosen), func(a, b int) { chosen[a], chosen[b] = chosen[b], chosen[a] })
		for _, i := range chosen {
			penalty := ridge * 2 * count[class(i)] / float32(len(chosen))
			step := (float32(2*class(i)-1) - rows[i].dot(weights) - penalty*dual[i]) / (squares[i] + penalty)
			dual[i] += step
			for _, e := range rows[i] {
				weights[e.at] += step * e.value
			}
		}
	}
	return weights
}

func b2i(b bool) int {
	if b {
		return 1
	}
	return 0
}

// logistic turns a few signs into a probability. The first weight is the intercept.
type logistic []float64

func (l logistic) of(signs []float64) float64 {
	sum := l[0]
	for k, sign := range signs {
		sum += l[k+1] * sign
	}
	return 1 / (1 + math.Exp(-sum))
}

// fitLogistic keeps each weight from going below 0: every sign is made to rise with failure, and noise in a few runs
// must not turn one round. It descends one coordinate at a time.
func fitLogistic(rows [][]float64, failed []bool) logistic {
	const passes, penalty = 60, 0.5
	l := make(logistic, 1+len(rows[0]))
	for range passes {
		for k := range l {
			slope, curve := penalty*l[k]*float64(min(k, 1)), penalty
			for i, signs := range rows {
				x, p := 1.0, l.of(signs)
				if k > 0 {
					x = signs[k-1]
				}
				slope += (p - float64(b2i(failed[i]))) * x
				curve += max(p*(1-p), 0.05) * x * x
			}
			l[k] -= slope / curve
			if k > 0 {
				l[k] = max(l[k], 1e-6)
			}
		}
	}
	return l
}

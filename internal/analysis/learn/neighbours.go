package learn

import (
	"cmp"
	"math"
	"slices"
)

const (
	// Two requests may be the same from a cosine of alike on, and are taken to be from surely on.
	alike, surely = 0.3, 0.65
	// requestTerms is how many of a request's words are compared.
	requestTerms = 48
	// nearest is how many passed runs a run is compared with, and how many failed ones.
	nearest = 8
)

// requestIndex finds the runs whose users asked for the same, in whatever words.
type requestIndex struct {
	runs     int
	having   map[uint32]int
	postings map[int32][]entry
}

func newRequestIndex(runs []Labelled) requestIndex {
	x := requestIndex{runs: len(runs), having: map[uint32]int{}, postings: map[int32][]entry{}}
	for _, r := range runs {
		for _, term := range r.of(requests) {
			x.having[idOf(term)]++
		}
	}
	for i := range runs {
		for _, e := range x.vectorOf(&runs[i].Example, 0) {
			x.postings[e.at] = append(x.postings[e.at], entry{int32(i), e.value})
		}
	}
	return x
}

// vectorOf keeps the words that say most. unseen is 1 for a run that is not in the index.
func (x requestIndex) vectorOf(e *Example, unseen int) (v vector) {
	for _, term := range e.of(requests) {
		having := x.having[idOf(term)] + unseen
		weight := math.Log(float64(x.runs+1+unseen) / float64(having))
		v = append(v, entry{int32(idOf(term)), float32(weight) * frequency[countOf(term)]})
	}
	slices.SortFunc(v, byValue)
	v = v[:min(len(v), requestTerms)]
	v.normalise()
	return v
}

func byValue(a, b entry) int {
	if a.value == b.value {
		return int(a.at - b.at)
	}
	return 2*b2i(a.value < b.value) - 1
}

// like gives the runs whose request is alike, the most alike first. self is the run's own number, or -1.
func (x requestIndex) like(e *Example, self int) (found []entry) {
	similarity := make([]float32, x.runs)
	for _, term := range x.vectorOf(e, b2i(self < 0)) {
		for _, run := range x.postings[term.at] {
			similarity[run.at] += term.value * run.value
		}
	}
	for i, value := range similarity {
		if value >= alike && i != self {
			found = append(found, entry{int32(i), value})
		}
	}
	slices.SortFunc(found, byValue)
	return found
}

// peers are the passed runs and the failed runs whose requests are most like a run's.
type peers [2][]entry

func peersOf(like []entry, runs []Labelled) (p peers) {
	for _, e := range like {
		if side := &p[b2i(runs[e.at].Failed)]; len(*side) < nearest {
			*side = append(*side, e)
		}
	}
	return p
}

// sureness goes from 0, for requests that are barely alike, to 1.
func (p peers) sureness() float64 {
	var most float32
	for _, side := range p {
		if len(side) > 0 {
			most = max(most, side[0].value)
		}
	}
	return float64(min(1, (most-alike)/(surely-alike)))
}

func (p peers) count() int { return len(p[0]) + len(p[1]) }

// findPeers also numbers the tasks from 0, so that runs with a request alike have one number. A run joins the most
// alike of the runs that started a task, so that no chain of near matches makes all of them one.
func (m *Model) findPeers() []peers {
	all, starts := make([]peers, len(m.runs)), make([]bool, len(m.runs))
	m.Tasks = make([]int, len(m.runs))
	tasks := 0
	for i := range m.runs {
		like := m.requests.like(&m.runs[i].Example, i)
		all[i] = peersOf(like, m.runs)
		if at := slices.IndexFunc(like, func(e entry) bool { return starts[e.at] }); at >= 0 {
			m.Tasks[i] = m.Tasks[like[at].at]
			continue
		}
		m.Tasks[i], starts[i] = tasks, true
		tasks++
	}
	return all
}

// eachTool visits each tool that either of two runs called, and tells whether both made the same calls of it.
func eachTool(a, b []uint64, visit func(tool uint32, same bool)) {
	take := func(calls *[]uint64, tool uint64) []uint64 {
		n := 0
		for n < len(*calls) && (*calls)[n]>>32 == tool {
			n++
		}
		own := (*calls)[:n]
		*calls = (*calls)[n:]
		return own
	}
	for len(a)+len(b) > 0 {
		tool := uint64(math.MaxUint64)
		for _, calls := range [][]uint64{a, b} {
			if len(calls) > 0 {
				tool = min(tool, calls[0]>>32)
			}
		}
		visit(uint32(tool), slices.Equal(take(&a, tool), take(&b, tool)))
	}
}

// toolWeights say how much it tells that two runs with one request differ in their calls of a tool. Passed runs may
// look things up as they please, but agree on what they change.
type toolWeights map[uint32]float64

func newToolWeights(runs []Labelled, all []peers) toolWeights {
	// Each counts, for passed and for failed runs, how often one differs from its passed peers.
	differs := map[uint32]*[2]float64{}
	var compared [2]float64
	for i, p := range all {
		class := b2i(runs[i].Failed)
		for _, peer := range p[0] {
			share := 1 / float64(len(p[0]))
			compared[class] += share
			eachTool(runs[i].Calls, runs[peer.at].Calls, func(tool uint32, same bool) {
				if differs[tool] == nil {
					differs[tool] = new([2]float64)
				}
				differs[tool][class] += share * float64(b2i(!same))
			})
		}
	}
	weights := toolWeights{}
	for tool, n := range differs {
		// The prior is that a tool tells nothing, and weighs as much as two runs that differ.
		prior := 2 / max(1, min(compared[0], compared[1]))
		weights[tool] = max(0, math.Log((n[1]/max(1, compared[1])+prior)/(n[0]/max(1, compared[0])+prior)))
	}
	return weights
}

// agreement is 1 for two runs whose calls differ in nothing that tells, and falls towards 0.
func (w toolWeights) agreement(a, b *Example) float64 {
	distance := 0.0
	eachTool(a.Calls, b.Calls, func(tool uint32, same bool) {
		if !same {
			distance += w[tool] + 0.01
		}
	})
	return math.Exp(-distance)
}

// overlap is the Jaccard index of two sorted sets.
func overlap[T uint32 | uint64](a, b []T) float64 {
	shared, all := 0, len(a)+len(b)
	for len(a) > 0 && len(b) > 0 {
		order := cmp.Compare(a[0], b[0])
		shared += b2i(order == 0)
		a, b = a[b2i(order <= 0):], b[b2i(order >= 0):]
	}
	return float64(shared) / float64(max(1, all-shared))
}

// signs compares a run with its peers. Each sign rises with failure. It also gives the passed peer that did most
// nearly the same, or -1.
func (m *Model) signs(e *Example, p peers) (signs []float64, nearestPassed int) {
	nearestPassed = -1
	var likeness [2]float64
	for class, side := range p {
		var agrees, calls, result float64
		for _, peer := range side {
			other := &m.runs[peer.at].Example
			agreement := m.tools.agreement(e, other)
			if class == 0 && agreement > agrees {
				nearestPassed = int(peer.at)
			}
			agrees = max(agrees, agreement)
			calls = max(calls, overlap(e.Calls, other.Calls))
			result = max(result, overlap(e.of(lastResult), other.of(lastResult)))
			likeness[class] += float64(peer.value) * agreement * agreement
		}
		towards := float64(4*class - 2)
		if len(side) == 0 { // which says nothing either way
			agrees, calls, result = 0.5, 0.5, 0.5
		}
		signs = append(signs, towards*(agrees-0.5), towards*(calls-0.5), towards*(result-0.5))
	}
	const prior = 0.2
	return append(signs, math.Log((likeness[1]+prior)/(likeness[0]+prior)),
		math.Log(float64(len(p[1])+1)/float64(len(p[0])+1))), nearestPassed
}

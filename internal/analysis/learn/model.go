package learn

import (
	"math/rand/v2"
	"slices"

	"github.com/synapsee/synapsee/internal/base/page"
)

const (
	// MinRuns and MinOfEach are the labels that training needs: in all, and of passed and of failed runs.
	MinRuns, MinOfEach = 20, 5
	// falseAlarms is the share of passed runs that may be flagged.
	falseAlarms = 0.1
	folds       = 5
	// beyondChance is in standard errors. Folds share their training runs, so two would let one in eight models of
	// random labels through. peersBeyondChance is the same for the comparison with peers.
	beyondChance, peersBeyondChance = 3, 4
)

// Labelled is a run with its real outcome.
type Labelled struct {
	Example
	Failed bool
}

// Risk is what a model makes of a run.
type Risk struct {
	// Value is the chance that it failed.
	Value float64
	// Flagged says that under a tenth of passed runs like it have so high a value.
	Flagged bool
	// Peers counts the labelled runs with a request alike that it was compared with. Nearest is the passed one among
	// them that did most nearly the same, or -1.
	Peers, Nearest int
}

// Quality is how a model does on runs that it was not trained on.
type Quality struct {
	// AUROC is the model's, and StepsAUROC that of the number of steps, or of its opposite if that does better.
	AUROC, StepsAUROC float64
	// Caught is the share of failed runs that are flagged, and FalseAlarms that of passed runs.
	Caught, FalseAlarms float64
	// Useful says that it beats both chance and the number of steps.
	Useful bool
}

// Model is safe for concurrent use.
type Model struct {
	Quality
	// Own has the risk of each labelled run, from folds that had not seen it, and Tasks numbers them by their requests.
	Own   []Risk
	Tasks []int

	runs       []Labelled
	vocabulary vocabulary
	weights    []float32
	requests   requestIndex
	tools      toolWeights
	// fresh judges a run whose request is new, and recurring, if there is one, a run that has peers.
	fresh, recurring *judge
}

// A judge turns the signs of one kind of run into a risk.
type judge struct {
	logistic
	threshold float64
}

// newJudge gives nil for too few runs. It also gives their values, each from a fit that had not seen it.
func newJudge(signs [][]float64, failed []bool) (*judge, []float64) {
	if !Enough(len(failed), count(failed)) {
		return nil, nil
	}
	j := &judge{logistic: fitLogistic(signs, failed)}
	values := make([]float64, len(signs))
	for i := range signs {
		values[i] = j.of(signs[i])
	}
	if len(signs[0]) > 1 { // a single sign keeps its order, whatever the fit
		crossValidate(dealt(failed), func(train, test []int) {
			fit := fitLogistic(pick(signs, train), pick(failed, train))
			for _, i := range test {
				values[i] = fit.of(signs[i])
			}
		})
	}
	j.threshold = thresholdOf(values, failed)
	return j, values
}

// Enough tells whether so many labels can train a model.
func Enough(labelled, failed int) bool {
	return labelled >= MinRuns && min(failed, labelled-failed) >= MinOfEach
}

// Train gives nil for too few runs.
//
// A model looks better on a request that it has seen before, so it is measured twice: with each task left out whole,
// for new requests, and with each run left out alone, for those that recur.
func Train(runs []Labelled) *Model {
	failed := make([]bool, len(runs))
	for i, r := range runs {
		failed[i] = r.Failed
	}
	if !Enough(len(runs), count(failed)) {
		return nil
	}
	m := &Model{runs: runs, requests: newRequestIndex(runs), Own: make([]Risk, len(runs))}
	allPeers := m.findPeers()
	m.vocabulary = newVocabulary(runs, m.Tasks)
	m.tools = newToolWeights(runs, allPeers)
	rows := make([]vector, len(runs))
	everyone := make([]int, len(runs))
	for i := range runs {
		rows[i], everyone[i] = m.vocabulary.vectorOf(&runs[i].Example), i
	}
	heldOut := func(fold []int) [][]float64 {
		signs := make([][]float64, len(runs))
		crossValidate(fold, func(train, test []int) {
			weights := fitRidge(rows, failed, m.vocabulary.size(), train)
			for _, i := range test {
				signs[i] = []float64{m.score(&runs[i].Example, rows[i], weights)}
			}
		})
		return signs
	}
	var values []float64
	m.fresh, values = newJudge(heldOut(foldsOfTasks(m.Tasks, failed)), failed)
	for i, value := range values {
		_, nearest := m.signs(&runs[i].Example, allPeers[i])
		m.Own[i] = Risk{Value: value, Flagged: value > m.fresh.threshold, Peers: allPeers[i].count(), Nearest: nearest}
	}
	recurring := slices.DeleteFunc(slices.Clone(everyone), func(i int) bool { return allPeers[i].count() == 0 })
	if Enough(len(recurring), count(pick(failed, recurring))) {
		m.trainRecurring(heldOut(dealt(failed)), recurring, allPeers, failed)
	}
	m.weights = fitRidge(rows, failed, m.vocabulary.size(), everyone)
	m.measure(failed)
	m.runs = page.Map(runs, func(r Labelled) Labelled { // all that comparing with peers needs
		return Labelled{Example{Terms: slices.Clone(r.of(lastResult)), Calls: r.Calls}, r.Failed}
	})
	return m
}

// score is about a log of odds. It starts from the belief that a run which goes on for longer is more often a failure,
// which holds a model steady while it has few labels.
func (m *Model) score(e *Example, row vector, weights []float32) float64 {
	const scale = 3
	return scale*float64(row.dot(weights)) + m.vocabulary.effort(e)
}

func (m *Model) trainRecurring(signs [][]float64, recurring []int, allPeers []peers, failed []bool) {
	for _, i := range recurring {
		more, _ := m.signs(&m.runs[i].Example, allPeers[i])
		signs[i] = append(signs[i], more...)
	}
	theirs := pick(failed, recurring)
	judge, values := newJudge(pick(signs, recurring), theirs)
	// Requests may be alike in words alone. Peers count only where they tell clearly more than the run itself does.
	alone := AUROC(page.Map(pick(m.Own, recurring), func(r Risk) float64 { return r.Value }), theirs)
	among := AUROC(values, theirs)
	if among <= alone || among < 0.5+peersBeyondChance*chanceError(count(theirs), len(theirs)-count(theirs)) {
		return
	}
	m.recurring = judge
	for n, i := range recurring {
		m.weighIn(&m.Own[i], values[n], allPeers[i])
	}
}

func (m *Model) measure(failed []bool) {
	values, steps := make([]float64, len(m.runs)), make([]float64, len(m.runs))
	var flagged [2]int
	for i, risk := range m.Own {
		values[i], steps[i] = risk.Value, float64(m.runs[i].Sizes[0])
		flagged[b2i(failed[i])] += b2i(risk.Flagged)
	}
	failures, passes := count(failed), len(failed)-count(failed)
	bySteps := AUROC(steps, failed)
	m.Quality = Quality{
		AUROC: AUROC(values, failed), StepsAUROC: max(bySteps, 1-bySteps),
		Caught: float64(flagged[1]) / float64(failures), FalseAlarms: float64(flagged[0]) / float64(passes),
	}
	m.Useful = m.AUROC > m.StepsAUROC && m.AUROC > 0.5+beyondChance*chanceError(failures, passes)
}

// Judge gives the risk of a run that the model was not trained on.
func (m *Model) Judge(e *Example) Risk {
	signs := []float64{m.score(e, m.vocabulary.vectorOf(e), m.weights)}
	p := peersOf(m.requests.like(e, -1), m.runs)
	more, nearest := m.signs(e, p)
	risk := Risk{Value: m.fresh.of(signs), Peers: p.count(), Nearest: nearest}
	risk.Flagged = risk.Value > m.fresh.threshold
	if m.recurring != nil && p.count() > 0 {
		m.weighIn(&risk, m.recurring.of(append(signs, more...)), p)
	}
	return risk
}

// weighIn moves a new request's risk towards the value that the run has among its peers, as far as it is sure that
// their request is the same.
func (m *Model) weighIn(risk *Risk, amongPeers float64, p peers) {
	share := p.sureness()
	between := func(fresh, recurring float64) float64 { return (1-share)*fresh + share*recurring }
	risk.Value = between(risk.Value, amongPeers)
	risk.Flagged = risk.Value > between(m.fresh.threshold, m.recurring.threshold)
}

// crossValidate visits each fold that has runs, with the others.
func crossValidate(fold []int, visit func(train, test []int)) {
	for f := range folds {
		var sides [2][]int
		for i, own := range fold {
			sides[b2i(own == f)] = append(sides[b2i(own == f)], i)
		}
		if len(sides[1]) > 0 {
			visit(sides[0], sides[1])
		}
	}
}

// dealt gives each run a fold at random, with about as many failures in each.
func dealt(failed []bool) []int {
	fold := make([]int, len(failed))
	next := [2]int{0, folds / 2}
	for _, i := range rand.New(rand.NewPCG(2, 2)).Perm(len(failed)) { //nolint:gosec // it must be the same each time
		fold[i] = next[b2i(failed[i])] % folds
		next[b2i(failed[i])]++
	}
	return fold
}

// foldsOfTasks keeps each task within one fold, unless there are too few tasks for that.
func foldsOfTasks(tasks []int, failed []bool) []int {
	if slices.Max(tasks) < folds {
		return dealt(failed)
	}
	fold := make([]int, len(tasks))
	for i, task := range tasks {
		fold[i] = task % folds
	}
	return fold
}

func count(flags []bool) (n int) {
	for _, flag := range flags {
		n += b2i(flag)
	}
	return n
}

func pick[T any](all []T, at []int) []T {
	some := make([]T, len(at))
	for n, i := range at {
		some[n] = all[i]
	}
	return some
}

package learn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/testkit/learntest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/script"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func words(random *rand.Rand, n int) string { return learntest.Words(random, learntest.Latin, " ", n) }

func labelled(s *script.Session, failed bool) learn.Labelled {
	return learn.Labelled{Example: learn.ExampleOf(must.Get(s.Conversation()).Read()), Failed: failed}
}

// judged trains on the first three quarters of some runs, and gives the AUROC and the false alarms on the rest.
func judged(runs []learn.Labelled) (m *learn.Model, auroc, falseAlarms float64) {
	m = learn.Train(runs[:len(runs)*3/4])
	var values []float64
	var failed []bool
	var passed float64
	for _, r := range runs[len(runs)*3/4:] {
		risk := m.Judge(&r.Example)
		values, failed = append(values, risk.Value), append(failed, r.Failed)
		if !r.Failed {
			passed++
			falseAlarms += map[bool]float64{true: 1}[risk.Flagged]
		}
	}
	return m, learn.AUROC(values, failed), falseAlarms / passed
}

func TestAPhraseIsLearnedInAnyScript(t *testing.T) {
	for name, s := range map[string]struct{ alphabet, between, phrase string }{
		"Latin":    {learntest.Latin, " ", "regrettably unable"},
		"Cyrillic": {"абвгдежзиклмнопрстуфх", " ", "к сожалению нельзя"},
		"Han":      {"我你他的是在有不这中大来上国个到说们为子和地出道也时年", "", "抱歉无法"},
		"Thai":     {"กขคงจฉชซญดตถทธนบปผพฟมยรลว", "", "ขออภยไมได"},
	} {
		random := seeded(1)
		var runs []learn.Labelled
		for i := range 160 {
			text := func(n int) string { return learntest.Words(random, s.alphabet, s.between, n) }
			reply := text(4) + s.between + map[bool]string{true: s.phrase, false: text(2)}[i%3 == 0] + s.between + text(3)
			runs = append(runs, labelled(learntest.Refund(random, text(12), random.IntN(900), "card", reply), i%3 == 0))
		}
		if m, auroc, _ := judged(runs); !m.Useful || auroc < 0.9 {
			t.Errorf("%s: useful %t, AUROC %.2f", name, m.Useful, auroc)
		}
	}
}

// Each request has its own right amount, so nothing but its peers can tell a wrong one.
func TestARecurringRequestIsJudgedByItsPeers(t *testing.T) {
	random := seeded(2)
	var requests []string
	for range 20 {
		requests = append(requests, words(random, 15))
	}
	var runs []learn.Labelled
	for i := range 320 {
		task, failed := i%20, random.IntN(3) == 0
		amount := (task + map[bool]int{true: 1 + random.IntN(19)}[failed]) % 20
		request := requests[task] + " " + words(random, 3)
		runs = append(runs, labelled(learntest.Refund(random, request, amount, "card", words(random, 8)), failed))
	}
	m, auroc, falseAlarms := judged(runs)
	if !m.Useful || auroc < 0.95 || falseAlarms > 0.2 {
		t.Errorf("useful %t, AUROC %.2f, false alarms %.2f", m.Useful, auroc, falseAlarms)
	}
	if risk := m.Judge(&runs[300].Example); risk.Nearest%20 != 0 || runs[risk.Nearest].Failed {
		t.Errorf("the nearest run is %d", risk.Nearest)
	}
	if again := learn.Train(runs[:240]); !reflect.DeepEqual(again.Own, m.Own) {
		t.Error("the same runs gave another model")
	}
}

func TestNoiseAndLengthAloneMakeNoUsefulModel(t *testing.T) {
	random := seeded(3)
	var runs []learn.Labelled
	for range 120 {
		runs = append(runs, labelled(learntest.Refund(random, words(random, 12), random.IntN(900), "card", words(random, 8)), false))
	}
	useful := 0
	for range 40 {
		for i := range runs {
			runs[i].Failed = random.IntN(3) == 0
		}
		if learn.Train(runs).Useful {
			useful++
		}
	}
	if useful > 3 {
		t.Errorf("%d of 40 models of random labels are useful", useful)
	}
	for i := range runs {
		runs[i].Failed = runs[i].Sizes[0] > 2
	}
	if m := learn.Train(runs); m.Useful || m.StepsAUROC != 1 {
		t.Errorf("where the steps say all: %+v", m.Quality)
	}
	if learn.Train(runs[:learn.MinRuns-1]) != nil {
		t.Error("too few runs gave a model")
	}
}

func TestDifferencesAreCorrected(t *testing.T) {
	random := seeded(4)
	var runs []learn.Described
	for i := range 200 {
		r := learn.Described{Failed: i%4 == 0, Task: int64(i)}
		for trait := range 300 {
			if random.IntN(4) == 0 {
				r.Traits = append(r.Traits, fmt.Sprint("tool noise", trait))
			}
		}
		if r.Failed && i%8 == 0 || i == 1 {
			r.Traits = append(r.Traits, "build 7 b")
		}
		runs = append(runs, r)
	}
	for range 30 { // one hard task, tried often
		runs = append(runs, learn.Described{Traits: []string{"argument order=17"}, Failed: true, Task: 200})
	}
	found, tried := learn.Differences(runs)
	if len(found) != 1 || tried != 302 || found[0].Value != "7 b" || found[0].Failed != 25 || found[0].Passed != 1 {
		t.Errorf("of %d: %+v", tried, found)
	}
}

func TestAUROCCountsATieAsHalf(t *testing.T) {
	if got := learn.AUROC([]float64{1, 2, 2, 3}, []bool{false, false, true, true}); math.Abs(got-0.875) > 1e-9 {
		t.Errorf("got %g", got)
	}
}

// BenchmarkTrain takes 5,000 runs of about 900 terms, of which half have a request that recurs.
func BenchmarkTrain(b *testing.B) {
	random := seeded(5)
	var runs []learn.Labelled
	for i := range 5000 {
		request := words(seeded(uint64(i%2*i+i%200)), 60) + " " + words(random, 20)
		runs = append(runs, labelled(learntest.Refund(random, request, random.IntN(9), "card", words(random, 400)), i%7 < 2))
	}
	b.ReportAllocs()
	for b.Loop() {
		learn.Train(runs)
	}
}

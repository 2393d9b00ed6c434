package compare

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// A build makes runs at random.
type build struct {
	// These are shares of the runs, but toolFails is one of the calls.
	fails, crashes, unpriced, toolFails float64
	// faults has the share of the runs that have each finding.
	faults []float64
	// size scales tokens and cost, and spread is the deviation of their logarithm.
	size, spread, slowness float64
	// tasks is 0 for real traffic, in which no request repeats.
	tasks, services int
}

func (b build) runs(random *rand.Rand, n int) []Run {
	made := make([]Run, n)
	for i := range made {
		task := random.IntN(1 << 30)
		size := b.size * math.Exp(b.spread*random.NormFloat64())
		if b.tasks > 0 {
			task = i % b.tasks
			size *= float64(1 + task)
		}
		r := run(int64(1000*size)+1).asked(word(task)).by("clerk", "poet", "scout").in(word(i % max(1, b.services)))
		r = r.taking(int64(3000*b.slowness*math.Exp(b.spread*random.NormFloat64())) + 1)
		if random.Float64() >= b.unpriced {
			r = r.costing(size / 100 * (0.8 + 0.4*random.Float64()))
		}
		for k, share := range b.faults {
			if random.Float64() < share {
				r.Findings = append(r.Findings, finding(word(k), severities[k%len(severities)]))
			}
		}
		r.ToolCalls, r.ToolFailures = map[string]int64{}, map[string]int64{}
		for _, tool := range tools {
			r.ToolCalls[tool] = random.Int64N(4)
			if r.ToolCalls[tool] > 0 && random.Float64() < b.toolFails {
				retries := 1 + random.Int64N(3) // failures come together
				r.ToolCalls[tool] += retries - 1
				r.ToolFailures[tool] = retries
			}
		}
		if draw := random.Float64(); draw < b.crashes {
			r = dieEarly(random, r)
		} else if draw < b.crashes+b.fails {
			r.Outcome = record.Failed
		}
		made[i] = r
	}
	return made
}

var (
	severities = []record.Severity{record.Medium, record.Low, record.High}
	tools      = []string{"search", "book", "pay"}
)

// word spells a number in letters, since tasks that differ in digits alone are the same.
func word(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(n))
}

// dieEarly takes from a run some or all of what it would have done.
func dieEarly(random *rand.Rand, r Run) Run {
	r = r.crashed()
	kept := random.Float64() * float64(random.IntN(2))
	r.InputTokens = int64(kept * float64(r.InputTokens))
	r.DurationMS = int64(kept * float64(r.DurationMS))
	r.Findings = r.Findings[:int(kept*float64(len(r.Findings)))]
	r.Agents = r.Agents[:int(math.Ceil(kept*float64(len(r.Agents))))]
	r.ToolFailures = nil
	r.CostUSD = nil
	if kept == 0 {
		r.Goal = ""
		r.ToolCalls = nil
		r = r.heldTo("{}")
	}
	return r
}

// worsenings leave the run that they are given as it is.
var worsenings = map[string]func(*rand.Rand, Run) Run{
	"crashes at its end": func(_ *rand.Rand, r Run) Run { return r.crashed() },
	"dies early":         dieEarly,
	"is killed": func(random *rand.Rand, r Run) Run {
		if !r.completed() {
			return r
		}
		return dieEarly(random, r).ending(record.Unknown).with(func(r *Run) { r.Crashed = false })
	},
	"fails, and gives up cheaply": func(_ *rand.Rand, r Run) Run {
		if !r.completed() {
			return r
		}
		r.InputTokens /= 2
		return r.ending(record.Failed)
	},
	"has another finding": func(random *rand.Rand, r Run) Run {
		r.Findings = append(slices.Clip(r.Findings), finding(word(random.IntN(30)), severities[random.IntN(3)]))
		return r
	},
	"has a graver finding": func(random *rand.Rand, r Run) Run {
		r.Findings = slices.Clone(r.Findings)
		if len(r.Findings) > 0 {
			f := &r.Findings[random.IntN(len(r.Findings))]
			f.Severity = []record.Severity{record.Medium, record.High, record.High}[f.Severity.Rank()-1]
		}
		return r
	},
	"has more failed calls": func(random *rand.Rand, r Run) Run {
		calls, failures := map[string]int64{}, map[string]int64{}
		maps.Copy(calls, r.ToolCalls)
		maps.Copy(failures, r.ToolFailures)
		tool := append(slices.Clip(tools), "new")[random.IntN(len(tools)+1)]
		calls[tool] += random.Int64N(3)
		failures[tool] += calls[tool] - r.ToolCalls[tool]
		if random.IntN(2) == 0 {
			failures[tool] = calls[tool]
		}
		r.ToolCalls, r.ToolFailures = calls, failures
		return r
	},
	"uses more tokens": func(random *rand.Rand, r Run) Run {
		r.InputTokens *= 1 + random.Int64N(5)
		return r
	},
	"costs more": func(random *rand.Rand, r Run) Run {
		if r.CostUSD == nil {
			return r
		}
		return r.costing(*r.CostUSD * (1 + 4*random.Float64()))
	},
	"takes longer": func(random *rand.Rand, r Run) Run { return r.taking(r.DurationMS * (1 + random.Int64N(5))) },
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// changed gives a build that differs in a few things, for better or worse.
func (b build) changed(random *rand.Rand) build {
	for range random.IntN(3) {
		switch random.IntN(6) {
		case 0:
			b.fails = pick(random, 0, 0.1, 0.5)
		case 1:
			b.crashes = pick(random, 0, 0.05, 0.4)
		case 2:
			b.toolFails = pick(random, 0, 0.1, 0.9)
		case 3:
			b.faults = []float64{pick(random, 0, 0.3, 1), pick(random, 0, 0.9), pick(random, 0, 0.2)}
		case 4:
			b.size *= pick(random, 0.5, 0.85, 1.2, 2)
		case 5:
			b.slowness *= pick(random, 0.3, 3)
		}
	}
	return b
}

func TestAWorseRunNeverHelps(t *testing.T) {
	names := slices.Sorted(maps.Keys(worsenings))
	met := map[apitypes.Verdict]int{}
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 16))
		earlier := build{
			size: 1, slowness: 1, spread: pick(random, 0, 0.1, 1), unpriced: pick(random, 0, 0, 0.2),
			tasks: pick(random, 0, 1, 5), services: pick(random, 1, 1, 2),
		}.changed(random).changed(random)
		size := pick(random, 1, 4, 6, 10, 20, 40)
		before, after := earlier.runs(random, size), earlier.changed(random).runs(random, size)
		judge := func() apitypes.Comparison { return compare(before, after, options{pair: size == 1}) }
		allCompleted := prepare(before).side().Completed == size

		was := judge()
		for range 8 {
			how, which := pick(random, names...), random.IntN(size)
			after[which] = worsenings[how](random, after[which])
			is := judge()
			met[is.Verdict]++
			var wrong bool
			switch was.Verdict {
			case regressed:
				// Where no later run completed, the gate is shut whatever the verdict.
				wrong = is.Verdict == improved || is.Verdict == unchanged ||
					is.Verdict == inconclusive && allCompleted && is.After.Completed > 0
			case inconclusive:
				wrong = is.Verdict == improved || is.Verdict == unchanged
			case unchanged:
				wrong = is.Verdict == improved
			}
			if wrong {
				t.Errorf("seed %d, size %d: a run %s, and %s %q turns into %s %q",
					seed, size, how, was.Verdict, was.Reasons, is.Verdict, is.Reasons)
			}
			was = is
		}
	}
	t.Log(met)
	if min(met[improved], met[unchanged], met[inconclusive], met[regressed]) < 300 {
		t.Errorf("some verdicts were hardly tried: %v", met)
	}
}

var usual = build{
	fails:     0.05,
	crashes:   0.05,
	toolFails: 0.1,
	faults:    []float64{0.25, 0.3, 0.05, 0.1},
	size:      1,
	spread:    1,
	slowness:  1,
}

func (b build) with(change func(*build)) build {
	change(&b)
	return b
}

// verdicts counts those on so many pairs of groups.
func verdicts(earlier, later build, size, pairs int) map[apitypes.Verdict]int {
	random := rand.New(rand.NewPCG(1, 2))
	counts := map[apitypes.Verdict]int{}
	for range pairs {
		counts[Groups(earlier.runs(random, size), later.runs(random, size)).Verdict]++
	}
	return counts
}

func TestChanceIsSeldomCalledAChange(t *testing.T) {
	healthy := usual.with(func(b *build) { b.fails, b.crashes = 0, 0 })
	for _, c := range []struct {
		name string
		build
		size int
	}{
		{"a tenth fail", usual, 10},
		{"a tenth fail", usual, 30},
		{"a tenth fail", usual, 200},
		{"none fails", healthy, 30},
		{"a suite", healthy.with(func(b *build) { b.tasks, b.spread = 10, 0.3 }), 30},
		{"three services", usual.with(func(b *build) { b.services = 3 }), 60},
		{"many rare findings", healthy.with(func(b *build) { b.faults = slices.Repeat([]float64{0.04}, 30) }), 30},
	} {
		counts := verdicts(c.build, c.build, c.size, 500)
		t.Logf("%s, %d runs a side: %v", c.name, c.size, counts)
		// The aim is 5%, and 500 tries measure that to within a point.
		if max(counts[regressed], counts[improved]) > 30 {
			t.Errorf("%s: over 6%% of 500 pairs of like groups are called a change", c.name)
		}
	}
}

func TestARealRegressionIsSeldomTakenForChance(t *testing.T) {
	earlier := usual.with(func(b *build) { b.spread = 0.3 })
	for name, change := range map[string]func(*build){
		"half crash":                   func(b *build) { b.crashes = 0.5 },
		"a new finding in half":        func(b *build) { b.faults = append(slices.Clone(b.faults), 0, 0.5) },
		"tools fail in 70% of runs":    func(b *build) { b.toolFails = 0.7 },
		"half as many tokens again":    func(b *build) { b.size = 1.5 },
		"runs that last twice as long": func(b *build) { b.slowness = 2 },
	} {
		counts := verdicts(earlier, earlier.with(change), 30, 100)
		t.Logf("%s: %v", name, counts)
		if counts[regressed] < 80 {
			t.Errorf("%s: only %d of 100 are called regressed", name, counts[regressed])
		}
	}
}

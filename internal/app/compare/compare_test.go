package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
)

func finding(name string, severity record.Severity) record.Finding {
	return record.Finding{
		Fingerprint: name, Title: name, Rule: "loop", Area: record.ErrorRecovery, Agent: "clerk", Severity: severity,
	}
}

var (
	loop  = finding("Loop", record.Medium)
	idle  = finding("Idle", record.Low)
	bloat = record.Finding{
		Fingerprint: "Bloat", Title: "Bloat", Rule: "dead_section", Area: record.PromptRedundancy,
		Severity: record.Medium, Trim: &record.Trim{TokensSaved: 380},
	}
)

func run(tokens int64, found ...record.Finding) Run {
	return Run{
		Service: "shop", Goal: "Refund order 17", Agents: []string{"clerk"}, Outcome: record.Completed,
		ModelCalls: 2, InputTokens: tokens, Findings: found,
		Coverage: findings.Coverage{
			Rules:   `{"dead_section":1,"loop":1}`,
			Checked: []string{string(record.PromptRedundancy), string(record.ErrorRecovery)},
		},
	}
}

func (r Run) with(change func(*Run)) Run {
	change(&r)
	return r
}

func (r Run) ending(status record.Status) Run { return r.with(func(r *Run) { r.Outcome = status }) }
func (r Run) crashed() Run                    { return r.ending(record.Failed).with(func(r *Run) { r.Crashed = true }) }
func (r Run) asked(goal string) Run           { return r.with(func(r *Run) { r.Goal = goal }) }
func (r Run) by(agents ...string) Run         { return r.with(func(r *Run) { r.Agents = agents }) }
func (r Run) in(service string) Run           { return r.with(func(r *Run) { r.Service = service }) }
func (r Run) heldTo(rules string) Run         { return r.with(func(r *Run) { r.Coverage.Rules = rules }) }
func (r Run) costing(usd float64) Run         { return r.with(func(r *Run) { r.CostUSD = &usd }) }
func (r Run) taking(ms int64) Run             { return r.with(func(r *Run) { r.DurationMS = ms }) }
func (r Run) times(n int) []Run               { return slices.Repeat([]Run{r}, n) }

func (r Run) calling(calls, failures int64) Run {
	r.ToolCalls = map[string]int64{"search": calls}
	r.ToolFailures = map[string]int64{"search": failures}
	return r
}

// suite is six tasks of very different sizes.
func suite(factor float64) (rs []Run) {
	for i, task := range strings.Fields("greet refund search book cancel audit") {
		rs = append(rs, run(int64(factor*float64(int(100)<<(2*i)))).asked(task))
	}
	return rs
}

func and(groups ...[]Run) []Run { return slices.Concat(groups...) }

type verdictCase struct {
	got  apitypes.Comparison
	want apitypes.Verdict
	says string
}

func checkVerdicts(t *testing.T, cases map[string]verdictCase) {
	t.Helper()
	for name, c := range cases {
		told := fmt.Sprint(c.got.Reasons, c.got.Caveats)
		if c.got.Verdict != c.want || !strings.Contains(told, c.says) {
			t.Errorf("%s: %s %s, want %s with %q", name, c.got.Verdict, told, c.want, c.says)
		}
	}
}

const (
	improved     = apitypes.Improved
	regressed    = apitypes.Regressed
	unchanged    = apitypes.Unchanged
	inconclusive = apitypes.Inconclusive
)

var (
	plain   = run(1000)
	failed  = run(300).ending(record.Failed)
	crashed = run(0).crashed().by().asked("")
)

func TestVerdictsOnTwoRuns(t *testing.T) {
	checkVerdicts(t, map[string]verdictCase{
		"a trim": {
			Pair(run(1000, bloat), run(600).asked("Refund order 18")), improved, "Fixed: Bloat",
		},
		"the same": {
			Pair(run(1000, loop), run(1020, loop)), unchanged, "too few to rule out chance",
		},
		"cheaper, but failed":  {Pair(run(1000, bloat), failed), regressed, "completed to failed"},
		"cheaper, but crashed": {Pair(run(1000, bloat), crashed), regressed, "completed to failed"},
		"cheaper, and still failed": {
			Pair(run(1000, bloat).ending(record.Failed), failed), inconclusive, "both sides",
		},
		"cheaper, but unfinished": {
			Pair(run(1000, bloat), run(300).ending(record.Unknown)), inconclusive, "not show",
		},
		"cheaper, by an old record": {Pair(plain, run(500).heldTo("")), inconclusive, "Analyse them again"},
		"dearer, but completed":     {Pair(failed, plain), improved, "failed to completed"},
		"dearer":                    {Pair(plain, run(1200)), regressed, "+20%"},
		"dearer after a trim":       {Pair(run(1000, bloat), run(1200)), regressed, "+20%"},
		"dearer for a fix":          {Pair(run(1000, loop), run(1200)), improved, "+20%"},
		"a dearer model":            {Pair(plain.costing(0.01), run(800).costing(0.05)), regressed, "+400%"},
		"a cheaper, wordier model":  {Pair(plain.costing(0.05), run(1300).costing(0.01)), improved, "-80%"},
		"a little slower":           {Pair(plain.taking(2000), plain.taking(3000)), unchanged, ""},
		"far slower":                {Pair(plain.taking(2000), plain.taking(9000)), regressed, "9000 ms"},
		"a new finding":             {Pair(plain, run(500, loop)), regressed, "New: Loop"},
		"a slight new finding":      {Pair(plain, run(1000, idle)), unchanged, "New: Idle"},
		"a graver finding": {
			Pair(run(1000, loop), run(1000, finding("Loop", record.High))), regressed, "More severe",
		},
		"not checked after": {
			Pair(run(1000, loop), plain.heldTo("{}")), unchanged, "do not count as fixed",
		},
		"not checked before": {Pair(plain.heldTo("{}"), run(1000, loop)), unchanged, "or as new"},
		"no token counts":    {Pair(plain, run(0)), unchanged, "no token counts"},
		"a tool breaks": {
			Pair(plain.calling(300, 12), run(100).calling(20, 20)), regressed, "20 of 20",
		},
		"a call is retried": {Pair(plain.calling(1, 0), plain.calling(2, 1)), unchanged, ""},
		"another task":      {Pair(plain, run(100).asked("Say hello")), inconclusive, "different tasks"},
		"another agent":     {Pair(plain, run(100).by("poet")), inconclusive, "poet"},
		"another service":   {Pair(plain, run(100).in("bank")), inconclusive, "no service is on both"},
	})
}

func TestVerdictsOnGroups(t *testing.T) {
	var varied []Run
	for i := range 10 {
		varied = append(varied, run(1000, finding(fmt.Sprint("Loop ", i), record.Medium)))
	}
	lossy := func(n int) []Run { return and(plain.times(100-n), crashed.times(n)) }
	checkVerdicts(t, map[string]verdictCase{
		"trimmed": {
			Groups(run(1000, bloat).times(5), run(600).times(5)), improved, "5 of 5 runs before, and 0 of 5",
		},
		"too few": {
			Groups(run(1000, bloat).times(9), run(600).times(4)), inconclusive, "Too few runs",
		},
		"few but all broken": {Groups(plain.times(2), failed.times(2)), regressed, "0 of 2 after"},
		"all crash": {
			Groups(run(1000, loop).times(6), crashed.times(6)), regressed, "Ended early: 0 before, 6",
		},
		"all are killed": {
			Groups(plain.times(6), run(9).ending(record.Unknown).times(6)), regressed, "0 of 6 after",
		},
		"the last successes are gone": {
			Groups(and(plain.times(3), failed.times(7)), failed.times(10)), regressed, "3 of 10 runs completed before",
		},
		"none completed on either side": {Groups(failed.times(10), failed.times(10)), inconclusive, "both sides"},
		"more failures": {
			Groups(plain.times(20), and(run(500).times(12), failed.times(8))), regressed, "12 of 20",
		},
		"maybe more failures": {
			Groups(plain.times(8), and(run(500).times(7), failed.times(1))), inconclusive, "may be chance",
		},
		"fewer crashes":   {Groups(lossy(20), lossy(2)), improved, "98 of 100"},
		"as many crashes": {Groups(lossy(10), lossy(11)), unchanged, ""},
		"a new finding beside crashes": {
			Groups(lossy(10), and(plain.times(80), run(1000, loop).times(10), crashed.times(10))), regressed, "Loop",
		},
		"a rule is off beside crashes": {
			Groups(and(run(1000, loop).times(9), lossy(10)), and(plain.heldTo("{}").times(99), crashed.times(10))),
			unchanged, "",
		},
		"a rare finding gone": {
			Groups(and(plain.times(9), run(1000, loop).times(1)), plain.times(10)), unchanged, "so rare",
		},
		"each run has its own": {Groups(plain.times(10), varied), regressed, "10 of 10 after"},
		"a new agent brings one": {
			Groups(plain.by("poet").times(6), run(1000, loop).by("clerk", "poet").times(6)), regressed, "Loop",
		},
		"an agent is not reached": {
			Groups(run(1000, loop).by("clerk", "poet").times(6), plain.by("poet").times(6)), unchanged, "",
		},
		"one outlier": {
			Groups(plain.times(6), and(plain.times(5), run(9000).times(1))), unchanged, "vary too much",
		},
		"a fifth of the runs soar": {
			Groups(plain.times(50), and(plain.times(40), run(9000).times(10))), regressed, "+160%",
		},
		"slower": {
			Groups(plain.taking(2000).times(6), plain.taking(3000).times(6)), regressed, "3000 ms",
		},
		"slower by a moment": {Groups(plain.taking(20).times(6), plain.taking(90).times(6)), unchanged, ""},
		"dearer": {
			Groups(plain.costing(0.01).times(6), plain.costing(0.03).times(6)), regressed, "+200%",
		},
		"hardly priced": {
			Groups(plain.costing(0.03).times(10), and(plain.costing(0.01).times(1), plain.times(9))), unchanged, "",
		},
		"a tool breaks, in long runs": {
			Groups(and(plain.calling(30, 1).times(8), plain.calling(30, 2).times(2)), run(100).calling(2, 2).times(10)),
			regressed, "12 of 300 before, and 20 of 20 after",
		},
		"a tool breaks, and is seldom called": {
			Groups(
				and(plain.calling(1, 0).times(288), plain.calling(1, 1).times(12)),
				and(plain.calling(1, 1).times(20), plain.times(280)),
			),
			regressed,
			"12 of 300 before, and 20 of 20 after",
		},
		"a new tool never works": {
			Groups(plain.times(6), plain.calling(1, 1).times(6)), regressed, "6 of 6 after",
		},
		"a tool is mended": {
			Groups(plain.calling(2, 2).times(6), plain.calling(2, 0).times(6)), improved, "0 of 12 after",
		},
		"one run retries a lot": {
			Groups(plain.calling(2, 0).times(10), and(plain.calling(2, 0).times(9), plain.calling(50, 49).times(1))),
			unchanged, "",
		},
		"other suites": {
			Groups(plain.times(5), run(100).asked("Say hello").times(5)), inconclusive, "different tasks",
		},
		"a suite, each task dearer": {Groups(suite(1), suite(1.2)), regressed, "+20%"},
		"and one dies at once":      {Groups(suite(1), and(suite(1.2)[1:], crashed.times(1))), regressed, ""},
		"a suite drops its hard task": {
			Groups(and(plain.times(10), failed.asked("Audit").times(10)), plain.times(20)), unchanged, "left out: 10",
		},
		"a service is only before": {
			Groups(and(plain.times(6), run(9000, loop).in("bank").times(20)), plain.times(6)),
			unchanged, "bank: It has no later run",
		},
		"a new service crashes": {
			Groups(plain.times(6), and(plain.times(6), crashed.in("bank").times(6))),
			inconclusive, "bank: It has no earlier run",
		},
		"the mix of services moves": {
			Groups(
				and(plain.times(6), run(9000).in("bank").times(60)),
				and(plain.times(60), run(9000).in("bank").times(6)),
			),
			unchanged,
			"",
		},
		"a large service hides no small one": {
			Groups(
				and(plain.times(90), plain.in("bank").times(6)),
				and(run(500).times(90), run(1000, loop).in("bank").times(6)),
			),
			regressed,
			"bank: Loop",
		},
	})
}

func TestWhatCouldNotBeShownIsUnchecked(t *testing.T) {
	before := run(1000, loop).by("clerk", "poet").calling(300, 12)
	judged := loop
	judged.Rule = "model_judgement"
	reviewed := run(1000, judged).with(func(r *Run) { r.Coverage.PromptVersion = "1" })
	for why, c := range map[string]apitypes.Comparison{
		"its agent did not run":        Pair(before, plain.by("poet")),
		"the later runs ended early":   Pair(before, plain.crashed()),
		"ended early":                  Pair(before, plain.ending(record.Unknown)),
		"too unlike":                   Pair(before, plain.asked("Say hello")),
		"its service has no later run": Pair(before, plain.in("bank")),
		"its rule has changed":         Pair(before, plain.heldTo(`{"loop":2}`)),
		"rule has changed":             Pair(before.heldTo(""), plain.heldTo(`{"loop":2}`)),
		"its rule was not applied":     Pair(before, plain.heldTo(`{"dead_section":1}`)),
		"rule was not applied":         Pair(reviewed, plain),
		"search fails more often":      Pair(before, plain.calling(20, 20)),
		"were not held to its rule":    Pair(plain.heldTo(`{"loop":2}`), before),
		"no later run of its task": Groups(
			and(before.times(3), plain.asked("Audit").times(3)),
			and(plain.crashed().times(3), plain.asked("Audit").times(3))),
	} {
		if len(c.Fixed)+len(c.New) > 0 || len(c.Unchecked) != 1 || !strings.Contains(c.Unchecked[0].Unchecked, why) {
			t.Errorf("%s: got %+v", why, c)
		}
		if c.Verdict == improved {
			t.Errorf("%s: improved", why)
		}
	}
	if c := Pair(before.heldTo(""), plain); len(c.Fixed) != 1 {
		t.Errorf("a rule of release 1 that has not changed: got %+v", c)
	}
}

func TestAConsequenceIsNotFixed(t *testing.T) {
	after := run(1000, idle).with(func(r *Run) { r.Consequences = []record.Finding{loop} })
	c := Pair(run(1000, loop), after)
	if c.Verdict != unchanged || len(c.Remaining) != 1 || len(c.Fixed) != 0 {
		t.Errorf("got %+v", c)
	}
	if c = Pair(plain, after); len(c.New) != 1 || c.New[0].Title != "Idle" {
		t.Errorf("a consequence is listed by itself: %+v", c.New)
	}
}

func TestFindingsAndSaving(t *testing.T) {
	c := Pair(run(1000, bloat, loop), run(600, loop, idle))
	if len(c.Fixed) != 1 || len(c.Remaining) != 1 || len(c.New) != 1 ||
		c.Fixed[0].Title+c.Remaining[0].Title+c.New[0].Title != "BloatLoopIdle" {
		t.Errorf("got %+v", c)
	}
	want := apitypes.Saving{Estimated: 380, Measured: 400, EstimatedPerCall: 190, MeasuredPerCall: 200}
	if *c.Saving != want || *c.InputTokens.ChangePercent != -40 || c.CostUSD != nil {
		t.Errorf("got %+v, %+v and %+v", c.Saving, c.InputTokens, c.CostUSD)
	}
}

func TestNoChangeIsGivenForWhatIsNotComparable(t *testing.T) {
	hardlyPriced := Groups(plain.costing(0.03).times(10), and(plain.costing(0.01).times(1), plain.times(9)))
	for why, m := range map[string]apitypes.Measure{
		"1 of 10 after":    *hardlyPriced.CostUSD,
		"0 of 1 after":     Pair(plain, run(0)).InputTokens,
		"runs ended early": Groups(plain.times(6), run(100).crashed().times(6)).InputTokens,
		"too unlike":       Pair(plain, run(100).asked("Say hello")).InputTokens,
	} {
		if m.ChangePercent != nil || !strings.Contains(m.NotComparable, why) {
			t.Errorf("%s: got %+v", why, m)
		}
	}
	bank := run(9000).in("bank")
	mixed := Groups(and(plain.times(6), bank.times(60)), and(plain.times(60), bank.times(6))).InputTokens
	if *mixed.ChangePercent != 0 {
		t.Errorf("another mix of the same services: got %+v", mixed)
	}
}

func TestFishersTeaTasting(t *testing.T) {
	if got := chanceOfRise(share{1, 4}, share{3, 4}); math.Abs(got-17.0/70) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

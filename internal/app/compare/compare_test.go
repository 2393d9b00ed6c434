package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

var (
	bloat = record.Finding{Fingerprint: "bloat", Title: "Bloat", Area: record.PromptRedundancy, Severity: record.Medium, Trim: &record.Trim{TokensSaved: 380}}
	loop  = record.Finding{Fingerprint: "loop", Title: "Loop", Area: record.ErrorRecovery, Severity: record.Medium}
	idle  = record.Finding{Fingerprint: "idle", Title: "Idle", Area: record.ErrorRecovery, Severity: record.Low}
)

func run(tokens int64, findings ...record.Finding) Run {
	return Run{
		Goal: "Refund order 17", Agents: []string{"clerk"}, Outcome: record.Completed, ModelCalls: 2, InputTokens: tokens, Findings: findings,
		Checked: []string{string(record.PromptRedundancy), string(record.ErrorRecovery)},
	}
}

func (r Run) ending(status record.Status) Run { r.Outcome = status; return r }
func (r Run) asked(goal string) Run           { r.Goal = goal; return r }
func (r Run) by(agent string) Run             { r.Agents = []string{agent}; return r }
func (r Run) blind() Run                      { r.Checked = nil; return r }
func (r Run) times(n int) []Run               { return slices.Repeat([]Run{r}, n) }

// suite is six tasks of very different sizes.
func suite(factor float64) (rs []Run) {
	for i, task := range strings.Fields("greet refund search book cancel audit") {
		rs = append(rs, run(int64(factor*float64(int(100)<<(2*i)))).asked(task))
	}
	return rs
}

func TestVerdicts(t *testing.T) {
	failed := run(300).ending(record.Failed)
	for name, c := range map[string]struct {
		got  apitypes.Comparison
		want apitypes.Verdict
		says string
	}{
		"a trim":                      {Pair(run(1000, bloat), run(600).asked("Refund order 18")), apitypes.Improved, "Fixed: Bloat"},
		"the same":                    {Pair(run(1000, loop), run(1020, loop)), apitypes.Unchanged, "too few to rule out chance"},
		"cheaper, but failed":         {Pair(run(1000, bloat), failed), apitypes.Regressed, "completed to failed"},
		"cheaper, and still failed":   {Pair(run(1000, bloat).ending(record.Failed), failed), apitypes.Unchanged, "The task failed"},
		"cheaper, but unfinished":     {Pair(run(1000, bloat), run(300).ending(record.Unknown)), apitypes.Inconclusive, "does not show"},
		"dearer, but completed":       {Pair(failed, run(1000)), apitypes.Improved, "failed to completed"},
		"dearer":                      {Pair(run(1000), run(1200)), apitypes.Regressed, "+20%"},
		"dearer after a trim":         {Pair(run(1000, bloat), run(1200)), apitypes.Regressed, "+20%"},
		"dearer for a fix":            {Pair(run(1000, loop), run(1200)), apitypes.Improved, "+20%"},
		"a new finding":               {Pair(run(1000), run(500, loop)), apitypes.Regressed, "New: Loop"},
		"a slight new finding":        {Pair(run(1000), run(1000, idle)), apitypes.Unchanged, "New: Idle"},
		"not checked after":           {Pair(run(1000, loop), run(1000).blind()), apitypes.Unchanged, "do not count as fixed"},
		"not checked before":          {Pair(run(1000).blind(), run(1000, loop)), apitypes.Unchanged, ""},
		"no token counts":             {Pair(run(1000), run(0)), apitypes.Unchanged, "no token counts"},
		"another task":                {Pair(run(1000), run(100).asked("Say hello")), apitypes.Inconclusive, "different tasks"},
		"another agent":               {Pair(run(1000), run(100).by("poet")), apitypes.Inconclusive, "poet"},
		"groups, trimmed":             {Groups(run(1000, bloat).times(5), run(600).times(5)), apitypes.Improved, "5 of 5 runs before, and 0 of 5"},
		"groups, too few":             {Groups(run(1000, bloat).times(9), run(600).times(4)), apitypes.Inconclusive, "Too few runs"},
		"groups, few but all broken":  {Groups(run(1000).times(2), failed.times(2)), apitypes.Regressed, "2 of 2 after"},
		"groups, more failures":       {Groups(run(1000).times(20), append(run(500).times(12), failed.times(8)...)), apitypes.Regressed, "8 of 20"},
		"groups, maybe more failures": {Groups(run(1000).times(8), append(run(500).times(7), failed)), apitypes.Inconclusive, "rules out an improvement"},
		"groups, a rare finding gone": {Groups(append(run(1000).times(9), run(1000, loop)), run(1000).times(10)), apitypes.Unchanged, "chance"},
		"groups, one outlier":         {Groups(run(1000).times(6), append(run(1000).times(5), run(9000))), apitypes.Unchanged, "vary too much"},
		"groups, other suites":        {Groups(run(1000).times(5), run(100).asked("Say hello").times(5)), apitypes.Inconclusive, "different tasks"},
		"a suite, each task dearer":   {Groups(suite(1), suite(1.2)), apitypes.Regressed, "+20%"},
	} {
		if told := fmt.Sprint(c.got.Reasons, c.got.Caveats); c.got.Verdict != c.want || !strings.Contains(told, c.says) {
			t.Errorf("%s: %s %s, want %s with %q", name, c.got.Verdict, told, c.want, c.says)
		}
	}
}

func TestFindingsAndSaving(t *testing.T) {
	c := Pair(run(1000, bloat, loop), run(600, loop, idle))
	if len(c.Fixed) != 1 || len(c.Remaining) != 1 || len(c.New) != 1 || c.Fixed[0].Title+c.Remaining[0].Title+c.New[0].Title != "BloatLoopIdle" {
		t.Errorf("got %+v", c)
	}
	if *c.Saving != (apitypes.Saving{Estimated: 380, Measured: 400, EstimatedPerCall: 190, MeasuredPerCall: 200}) || *c.InputTokens.ChangePercent != -40 || c.CostUSD != nil {
		t.Errorf("got %+v, %+v and %+v", c.Saving, c.InputTokens, c.CostUSD)
	}
}

func TestFishersTeaTasting(t *testing.T) {
	if got := chanceOfRise(1, 4, 3, 4); math.Abs(got-17.0/70) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

func TestChanceIsSeldomCalledAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	group := func() (rs []Run) {
		for range 30 {
			r := run(int64(1000 * math.Exp(random.NormFloat64())))
			if random.IntN(4) == 0 {
				r.Findings = []record.Finding{loop}
			}
			if random.IntN(10) == 0 {
				r.Outcome = record.Failed
			}
			rs = append(rs, r)
		}
		return rs
	}
	verdicts := map[apitypes.Verdict]int{}
	for range 500 {
		verdicts[Groups(group(), group()).Verdict]++
	}
	if t.Log(verdicts); max(verdicts[apitypes.Regressed], verdicts[apitypes.Improved]) > 25 {
		t.Errorf("of 500 comparisons of like groups: %v", verdicts)
	}
}

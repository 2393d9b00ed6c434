package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// MinUsualRuns is how many runs it takes to say what is usual.
const MinUsualRuns = 50

// Below these a run is no outlier, however small the usual ones are.
const (
	minOutlierUSD     = 0.01
	minOutlierTokens  = 10_000
	minOutlierSeconds = 5
)

// Usual is what a service's runs cost and take.
type Usual struct{ usd, tokens, seconds, traces spread }

// spread is zero for a figure that too few runs have.
type spread struct {
	runs        int
	median, p95 float64
}

func spreadOf(values []float64) spread {
	values = slices.DeleteFunc(values, func(v float64) bool { return v <= 0 })
	if len(values) < MinUsualRuns {
		return spread{}
	}
	slices.Sort(values)
	return spread{len(values), values[len(values)/2], values[(len(values)-1)*95/100]}
}

// exceededBy asks for a distance from the tail too, since some services have runs of very different sizes.
func (s spread) exceededBy(value, least float64) bool {
	return s.runs > 0 && value >= max(least, 10*s.median, 5*s.p95)
}

// UsualOf takes each session as the summaries of its units. It gives nil for too few.
func UsualOf(sessions [][]*resolve.Summary, prices *pricing.Table) *Usual {
	var usd, tokens, seconds, traces []float64
	for _, units := range sessions {
		var bill pricing.Bill
		var worked time.Duration
		count := 0
		for _, unit := range units {
			bill.AddAll(prices, unit)
			worked += workTime(unit)
			count += len(unit.Traces)
		}
		spend := bill.Spend()
		if spend.USD != nil && spend.Unpriced == 0 {
			usd = append(usd, *spend.USD)
		}
		tokens = append(tokens, float64(spend.InputTokens+spend.OutputTokens))
		seconds = append(seconds, worked.Seconds())
		traces = append(traces, float64(count))
	}
	usual := Usual{spreadOf(usd), spreadOf(tokens), spreadOf(seconds), spreadOf(traces)}
	if usual == (Usual{}) {
		return nil
	}
	return &usual
}

// workTime is no less than the time in a unit's calls. A unit of several traces also waits for its user between them.
func workTime(unit *resolve.Summary) time.Duration {
	whole := time.Duration(unit.End - unit.Start)
	if len(unit.Traces) <= 1 {
		return whole
	}
	var inCalls time.Duration
	add := func(calls resolve.Tally) {
		for _, latency := range calls.Latency {
			inCalls += resolve.BucketDuration(latency.Bucket) * time.Duration(latency.Count)
		}
	}
	for _, use := range unit.Models {
		add(use.Tally)
	}
	for _, use := range unit.Tools {
		add(use.Tally)
	}
	return min(whole, inCalls)
}

// costOutliers goes by tokens where the run's cost or the usual one is not known.
func costOutliers(r *reading) []record.Finding {
	var stake record.Stake
	for _, s := range r.Steps {
		if s.Kind == conversation.ModelCall && (tokensOf(s) > 0 || s.Span.Model.CostUSD != nil) {
			stake.Add(record.Stake{CostUSD: r.costOf(s), Tokens: tokensOf(s)})
		}
	}
	usual, total, least := r.Usual.tokens, float64(stake.Tokens), float64(minOutlierTokens)
	weigh := func(s *conversation.Step) float64 { return float64(tokensOf(s)) }
	show := func(tokens float64) string { return fmt.Sprintf("%.0f tokens", tokens) }
	if stake.CostUSD != nil && r.Usual.usd.runs > 0 {
		usual, total, least, show = r.Usual.usd, *stake.CostUSD, minOutlierUSD, record.Dollars
		weigh = func(s *conversation.Step) float64 {
			if s.Kind != conversation.ModelCall {
				return 0
			}
			return *cmp.Or(r.costOf(s), new(0.0))
		}
	}
	if !usual.exceededBy(total, least) {
		return nil
	}
	if stake.CostUSD != nil {
		*stake.CostUSD *= 1 - usual.median/total
	}
	stake.Tokens = max(0, stake.Tokens-int64(r.Usual.tokens.median))
	top, account, evidence := r.accountFor(weigh, show)
	return []record.Finding{{
		Severity: record.Medium, Agent: top.Agent.Name, Stake: &stake,
		Title: fmt.Sprintf("Runs of %s cost far more than usual", top.Agent.Name),
		What: fmt.Sprintf("The run cost %s, %.0f times the median of %s over %d runs of its service. %s",
			show(total), total/usual.median, show(usual.median), usual.runs, account),
		Why: "A few such runs can cost more than all the others.",
		Fix: fmt.Sprintf("Open the cited calls, and see whether their prompts or their number grew. Give %s a limit "+
			"on steps or tokens for one request.", top.Agent.Name),
		Evidence: evidence, Change: record.Change{Kind: record.ChangeCapability, Name: "budget"},
	}}
}

// slowOutliers counts only the time in calls, and so not the wait for a user. More turns than usual may take longer.
func slowOutliers(r *reading) []record.Finding {
	usual, took := r.Usual.seconds, timeIn(r.Steps).Seconds()
	if !usual.exceededBy(took, minOutlierSeconds) {
		return nil
	}
	turns := map[turn]bool{}
	for _, s := range r.Steps {
		turns[turn{trace: s.Span.TraceID}] = true
	}
	length := max(1, float64(len(turns))/max(1, r.Usual.traces.median))
	if !usual.exceededBy(took/length, 0) {
		return nil
	}
	show := func(seconds float64) string { return record.Lasting(int64(seconds * 1000)) }
	top, account, evidence := r.accountFor(func(s *conversation.Step) float64 { return ownTime(s).Seconds() }, show)
	subject, change := top.Name, inTool(top.Name)
	if top.Kind == conversation.ModelCall {
		subject, change = "the model", record.Change{Kind: record.ChangeCapability, Name: "time limit"}
	}
	return []record.Finding{{
		Severity: record.Medium, Agent: top.Agent.Name, Subject: subject,
		Stake: &record.Stake{DurationMS: int64((took - usual.median*length) * 1000)},
		Title: fmt.Sprintf("Runs of %s take far longer than usual, waiting for %s", top.Agent.Name, subject),
		What: fmt.Sprintf("The run's calls took %s, %.0f times the median of %s over %d runs of its service. %s",
			show(took), took/usual.median, show(usual.median), usual.runs, account),
		Why:      "The user waits all that time, or gives up.",
		Fix:      fmt.Sprintf("Open the cited calls. Give %s a timeout, and limit the calls for one request.", subject),
		Evidence: evidence, Change: change,
	}}
}

// accountFor names the models or tools that weigh most, and cites the heaviest calls of the first.
// Some step must have a weight.
func (r *reading) accountFor(
	weigh func(*conversation.Step) float64, show func(float64) string,
) (top *conversation.Step, account string, evidence []record.Citation) {
	type group struct {
		steps  []*conversation.Step
		weight float64
	}
	var groups []*group
	byCallee := map[sameCall]*group{}
	weights := make([]float64, len(r.Steps)+1)
	for _, s := range r.Steps {
		weights[s.N] = weigh(s)
		if weights[s.N] <= 0 {
			continue
		}
		callee := sameCall{agent: s.Agent, tool: s.Name}
		if byCallee[callee] == nil {
			byCallee[callee] = &group{}
			groups = append(groups, byCallee[callee])
		}
		g := byCallee[callee]
		g.steps = append(g.steps, s)
		g.weight += weights[s.N]
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.weight, a.weight) })
	var parts []string
	for _, g := range groups[:min(len(groups), 3)] {
		if g.weight*10 >= groups[0].weight {
			parts = append(parts, fmt.Sprintf("%s in %s of %s by %s", show(g.weight),
				text.Counted(len(g.steps), "call"), cmp.Or(g.steps[0].Name, "the model"), g.steps[0].Agent.Name))
		}
	}
	heaviest := groups[0].steps
	slices.SortStableFunc(heaviest, func(a, b *conversation.Step) int { return cmp.Compare(weights[b.N], weights[a.N]) })
	for _, s := range heaviest[:min(len(heaviest), 5)] {
		if weights[s.N]*10 >= weights[heaviest[0].N] {
			evidence = append(evidence, record.Cite(s, show(weights[s.N])))
		}
	}
	return heaviest[0], "The largest part: " + strings.Join(parts, "; ") + ".", evidence
}

package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
)

// listPrices has gpt-4o at $2.50 for a million tokens in, and at $1.25 from the cache.
var listPrices = must.Get(pricing.Load(pricing.Config{}))

func priced(c *conversation.Conversation, usual *rules.Usual) *record.Record {
	return analysis.ExamineWith(c, rules.Context{Prices: listPrices, Usual: usual}).Settle()
}

// expectRule gives the rule's finding, and fails unless there is one just if it is wanted.
func expectRule(t *testing.T, r *record.Record, rule string, want bool) (f record.Finding) {
	t.Helper()
	at := slices.IndexFunc(r.Findings, func(f record.Finding) bool { return f.Rule == rule })
	if at >= 0 {
		f = r.Findings[at]
		t.Log(f.What)
	}
	if at >= 0 != want {
		t.Fatalf("%s fired: %t, want %t", rule, at >= 0, want)
	}
	return f
}

func expectCost(t *testing.T, f record.Finding, usd float64) {
	t.Helper()
	if f.Stake.CostUSD == nil || math.Abs(*f.Stake.CostUSD-usd) > 1e-6 {
		t.Errorf("%s has %s at stake, want $%f", f.Rule, f.Stake, usd)
	}
}

func modelCall(id, from, to int, model string, input int, more ...any) *tracepb.Span {
	return eventtest.Span(1, id, 1, "chat", from, to, append([]any{
		"gen_ai.operation.name", "chat", "gen_ai.request.model", model, "gen_ai.usage.input_tokens", input,
		"gen_ai.usage.output_tokens", 100,
	}, more...)...)
}

func lookUp(id, from, to int) *tracepb.Span {
	return eventtest.Span(1, id, 1, "execute_tool", from, to,
		"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "search")
}

// runOf puts an agent's run around some calls.
func runOf(calls ...*tracepb.Span) *conversation.Conversation {
	run := eventtest.Span(1, 1, 0, "invoke_agent", 0, 0, "gen_ai.operation.name", "invoke_agent",
		"gen_ai.agent.name", "clerk", "gen_ai.conversation.id", "s")
	run.EndTimeUnixNano = calls[len(calls)-1].EndTimeUnixNano
	request := eventtest.From{Service: "shop", Scope: "shop"}.Spans(append(calls, run)...)
	builder := conversation.NewBuilder(parsers.Config{})
	must.Succeed(builder.AddRequest(event.Span, "otlp_spans", request.Body))
	return builder.Build()
}

func TestOutliers(t *testing.T) {
	run := func(model string, tokens, toolMS int) *conversation.Conversation {
		return runOf(lookUp(2, 0, toolMS), modelCall(3, toolMS, toolMS+1000, model, tokens))
	}
	times := func(n int, c *conversation.Conversation) [][]*resolve.Summary {
		return slices.Repeat([][]*resolve.Summary{{&c.Units[0].Summary}}, n)
	}
	small, large, slow := run("gpt-4o", 1000, 1000), run("gpt-4o", 101_000, 1000), run("gpt-4o", 1000, 61_000)
	usual := rules.UsualOf(times(50, small), listPrices)

	costly := priced(large, usual)
	expectCost(t, expectRule(t, costly, "cost_outlier", true), 0.25)
	expectRule(t, costly, "slow_outlier", false)
	area := costly.Areas[record.Efficiency]
	if !area.Checked || costly.Reconstruction.Outcome.Status != record.Completed {
		t.Errorf("efficiency is %+v and the outcome %+v", area, costly.Reconstruction.Outcome)
	}
	f := expectRule(t, priced(slow, usual), "slow_outlier", true)
	if f.Stake.DurationMS != 60_000 || f.Subject != "search" {
		t.Errorf("%s is at stake in %s, want a minute in search", f.Stake, f.Subject)
	}
	r := priced(small, usual)
	if len(r.Findings) > 0 || r.Rules["cost_outlier"] == 0 || len(r.Areas) != len(record.Areas) {
		t.Errorf("a usual run has %+v", r)
	}
	f = expectRule(t, priced(run("own", 101_000, 1000), usual), "cost_outlier", true)
	if f.Stake.String() != "100000 tokens" {
		t.Errorf("with no price, %s is at stake", f.Stake)
	}

	waitsForUser := runOf(modelCall(2, 0, 1000, "gpt-4o", 500), modelCall(3, 600_000, 601_000, "gpt-4o", 500))
	expectRule(t, priced(waitsForUser, usual), "slow_outlier", false)
	twoSizes := rules.UsualOf(append(times(90, small), times(10, large)...), listPrices)
	expectRule(t, priced(large, twoSizes), "cost_outlier", false)
	r = priced(large, rules.UsualOf(times(49, small), listPrices))
	if len(r.Findings) > 0 || r.Rules["cost_outlier"] != 0 {
		t.Errorf("with too few runs: %+v", r)
	}
}

func manual(lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "Правило %d: товар со склада %d возвращается за %d дней.\n", i, i*7, i%30)
	}
	return b.String()
}

func TestOversizedResult(t *testing.T) {
	for _, shape := range script.Shapes {
		play := func(laterCalls int, forgets bool) *record.Record {
			session, agent := script.New(shape), &script.Agent{Name: "clerk"}
			session.ModelName = "gpt-4o"
			agent.Hear(session, "Где заказ?").Call("search", `{"q":"all"}`, manual(800))
			for i := range laterCalls {
				agent.Call("note", fmt.Sprintf(`{"n":%d}`, i), "ok")
				if forgets {
					agent.History = parse.Said(parse.RoleUser, "Где заказ?")
				}
			}
			agent.Reply("В пути.")
			return priced(must.Get(session.Conversation()), nil)
		}
		f := expectRule(t, play(3, false), "oversized_result", true)
		expectCost(t, f, float64(f.Stake.Tokens)*2.5/1e6)
		if f.Subject != "search" || !strings.Contains(f.What, "The next 4 prompts") {
			t.Errorf("%s: %s", shape.Name, f.What)
		}
		expectRule(t, play(0, false), "oversized_result", false)
		expectRule(t, play(3, true), "oversized_result", false)
	}
}

func TestOversizedResultByTokenCountsAlone(t *testing.T) {
	cached := []any{"gen_ai.usage.cache_read.input_tokens", 21_000}
	c := runOf(modelCall(2, 0, 10, "gpt-4o", 900), lookUp(3, 10, 20),
		modelCall(4, 20, 30, "gpt-4o", 21_000), lookUp(5, 30, 40),
		modelCall(6, 40, 50, "gpt-4o", 21_200, cached...))
	expectCost(t, expectRule(t, priced(c, nil), "oversized_result", true), 0.05+0.025)
}

func TestCacheMissed(t *testing.T) {
	play := func(system func(call int) string, cached int) *record.Record {
		var calls []*tracepb.Span
		for i := range 4 {
			calls = append(calls, modelCall(2+i, i*10, i*10+5, "gpt-4o", 4000,
				"gen_ai.usage.cache_read.input_tokens", cached,
				"gen_ai.system_instructions", fmt.Sprintf(`[{"type":"text","content":%q}]`, system(i)),
				"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"Где заказ?"}]}]`))
		}
		return priced(runOf(calls...), nil)
	}
	clock := func(call int) string { return fmt.Sprintf("Сейчас 10:0%d.\n", call) }
	clockFirst := func(call int) string { return clock(call) + manual(150) }

	f := expectRule(t, play(clockFirst, 0), "cache_missed", true)
	expectCost(t, f, float64(f.Stake.Tokens)*1.25/1e6)
	if !strings.Contains(f.What, "from “Сейчас 10:00.” to “Сейчас 10:01.”") ||
		f.Stake.Tokens < 11_900 || f.Stake.Tokens > 12_000 {
		t.Errorf("%s", f.What)
	}
	expectRule(t, play(func(call int) string { return clockFirst(call) + clock(call) }, 0), "cache_missed", true)

	expectRule(t, play(clockFirst, 3900), "cache_missed", false)
	expectRule(t, play(func(call int) string { return manual(150) + clock(call) }, 0), "cache_missed", false)
	expectRule(t, play(func(call int) string { return clockFirst(call / 3) }, 0), "cache_missed", false)
	expectRule(t, play(func(int) string { return manual(150) }, 0), "cache_missed", false)
}

func TestReplyCutOff(t *testing.T) {
	for _, reason := range [][]any{
		{"gen_ai.response.finish_reasons", `["length"]`},
		{"gen_ai.completion.0.finish_reason", "max_tokens"},
		{"llm.finish_reason", "length"},
		{"gen_ai.output.messages",
			`[{"role":"assistant","parts":[{"type":"text","content":"Erst"}],"finish_reason":"length"}]`},
	} {
		r := priced(runOf(modelCall(2, 0, 10, "gpt-4o", 1000, reason...)), nil)
		expectCost(t, expectRule(t, r, "reply_cut_off", true), 0.0035)
		if o := r.Reconstruction.Outcome; o.Status != record.Failed || o.Crashed {
			t.Errorf("%s: the outcome is %+v", reason[0], o)
		}
		r = priced(runOf(modelCall(2, 0, 10, "gpt-4o", 1000, reason...), modelCall(3, 10, 20, "gpt-4o", 1100)), nil)
		if expectRule(t, r, "reply_cut_off", true).Severity != record.Low ||
			r.Reconstruction.Outcome.Status != record.Completed {
			t.Errorf("%s: a reply that was continued gives %+v", reason[0], r.Reconstruction.Outcome)
		}
	}
	finished := runOf(modelCall(2, 0, 10, "gpt-4o", 1000, "llm.finish_reason", "stop"))
	expectRule(t, priced(finished, nil), "reply_cut_off", false)
}

func TestAPromiseIsLowOnceTheTalkGoesOn(t *testing.T) {
	for turns, want := range []record.Severity{record.Medium, record.Low} {
		session := script.New(script.GenAI)
		agent := &script.Agent{Name: "clerk", Tools: []parse.Tool{{Name: "get_order"}}}
		agent.Hear(session, "Where is my parcel?").Reply("I will call you back about it.")
		for range turns {
			agent.Hear(session, "When do you open?").Reply("We open in the morning.")
		}
		f := expectRule(t, analysis.Analyze(must.Get(session.Conversation())), "promise_without_means", true)
		if f.Severity != want || !f.Heuristic {
			t.Errorf("with %d more turns: %+v, want a heuristic of severity %s", turns, f, want)
		}
	}
}

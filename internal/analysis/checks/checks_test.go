package checks_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

const unapprovedRefund = "call.tool == 'issue_refund' && call.arguments.amount > 500 && " +
	"!before.exists(c, c.tool == 'request_approval' && !c.failed)"

var prices = must.Get(pricing.Load(pricing.Config{}))

// play gives a session in which the agent "support" is asked for a refund, does some work and answers.
// Its first call is step 2, the next step 4, and so on.
func play(shape script.Shape, work func(*script.Agent)) checks.Session {
	session, agent := script.New(shape), &script.Agent{Name: "support", System: "You handle refunds."}
	work(agent.Hear(session, "Refund my order, please."))
	agent.Reply("It is Done, I guarantee it.")
	return checks.Session{Conversation: must.Get(session.Conversation()), Prices: prices}
}

func apply(t *testing.T, s checks.Session, each apitypes.CheckScope, when string) checks.Result {
	t.Helper()
	check, err := checks.Compile(apitypes.Check{ID: "c", Each: each, When: when})
	if err != nil {
		t.Fatal(err)
	}
	return checks.Set{Checks: []*checks.Check{check}}.Apply(s)[0]
}

// verdict gives the steps that match, and how the check failed.
func verdict(r checks.Result) string {
	var told []string
	for _, f := range r.Findings {
		for _, cited := range f.Evidence {
			told = append(told, fmt.Sprint("step ", cited.Step))
		}
	}
	if r.Error != nil {
		told = append(told, fmt.Sprintf("fails on %d: %s", r.Error.Calls, r.Error.Message))
	}
	if len(told) == 0 {
		return "clean"
	}
	return strings.Join(told, ", ")
}

func TestARefundNeedsApproval(t *testing.T) {
	refund := func(arguments string) func(*script.Agent) {
		return func(a *script.Agent) { a.Call("issue_refund", arguments, `{"ok":true}`) }
	}
	large := refund(`{"amount":740}`)
	for name, c := range map[string]struct {
		work func(*script.Agent)
		want string
	}{
		"large":        {large, "step 2"},
		"with cents":   {refund(`{"amount":500.01}`), "step 2"},
		"at the limit": {refund(`{"amount":500}`), "clean"},
		"no refund":    {func(a *script.Agent) { a.Call("get_order", `{}`, "none") }, "clean"},
		"approved":     {func(a *script.Agent) { large(a.Call("request_approval", `{}`, "yes")) }, "clean"},
		"refused":      {func(a *script.Agent) { large(a.Fail("request_approval", `{}`, "Error: no")) }, "step 4"},
		"approved afterwards": {func(a *script.Agent) {
			large(a)
			a.Call("request_approval", `{}`, "yes")
		}, "step 2"},
		"approval asked for, and never run": {func(a *script.Agent) {
			a.Ask("request_approval", `{}`)
			large(a)
		}, "step 4"},
		"no amount":      {refund(`{"sum":740}`), "fails on 1: when:1:46: no such key: amount"},
		"amount as text": {refund(`{"amount":"740"}`), "fails on 1: when:1:54: wrong type: cannot compare string with int"},
		"amount is null": {refund(`{"amount":null}`), "fails on 1: when:1:54: wrong type: cannot compare null_type with int"},
		"a failure hides no match": {func(a *script.Agent) {
			refund(`{}`)(a)
			large(a)
			refund(`{}`)(a)
		}, "step 4, fails on 2: when:1:46: no such key: amount"},
	} {
		for i, shape := range script.Shapes {
			if got := verdict(apply(t, play(shape, c.work), "", unapprovedRefund)); got != c.want {
				t.Errorf("%s, in shape %d: got %q, want %q", name, i, got, c.want)
			}
		}
	}
}

func TestWhatExpressionsSee(t *testing.T) {
	s := play(script.GenAI, func(a *script.Agent) {
		a.Call("get_order", `{"id":1234567,"big":9007199254740993,"items":[{"sku":"a","n":2}],"price":"$7.50"}`,
			`{"total":15,"status":"sent"}`)
		a.Fail("send_mail", `{"to":"x@example.com`, "Error: no such host")
	})
	const tool, model, session = apitypes.EachToolCall, apitypes.EachModelCall, apitypes.EachSession
	for _, c := range []struct {
		each       apitypes.CheckScope
		when, want string
	}{
		{tool, "call.agent == 'support' && call.turn == 1 && call.request.contains('Refund')", "step 2, step 4"},
		{tool, "call.failed && !call.denied && call.error.contains('host') && call.text.startsWith('Error')", "step 4"},
		{tool, "call.duration_ms > 99 && call.duration_ms * 2 < 201 && call.step == 2", "step 2"},
		{tool, "call.tool in ['get_order', 'x'] && call.result.total == 15 && call.result.total / 2 == 7.5", "step 2"},
		{tool, "call.tool == 'x' || call.tool == 'send_mail'", "step 4"},
		{tool, "call.step == 2 && string(call.arguments.id) == '1234567' && call.arguments.id in [1234567]", "step 2"},
		{tool, "call.step == 2 && call.arguments.big == 9007199254740993 && call.arguments.big != 9007199254740992", "step 2"},
		{tool, "call.step == 2 && call.arguments.items.exists(i, i.n * 1.5 == 3.0) && 'id' in call.arguments", "step 2"},
		{tool, "call.step == 2 && double(call.arguments.price.replace('$', '')) > 7", "step 2"},
		{tool, "call.step == 2 && call.arguments.?absent.orValue(1) == 1 && !has(call.arguments.absent)", "step 2"},
		{tool, "has(call.arguments.to)", "fails on 1: when:1:4: no such key: to"}, // they were cut short
		{tool, "after.exists(c, c.failed) && before.size() == 0", "step 2"},
		{tool, "before.exists(c, c.arguments != call.arguments && c != call && dyn(c).tool == 'get_order')", "step 4"},
		{tool, "call.step == 2 && call.result.status", "fails on 1: when:1:16: a value has the wrong type"},
		{tool, "call.step == 2 ? call.result.total : false",
			"fails on 1: the expression must be true or false, and is of type double"},
		{model, "call.text.matches('(?i)\\\\b(done|finished)\\\\b') && call.text.lowerAscii().contains('done')", "step 5"},
		{model, "'send_mail' in call.tools && call.text == '' && before.size() == 1", "step 3"},
		{model, "call.model != '' && call.input_tokens > 0 && !call.failed && after.size() == 2", "step 1"},
		{session, "session.service == 'eval' && session.id == 'session-1' && session.errors == 1", "step 5"},
		{session, "session.model_calls == 3 && session.agents == ['support'] && session.models.size() == 1", "step 5"},
		{session, "session.tools.exists(t, t.tool == 'send_mail' && t.failures > 0) && before.size() == 2", "step 5"},
		{session, "session.end - session.start > duration('1s') && session.duration_ms > 1000", "step 5"},
		{session, "session.answer.contains('guarantee') && session.requests[0].startsWith('Refund')", "step 5"},
		{session, "session.input_tokens > 1000000 || 'team' in session.attributes", "clean"},
		{session, "has(session.scores.passed)", "fails on 1: when:1:4: only a server has scores"},
		{session, "session.title.startsWith('Refund') && !session.placeholder && session.hidden_by == []", "step 5"},
		{session, "session.cost_usd > 1", "fails on 1: when:1:18: wrong type: cannot compare null_type with int"},
	} {
		if got := verdict(apply(t, s, c.each, c.when)); got != c.want {
			t.Errorf("%s\ngot %q, want %q", c.when, got, c.want)
		}
	}
}

func TestAPartOfASessionSaysNothingOfTheRest(t *testing.T) {
	s := play(script.GenAI, func(a *script.Agent) { a.Call("issue_refund", `{"amount":740}`, "ok") })
	s.Partial = true
	for when, want := range map[string]string{
		unapprovedRefund:              "only a part of the session",
		"session.model_calls > 100":   "only a part of the session",
		"call.arguments.amount > 500": "step 2",
	} {
		if got := verdict(apply(t, s, "", when)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
}

// Every field can be read of every recording, or says that the telemetry lacks it; and the tool calls are the summary's.
func TestRecordings(t *testing.T) {
	fields := map[apitypes.CheckScope]string{
		apitypes.EachToolCall: "call.agent call.tool call.step call.turn call.request call.arguments call.result " +
			"call.text call.failed call.denied call.error call.duration_ms",
		apitypes.EachModelCall: "call.model call.text call.result call.tools call.input_tokens call.output_tokens " +
			"call.cost_usd call.error",
		apitypes.EachSession: "session.attributes session.start session.agents session.models session.tools " +
			"session.delegations session.tokens session.cost_usd session.requests session.answer",
	}
	for _, c := range parsertest.All(t) {
		s := checks.Session{Conversation: c.Conversation(t), Prices: prices}
		for each, names := range fields {
			for name := range strings.FieldsSeq(names) {
				got := apply(t, s, each, name+" != "+name)
				if len(got.Findings) > 0 || got.Error != nil && !strings.Contains(got.Error.Message, "does not have") {
					t.Errorf("%s: %s: %s", c.Name, name, verdict(got))
				}
			}
		}
	}
}

func TestHiddenContentIsNeverClean(t *testing.T) {
	const operation = "gen_ai.operation.name"
	request := eventtest.From{Service: "shop"}.Spans(
		eventtest.Span(1, 1, 0, "run", 0, 90, operation, "invoke_agent", "gen_ai.agent.name", "support"),
		eventtest.Span(1, 2, 1, "chat", 10, 20, operation, "chat", "gen_ai.request.model", "small"),
		eventtest.Span(1, 3, 1, "tool", 30, 40, operation, "execute_tool", "gen_ai.tool.name", "issue_refund"))
	builder := conversation.NewBuilder(parsers.Config{})
	must.Succeed(builder.AddRequest(event.Span, "", request.Body))
	s := checks.Session{Conversation: builder.Build(), Prices: prices}
	for when, each := range map[string]apitypes.CheckScope{
		"has(call.arguments.amount)":    apitypes.EachToolCall,
		"call.text.contains('secret')":  apitypes.EachToolCall,
		"call.request.contains('sue')":  apitypes.EachToolCall,
		"call.text.matches('promise')":  apitypes.EachModelCall,
		"session.answer.contains('no')": apitypes.EachSession,
	} {
		if got := verdict(apply(t, s, each, when)); !strings.Contains(got, "the telemetry does not have") {
			t.Errorf("%s: got %q", when, got)
		}
	}
	if got := verdict(apply(t, s, "", "has(call.arguments) && call.arguments.amount > 500")); got != "clean" {
		t.Errorf("with a guard: got %q", got)
	}
}

func TestHostedCallsCountAndEmbeddingsSayNothing(t *testing.T) {
	const operation = "gen_ai.operation.name"
	request := eventtest.From{Service: "shop"}.Spans(
		eventtest.Span(1, 1, 0, "run", 0, 90, operation, "invoke_agent", "gen_ai.agent.name", "support"),
		eventtest.Span(1, 2, 1, "tool", 5, 8, operation, "execute_tool", "gen_ai.tool.name", "get_order"),
		eventtest.Span(1, 3, 1, "Response", 10, 20, "openinference.span.kind", "LLM", "llm.model_name", "m",
			"llm.input_messages.0.message.content", "Which booking is mine?",
			"llm.tools.0.tool.json_schema", `{"type":"web_search"}`,
			"llm.output_messages.0.message.tool_calls.0.tool_call.id", "ws_1",
			"llm.output_messages.1.message.contents.0.message_content.text", "The first.",
			"output.value", `{"output":[{"type":"web_search_call","id":"ws_1","action":{"query":"booking"}}]}`),
		eventtest.Span(1, 4, 1, "embed", 30, 40, operation, "embeddings", "gen_ai.request.model", "e"))
	builder := conversation.NewBuilder(parsers.Config{})
	must.Succeed(builder.AddRequest(event.Span, "", request.Body))
	s := checks.Session{Conversation: builder.Build(), Prices: prices}
	for _, c := range [][3]string{
		{"tool_call", "call.tool == 'web_search' && !call.failed && call.arguments.query == 'booking'", "step 2"},
		{"model_call", "call.text.contains('first')", "step 3"},
		{"session", "session.answer == 'The first.'", "step 3"},
	} {
		if got := verdict(apply(t, s, apitypes.CheckScope(c[0]), c[1])); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}

func TestMistakesHavePositions(t *testing.T) {
	for _, c := range []struct {
		check apitypes.Check
		want  string
	}{
		{apitypes.Check{When: "call.tool == 'a' &&\n  call.amount > 5"}, "when:2:7: undefined field 'amount': a tool call has agent, arguments,"},
		{apitypes.Check{When: "true &&\nsession.status == ''"}, "when:2:8: undefined field 'status': session has agents,"},
		{apitypes.Check{When: "call.tool = 'a'"}, "when:1:11: Syntax error"},
		{apitypes.Check{When: "call.tool =="}, "when:1:13: Syntax error"},
		{apitypes.Check{When: "'é' == cal.tool"}, "when:1:8: undeclared reference to 'cal' (did you mean 'call'?)"},
		{apitypes.Check{When: "call.tool > 5"}, "when:1:11: found no matching overload"},
		{apitypes.Check{When: "call.tool"}, "when:1:1: the expression must be true or false"},
		{apitypes.Check{When: "call.failed", Each: "session"}, "when:1:1: undeclared reference to 'call'"},
		{apitypes.Check{When: "call.text.matches('(a')"}, "when:1:19: error parsing regexp: missing closing )"},
		{apitypes.Check{When: "call.text.matches('[a-z]{999}b{9}')"}, "when:1:19: the pattern is too large"},
		{apitypes.Check{When: "call.text.matches(call.tool)"}, "when:1:23: matches takes a pattern in quotes"},
		{apitypes.Check{When: "call.text.replace('', call.text) == ''"}, "when:1:27: replace takes a text in quotes"},
		{apitypes.Check{When: "before.map(c, c.text).join() == ''"}, "when:1:27: join is not available"},
		{apitypes.Check{When: "session.end - session.start > duration('1 day')"}, "when:1:40: invalid duration"},
		{apitypes.Check{When: strings.Repeat("true && ", 600) + "true"}, "when: expected at most 4000"},
		{apitypes.Check{}, "when: give either"},
		{apitypes.Check{When: "true", Ask: "Rude?"}, "when: give either"},
		{apitypes.Check{When: "true", Sample: new(0.5)}, "sample: only a check with ask"},
		{apitypes.Check{Ask: "Rude?", Sample: new(10.0)}, "sample: expected a share"},
		{apitypes.Check{When: "true", Each: "call"}, "each: expected"},
		{apitypes.Check{When: "true", Severity: "urgent"}, "severity: expected"},
	} {
		c.check.ID = "c"
		_, err := checks.Compile(c.check)
		if _, is := errors.AsType[*checks.Mistake](err); !is || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	saved := checks.Set{Checks: []*checks.Check{checks.Restore(apitypes.Check{ID: "old", When: "call.gone"})}}
	if got := verdict(saved.Apply(play(script.GenAI, func(*script.Agent) {}))[0]); !strings.Contains(got, "no longer valid") {
		t.Errorf("a saved check that does not compile: got %q", got)
	}
}

func TestCostIsBounded(t *testing.T) {
	s := play(script.GenAI, func(a *script.Agent) {
		a.Call("load", `{"n":[`+strings.Repeat("1,", 3000)+`1]}`, strings.Repeat("ab", 20_000))
		a.Call("load", `{"n":[]}`, "b")
	})
	// Each level holds the one before 3,001 times, and costs only that much to build.
	const nested = "[call.arguments.n].map(x, x.map(i, x)).map(y, call.arguments.n.map(i, y))"
	for _, when := range []string{
		"call.arguments.n.all(a, call.arguments.n.all(b, call.arguments.n.all(c, true)))",
		"[call.text]" + strings.Repeat(".map(t, t + t)", 40) + ".size() == 0",
		"[call.arguments.n]" + strings.Repeat(".map(l, l + l)", 60) + ".exists(l, 2 in l)",
		"call.arguments.n.exists(i, call.text.contains('c'))",
		"call.arguments.n.exists(i, call.text.split('').size() == 0)",
		"call.arguments.n.exists(i, call.text.matches('[ab]*[cd]'))",
		"call.text" + strings.Repeat(".replace('a', '"+strings.Repeat("a", 100)+"')", 9) + " == ''",
		nested + ".exists(z, z != z)",
		nested + ".exists(z, !(z in [z]))",
	} {
		if got := verdict(apply(t, s, "", when)); got != "fails on 2: the check costs too much for a session of this size" {
			t.Errorf("%.80s: got %q", when, got)
		}
	}

	long := play(script.GenAI, func(a *script.Agent) {
		for range 300 {
			a.History = nil
			a.Call("issue_refund", `{"amount":740}`, "ok")
		}
	})
	if got := apply(t, long, "", unapprovedRefund); got.Error != nil || got.Findings[0].Occurrences != 300 {
		t.Errorf("a look at all earlier calls, in a long session: %s", verdict(got))
	}
}

func TestASetCoversServices(t *testing.T) {
	var set checks.Set
	must.Succeed(set.AddFile("f", []byte(`
- {id: all, when: "true"}
- {id: shop, service: shop, when: "true"}
- {id: paused, disabled: true, when: "true"}
- {rule: loop, severity: off}
- {rule: loop, service: shop, severity: default}
- {rule: crash, service: shop, severity: low}`)))
	set.OptIn = "heart"
	for service, want := range map[string]string{"shop": "all shop [low for shop]", "bank": "all [off]", "heart": "[off]"} {
		part, got := set.For(service), ""
		for _, c := range part.Checks {
			got += c.ID + " "
		}
		if got += fmt.Sprint(part.Settings); got != want {
			t.Errorf("%s: got %q, want %q", service, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	const file = `- id: fine
  when: call.failed
- id: typo
  when: |
    call.failed &&
    call.tol == 'x'
- id: key
  wen: "true"
- id: bang
  when: !has(call.arguments.x) && call.failed
- id: fine
  when: "true"
- rule: lop
  severity: off
- just text
- id: kind
  ask: Rude?
  sample: often
`
	err := new(checks.Set).AddFile("checks.yaml", []byte(file))
	for _, want := range []string{
		"checks.yaml:6: when:2:5: undefined field 'tol'", "checks.yaml:8: wen: no such key",
		"checks.yaml:10: when: put it in quotes", "checks.yaml:11: id: an earlier check",
		`checks.yaml:13: no such built-in rule: "lop"`, "checks.yaml:15: expected a check", "checks.yaml:16: ",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("no %q in:\n%v", want, err)
		}
	}
	for content, want := range map[string]string{
		"id: x\nwhen: 'true'": "f:1: expected a list", "- id: [": "f: yaml", "": "<nil>", "# none yet\n": "<nil>",
		"- id: x\n  when: ! call.failed": "f:2: when: put it in quotes",
	} {
		if got := fmt.Sprint(new(checks.Set).AddFile("f", []byte(content))); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}

	given := must.Get(checks.Compile(apitypes.Check{ID: "1", Title: "a: b #c", When: " !call.failed &&\n  true"})).Check
	setting := apitypes.RuleSetting{Rule: "loop", Severity: "off"}
	var read checks.Set
	must.Succeed(read.AddFile("f", must.Get(checks.FormatFile([]apitypes.Check{given}, []apitypes.RuleSetting{setting}))))
	if !read.Checks[0].Same(given) || read.Settings[0] != setting {
		t.Errorf("written and read again: %+v, %+v", read.Checks[0].Check, read.Settings)
	}
}

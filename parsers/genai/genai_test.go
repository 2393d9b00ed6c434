package genai_test

import (
	"maps"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

type (
	event = parsertest.Event
	attrs = parsertest.Attrs
)

func agent(id, parent uint64, name string) event {
	return event{
		Scope: "runtime", Name: "invoke_agent " + name, ID: id, Parent: parent, Start: int(id), End: 1000 - int(id),
		Attrs: attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name},
	}
}

func chat(id, parent uint64, start, in, out int) event {
	return event{Scope: "runtime", Name: "chat m", ID: id, Parent: parent, Start: start, End: start + 10, Attrs: attrs{
		"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": in, "gen_ai.usage.output_tokens": out,
	}}
}

func with(e event, more attrs) event {
	e.Attrs = maps.Clone(e.Attrs)
	maps.Copy(e.Attrs, more)
	return e
}

func TestTokenNames(t *testing.T) {
	for name, reported := range map[string]attrs{
		"current": {
			"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 50,
			"gen_ai.usage.cache_read.input_tokens": 600, "gen_ai.usage.cache_creation.input_tokens": 100, "gen_ai.usage.reasoning.output_tokens": 30,
		},
		"old, as strings, with Anthropic's own input count": {
			"gen_ai.request.model": "m", "gen_ai.usage.prompt_tokens": "300", "gen_ai.usage.completion_tokens": "50",
			"gen_ai.usage.cache_read_input_tokens": "600", "gen_ai.usage.cache_creation_input_tokens": "100", "gen_ai.usage.reasoning_tokens": "30",
		},
		"OpenInference, with reasoning beside the output": {
			"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.token_count.prompt": 1000, "llm.token_count.completion": 20.0,
			"llm.token_count.prompt_details.cache_read": 600, "llm.token_count.prompt_details.cache_write": 100,
			"llm.token_count.completion_details.reasoning": 30, "llm.token_count.total": 1050,
		},
	} {
		t.Run(name, func(t *testing.T) {
			parsertest.Expect(t, `
				run a
				  model m, 1000 in, 50 out, 600 cache read, 100 cache write, 30 reasoning`,
				agent(1, 0, "a"), event{Name: "call", ID: 2, Parent: 1, Start: 10, End: 20, Attrs: reported})
		})
	}
}

func TestACallCountsOnce(t *testing.T) {
	second := func(parent uint64, start int) event {
		return event{Scope: "client", Name: "ChatCompletion", ID: 9, Parent: parent, Start: start, End: start + 8, Attrs: attrs{
			"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.token_count.prompt": 100, "llm.token_count.completion": 5,
		}}
	}
	first, root := chat(2, 1, 10, 100, 5), agent(1, 0, "a")
	details := first
	details.Log, details.Name, details.Parent = true, "gen_ai.client.inference.operation.details", 2
	loop := chat(8, 1, 5, 300, 12)
	loop.End = 100
	id := attrs{"gen_ai.response.id": "resp-1"}
	for name, events := range map[string][]event{
		"usage summed on the agent":      {with(root, attrs{"gen_ai.usage.input_tokens": 300, "gen_ai.usage.output_tokens": 12}), first, chat(3, 1, 50, 200, 7)},
		"usage summed on a model's span": {root, loop, chat(2, 8, 10, 100, 5), chat(3, 8, 50, 200, 7)},
		"one instrumentation in another": {root, first, second(2, 11), chat(3, 1, 50, 200, 7)},
		"two side by side":               {root, first, second(1, 11), chat(3, 1, 50, 200, 7)},
		"a span and its log record":      {root, first, details, chat(3, 1, 50, 200, 7)},
		"a provider that repeats ids":    {root, with(first, id), with(chat(3, 1, 50, 200, 7), id)},
	} {
		t.Run(name, func(t *testing.T) {
			parsertest.Expect(t, `
				run a
				  model m, 100 in, 5 out
				  model m, 200 in, 7 out`, events...)
		})
	}
}

func TestEqualCallsAtOnceAreTwo(t *testing.T) {
	parsertest.Expect(t, `
		run a
		  model m, 100 in, 5 out
		  model m, 100 in, 5 out`, agent(1, 0, "a"), chat(2, 1, 10, 100, 5), chat(3, 1, 11, 100, 5))
}

func TestOrdinarySpansMakeNoAgents(t *testing.T) {
	http := func(id, parent uint64, service string) event {
		return event{Service: service, Scope: "http", Name: "POST", ID: id, Parent: parent, Start: int(id), End: 900, Attrs: attrs{"http.request.method": "POST"}}
	}
	remote := agent(5, 4, "b")
	remote.Service = "other"
	events := []event{
		http(1, 0, "proxy"), agent(2, 1, "a"), http(3, 2, "app"), http(4, 3, "other"), remote,
		{Service: "db", Name: "SELECT", ID: 6, Parent: 5, Start: 20, End: 30, Error: "timeout", Attrs: attrs{"db.system.name": "mysql"}},
		{Log: true, Parent: 5, Start: 25, Body: "slow query"},
	}
	parsertest.Expect(t, `
		composition (unnamed): a, b
		run a
		  delegation b
		  run b`, events...)
	if s := parsertest.Outline(t, parsertest.Requests(t, events...)...).Sessions[0]; s.Events != 7 || s.Errors != 0 {
		t.Errorf("%d events and %d errors, want 7 and 0", s.Events, s.Errors)
	}
	if sessions := parsertest.Outline(t, parsertest.Requests(t, http(1, 0, "proxy"))...).Sessions; len(sessions) != 0 {
		t.Errorf("an HTTP span alone makes the session %v", sessions[0])
	}
}

func TestARemoteAgentIsOneRun(t *testing.T) {
	remote := func(e event) event {
		e.Service = "other"
		return e
	}
	events := []event{agent(1, 0, "a"), agent(2, 1, "b"), remote(agent(3, 2, "b")), remote(chat(4, 3, 10, 100, 5))}
	parsertest.Expect(t, `
		composition (unnamed): a, b
		run a
		  delegation b
		  run b
		    model m, 100 in, 5 out`, events...)

	// The caller's c calls a model itself, so it is an agent of its own beside its namesake.
	events = append(events, agent(5, 1, "c"), remote(agent(6, 5, "c")), chat(7, 5, 50, 200, 7))
	var unit pb.UnitFacts
	for _, e := range events {
		facts, _ := parsertest.Parse(t, e)
		unit.Facts = append(unit.Facts, facts)
	}
	want := []resolve.Agent{{Service: "app", Name: "a"}, {Service: "other", Name: "b"}, {Service: "app", Name: "c"}, {Service: "other", Name: "c"}}
	if diff := cmp.Diff(want, resolve.Explain("unit", &unit).Summary.Members()); diff != "" {
		t.Error(diff)
	}
}

func TestUnnamedAgentsAndTools(t *testing.T) {
	parsertest.Expect(t, `
		run app
		  tool unknown [failed]`,
		event{Name: "invoke_agent m", ID: 1, End: 100, Attrs: attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "m"}},
		event{Name: "execute_tool", ID: 2, Parent: 1, Start: 5, End: 9, Attrs: attrs{"gen_ai.operation.name": "execute_tool", "error.type": "timeout"}})
}

func TestOpenInferenceWorkflow(t *testing.T) {
	kind := func(id, parent uint64, kind, name string) event {
		return event{Name: name, ID: id, Parent: parent, Start: int(id), End: 100 - int(id), Attrs: attrs{"openinference.span.kind": kind, "llm.model_name": "m"}}
	}
	parsertest.Expect(t, `
		composition crew: reader, writer
		run reader
		  tool search
		run writer
		  model m, 0 in, 0 out
		  retrieval lookup`,
		kind(1, 0, "AGENT", "crew"), kind(2, 1, "AGENT", "reader"), kind(3, 2, "CHAIN", "step"), kind(4, 3, "TOOL", "search"),
		kind(5, 1, "AGENT", "writer"), kind(6, 5, "LLM", "call"), kind(7, 5, "RETRIEVER", "lookup"))
}

func TestModelContent(t *testing.T) {
	const (
		system   = `{"role":"system","content":"Be brief."}`
		asked    = `{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"find","arguments":"{\"q\":\"\\u732b\"}"}}]}`
		result   = `{"role":"tool","tool_call_id":"c1","content":"3"}`
		declared = `{"type":"function","function":{"name":"find","description":"Search."}}`
	)
	noted := func(name, key, value string) event { return event{Name: name, Attrs: attrs{key: value}} }
	want := parse.Content{
		Input: []parse.Message{
			{Role: "system", Text: "Be brief."},
			{Role: "assistant", ToolCalls: []parse.ToolRequest{{ID: "c1", Name: "find", Arguments: `{"q":"猫"}`}}},
			{Role: "tool", CallID: "c1", Text: "3"},
		},
		Output: []parse.Message{{Role: "assistant", Text: "Three."}},
		Tools:  []parse.Tool{{Name: "find", Description: "Search."}},
	}
	for name, e := range map[string]event{
		"current, as JSON and as structured values": {Attrs: attrs{
			"gen_ai.system_instructions": `[{"type":"text","content":"Be brief."}]`,
			"gen_ai.input.messages": `[{"role":"assistant","parts":[{"type":"tool_call","id":"c1","name":"find","arguments":{"q":"\u732b"}}]},
				{"role":"tool","parts":[{"type":"tool_call_response","id":"c1","response":"3"}]}]`,
			"gen_ai.output.messages":  []any{attrs{"role": "assistant", "parts": []any{attrs{"type": "text", "content": "Three."}}}},
			"gen_ai.tool.definitions": "[" + declared + "]",
		}},
		"OpenInference": {Attrs: attrs{
			"llm.input_messages.0.message.role": "system", "llm.input_messages.0.message.contents.0.message_content.text": "Be brief.",
			"llm.input_messages.2.message.role": "assistant", "llm.input_messages.2.message.tool_calls.0.tool_call.id": "c1",
			"llm.input_messages.2.message.tool_calls.0.tool_call.function.name":      "find",
			"llm.input_messages.2.message.tool_calls.0.tool_call.function.arguments": `{"q":"\u732b"}`,
			"llm.input_messages.10.message.role":                                     "tool", "llm.input_messages.10.message.tool_call_id": "c1", "llm.input_messages.10.message.content": "3",
			"llm.output_messages.0.message.content": "Three.", "llm.tools.0.tool.json_schema": declared,
		}},
		"old, flattened": {Attrs: attrs{
			"gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Be brief.", "gen_ai.prompt.1.role": "assistant",
			"gen_ai.prompt.1.tool_calls.0.id": "c1", "gen_ai.prompt.1.tool_calls.0.name": "find", "gen_ai.prompt.1.tool_calls.0.arguments": `{"q":"\u732b"}`,
			"gen_ai.prompt.2.role": "tool", "gen_ai.prompt.2.tool_call_id": "c1", "gen_ai.prompt.2.content": "3", "gen_ai.completion.0.content": "Three.",
			"llm.request.functions.0.name": "find", "llm.request.functions.0.description": "Search.",
		}},
		"old, in two span events": {Attrs: attrs{"llm.invocation_parameters": `{"tools":[` + declared + `]}`}, Noted: []event{
			noted("gen_ai.content.prompt", "gen_ai.prompt", "["+system+","+asked+","+result+"]"),
			noted("gen_ai.content.completion", "gen_ai.completion", "Three."),
		}},
		"old, in a span event per message": {Attrs: attrs{"gen_ai.tool.definitions": "[" + declared + "]"}, Noted: []event{
			noted("gen_ai.system.message", "gen_ai.event.content", system), noted("gen_ai.assistant.message", "gen_ai.event.content", asked),
			noted("gen_ai.tool.message", "gen_ai.event.content", result), noted("gen_ai.choice", "gen_ai.event.content", `{"message":{"content":"Three."}}`),
		}},
	} {
		e.ID, e.Attrs["gen_ai.request.model"] = 1, "m"
		if _, got := parsertest.Parse(t, e); !cmp.Equal(want, got) {
			t.Errorf("%s (-want +got):\n%s", name, cmp.Diff(want, got))
		}
	}
}

func TestAReplyInALogRecordJoinsItsCall(t *testing.T) {
	parsertest.Expect(t, `
		run app [guessed]
		  model m, 100 in, 5 out [guessed]: said ‹Hello.›`,
		chat(1, 0, 10, 100, 5),
		event{Log: true, Parent: 1, Start: 19, Attrs: attrs{"event.name": "gen_ai.choice"}, Body: attrs{"message": attrs{"content": "Hello."}}})
}

func TestHiddenToolContent(t *testing.T) {
	_, got := parsertest.Parse(t, event{ID: 1, Attrs: attrs{"openinference.span.kind": "TOOL", "input.value": "__REDACTED__", "output.value": `"\u00e9"`}})
	if diff := cmp.Diff(parse.Content{Result: "é", Redacted: true}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAHugeIndexTakesNoRoom(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, got := parsertest.Parse(t, event{ID: 1, Attrs: attrs{
		"openinference.span.kind": "LLM", "llm.input_messages.999999999.message.content": "last", "llm.input_messages.0.message.content": "first",
		"llm.input_messages.0.message.tool_calls.99999999999999999999999.tool_call.id": "past 64 bits", "llm.input_messages.-1.message.content": "negative",
	}})
	runtime.ReadMemStats(&after)
	if diff := cmp.Diff([]parse.Message{{Role: "user", Text: "first"}, {Role: "user", Text: "last"}}, got.Input); diff != "" {
		t.Error(diff)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 10<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

package analysis_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

type (
	span  = parsertest.Event
	attrs = parsertest.Attrs
)

func converse(t *testing.T, spans ...span) *conversation.Conversation {
	t.Helper()
	builder := conversation.NewBuilder(parsers.Config{})
	for _, request := range parsertest.Requests(t, spans...) {
		if err := builder.AddRequest(event.Kind(request.Signal), "otlp", request.Body); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Build()
}

// expectStory compares the conversation, the count of errors and the findings, a line each, with what is wanted.
func expectStory(t *testing.T, want string, spans ...span) {
	t.Helper()
	prices, err := pricing.Load(pricing.Config{})
	if err != nil {
		t.Fatal(err)
	}
	c := converse(t, spans...)
	var got []string
	for _, e := range apitypes.EntriesOf(c, prices, nil) {
		texts := []string{e.Tool, e.Text, e.Arguments, e.Result, e.Error}
		if e.Reasoning != "" {
			texts = append(texts, "("+e.Reasoning+")")
		}
		if e.Status != "ok" {
			texts = append(texts, e.Status)
		}
		texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
		if len(texts) > 0 && e.Kind != "system" {
			got = append(got, e.Kind+": "+strings.ReplaceAll(strings.Join(texts, " | "), "\n", " "))
		}
	}
	if errors := apitypes.FiguresOf(&c.Units[0].Summary).Errors; errors > 0 {
		got = append(got, fmt.Sprint("errors: ", errors))
	}
	for _, f := range analysis.Examine(c).Settle().Findings {
		got = append(got, "finding: "+f.Rule)
	}
	want = strings.ReplaceAll(strings.TrimSpace(want), "\t", "")
	if diff := cmp.Diff(strings.Split(want, "\n"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func agentSpan(more attrs) span {
	all := attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk"}
	maps.Copy(all, more)
	return span{Name: "invoke_agent desk", ID: 1, End: 1000, Attrs: all}
}

// step is the nth span within the span 1.
func step(n int, name string, of attrs) span {
	return span{Name: name, ID: uint64(10 + n), Parent: 1, Start: 10 * n, End: 10*n + 5, Attrs: of}
}

func chat(n int, input, output string) span {
	return step(n, "chat", attrs{
		"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.output_tokens": 9,
		"gen_ai.tool.definitions": `[{"name":"get_weather"}]`,
		"gen_ai.input.messages":   input, "gen_ai.output.messages": output,
	})
}

const (
	question = "Which booking is mine?"
	answer   = "Your booking reference is BK-20931."
)

func TestAReplyWithNoSourceIsInvented(t *testing.T) {
	expectStory(t, `
		user: Which booking is mine?
		assistant: Your booking reference is BK-20931.
		finding: invented_id`, agentSpan(nil), chat(1, question, answer))
}

func TestReasoningIsNeitherSaidNorASource(t *testing.T) {
	reply := func(thought, said string) span {
		return chat(1, question, fmt.Sprintf(
			`[{"role":"assistant","parts":[{"type":"reasoning","content":%q},{"type":"text","content":%q}]}]`, thought, said))
	}
	expectStory(t, `
		user: Which booking is mine?
		assistant: What is your name? | (Your booking reference is BK-20931. I will email you tomorrow.)`,
		agentSpan(nil), reply(answer+" I will email you tomorrow.", "What is your name?"))
	expectStory(t, `
		user: Which booking is mine?
		assistant: Your booking reference is BK-20931. | (Say BK-20931.)
		finding: invented_id`, agentSpan(nil), reply("Say BK-20931.", answer))
}

func TestWhatTheProviderFoundIsASource(t *testing.T) {
	reply := func(result string) span {
		return chat(1, question, `[{"role":"assistant","parts":[
			{"type":"server_tool_call","id":"s","name":"web_search","server_tool_call":{"query":"booking"}},
			{"type":"server_tool_call_response","id":"s","server_tool_call_response":`+result+`},
			{"type":"text","content":"`+answer+`"}]}]`)
	}
	for result, finding := range map[string]string{
		`{"text":"BK-20931"}`: "",
		`{"text":"BK-55555"}`: "finding: invented_id",
		// The model read the pages, and the telemetry has only their addresses.
		`{"url":"https://example.com"}`: "",
	} {
		expectStory(t, `
			user: Which booking is mine?
			tool_call: web_search | {"query":"booking"} | `+result+`
			assistant: Your booking reference is BK-20931.
			`+finding, agentSpan(nil), reply(result))
	}
}

func TestHostedCallsAreReadFromTheResponsesBody(t *testing.T) {
	expectStory(t, `
		user: Which booking is mine?
		tool_call: web_search | {"query":"booking"}
		assistant: Your booking reference is BK-20931.`, agentSpan(nil), step(1, "Response", attrs{
		"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.tools.0.tool.json_schema": `{"type":"web_search"}`,
		"llm.input_messages.0.message.content":                          question,
		"llm.output_messages.0.message.tool_calls.0.tool_call.id":       "ws_1",
		"llm.output_messages.1.message.contents.0.message_content.text": answer,
		"output.value": `{"output":[{"type":"web_search_call","id":"ws_1","action":{"query":"booking"}}]}`,
	}))
}

func TestWhatIsReadFromAnImageIsNotInvented(t *testing.T) {
	expectStory(t, `
		user: [image: https://example.com/t.png]
		assistant: Your booking reference is BK-20931.`, agentSpan(nil), step(1, "llm", attrs{
		"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.tools.0.tool.json_schema": `{"name":"get_weather"}`,
		"llm.input_messages.0.message.contents.0.message_content.type":            "image",
		"llm.input_messages.0.message.contents.0.message_content.image.image.url": "https://example.com/t.png",
		"llm.output_messages.0.message.content":                                   answer,
	}))
}

func TestRetrievedDocumentsAreShownAndAreSources(t *testing.T) {
	const found = `[{"page_content":"Ann has BK-20931.","metadata":{"source":"a.md"}}]`
	for name, retrieval := range map[string]span{
		"conventions": step(1, "retrieval store", attrs{
			"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.query.text": "Ann", "gen_ai.retrieval.documents": found,
		}),
		"OpenInference": step(1, "store", attrs{
			"openinference.span.kind": "RETRIEVER", "input.value": "Ann",
			"retrieval.documents.0.document.content":  "Ann has BK-20931.",
			"retrieval.documents.0.document.metadata": `{"source":"a.md"}`,
		}),
		"langfuse-sdk": step(1, "store", attrs{
			"langfuse.observation.type": "retriever", "langfuse.observation.input": `{"args":["Ann"],"kwargs":{}}`,
			"langfuse.observation.output": found,
		}),
		"langsmith": step(1, "store", attrs{
			"langsmith.span.kind": "retriever", "gen_ai.prompt": `{"query":"Ann"}`,
			"gen_ai.completion": `{"documents":` + found + `}`,
		}),
		"opentelemetry.instrumentation.langchain": step(1, "vector_db_retrieve store", attrs{
			"gen_ai.operation.name": "vector_db_retrieve", "traceloop.entity.input": `{"query":"Ann","kwargs":{}}`,
			"traceloop.entity.output": `{"documents":` + found + `,"count":1}`,
		}),
	} {
		t.Run(name, func(t *testing.T) {
			retrieval.Scope = name
			// The store's own span only repeats the retriever's.
			query := span{Name: "chroma.query", ID: 50, Parent: retrieval.ID, Start: 11, End: 12}
			want := `retrieval: store | Ann | [1] a.md Ann has BK-20931.
				user: Which booking is mine?
				assistant: Your booking reference is BK-20931.`
			expectStory(t, want, agentSpan(nil), retrieval, query, chat(2, question, answer))
			expectStory(t, want, span{Name: "POST /ask", ID: 1, End: 1000}, retrieval, query, chat(2, question, answer))
		})
	}
}

func TestARetrievalThatTimesOutHasFailed(t *testing.T) {
	retrieval := step(1, "retrieval store", attrs{"gen_ai.operation.name": "retrieval"})
	for _, message := range []string{"TimeoutError: no answer in 5 s", "CancelledError"} {
		retrieval.Error = message
		for _, outer := range []span{agentSpan(nil), {Name: "POST /ask", ID: 1, End: 1000}} {
			expectStory(t, `
				retrieval: store | `+message+` | error
				user: Which booking is mine?
				assistant: It is the booking for the ferry that leaves in the morning.
				errors: 1
				finding: ignored_failure`, outer, retrieval, chat(2, question, "It is the booking for the ferry that leaves in the morning."))
		}
	}
	retrieval.Error = "TimeoutError"
	ended := agentSpan(nil)
	ended.Error = retrieval.Error
	expectStory(t, `
		run: TimeoutError | error
		retrieval: store | TimeoutError | error
		errors: 2
		finding: ended_on_error`, ended, retrieval)
}

func TestGuardrailsAndEmbeddingsAfterTheAnswerDoNotEndTheRun(t *testing.T) {
	guardrail := func(tripped bool) span {
		return step(3, "guardrail_check pii", attrs{
			"gen_ai.operation.name": "guardrail_check", "gen_ai.guardrail.triggered": tripped,
		})
	}
	embedding := step(2, "embeddings", attrs{
		"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "e", "gen_ai.prompt.0.content": "a memory",
	})
	for tripped, reason := range map[bool]string{false: "with an answer", true: "The guardrail pii stopped the run."} {
		spans := []span{agentSpan(nil), chat(1, question, "The first."), embedding, guardrail(tripped)}
		expectStory(t, `
			user: Which booking is mine?
			assistant: The first.
			assistant: a memory
			guardrail: pii`+map[bool]string{true: " | denied"}[tripped], spans...)
		got := analysis.Examine(converse(t, spans...)).Settle().Reconstruction.Outcome.Reason
		if !strings.Contains(got, reason) {
			t.Errorf("the outcome is %q, want %q", got, reason)
		}
	}
}

func TestTextIsSaidToBeMissingOnlyWhenItIs(t *testing.T) {
	for reason, more := range map[string]attrs{
		"Its text is not in the telemetry.":     {"gen_ai.response.id": "chatcmpl-123456"},
		"may be in the attribute acme.response": {"acme.response": "The ferry leaves at 09:40."},
		"Its text was left out":                 {"output.value": "__REDACTED__"},
	} {
		call := chat(1, "", "")
		maps.Copy(call.Attrs, more)
		got := analysis.Examine(converse(t, agentSpan(nil), call)).Settle().Reconstruction.Outcome.Reason
		if !strings.Contains(got, reason) {
			t.Errorf("the outcome is %q, want %q", got, reason)
		}
	}
}

func TestAnotherAgentsWordsAreNotTheUsers(t *testing.T) {
	critic := agentSpan(attrs{"gen_ai.agent.name": "critic"})
	critic.ID, critic.Start, critic.End = 2, 1001, 2000
	second := chat(101, `[{"role":"user","content":"Write a line."},{"role":"user","content":"Rain falls."}]`, "Good.")
	second.Parent = critic.ID
	expectStory(t, `
		user: Write a line.
		assistant: Rain falls.
		assistant: Good.`, agentSpan(nil), chat(1, "Write a line.", "Rain falls."), critic, second)
}

func TestReActIsReadAsThoughtsCallsAndAnswers(t *testing.T) {
	const action = `Thought: I will look.\nAction: get_weather\nAction Input: {}`
	expectStory(t, `
		user: Rain?
		assistant: (I will look.)
		tool_call: get_weather | {} | Dry
		assistant: No. | (I know.)`, agentSpan(nil),
		chat(1, "Rain?", `"`+action+`"`),
		chat(2, `[{"role":"user","content":"Rain?"},{"role":"assistant","content":"`+action+`"},
			{"role":"user","content":"Observation: Dry"}]`, "Thought: I know.\nAnswer: No."))
}

func TestSmolagentsCodeIsNotSaid(t *testing.T) {
	call := func(n int, reply string, history ...string) span {
		s := step(n, "generate", attrs{
			"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.output_messages.0.message.content": reply,
		})
		prompt := append([]string{"system", "Solve any task using code blobs.", "user", "New task:\nRain?"}, history...)
		for i := 0; i < len(prompt); i += 2 {
			s.Attrs[fmt.Sprintf("llm.input_messages.%d.message.role", i/2)] = prompt[i]
			s.Attrs[fmt.Sprintf("llm.input_messages.%d.message.content", i/2)] = prompt[i+1]
		}
		s.Scope = "openinference.instrumentation.smolagents"
		return s
	}
	const code = "Thought: I will look.\n<code>\nprint(weather())\n</code>"
	expectStory(t, `
		user: Rain?
		assistant: (Thought: I will look.)
		tool_call: python_interpreter | print(weather()) | Dry
		assistant: No. | (Done.)`, agentSpan(nil), call(1, code),
		call(2, "Done.\n<code>\nfinal_answer(\"No.\")\n</code>", "assistant", code,
			"tool-call", "Calling tools:\n[{'id': 'call_1', 'type': 'function', 'function': {'name': 'python_interpreter'}}]",
			"tool-response", "Observation:\nDry"))
}

func TestStrandsToolsInTheLatestConventions(t *testing.T) {
	tool := step(1, "execute_tool times", attrs{"gen_ai.operation.name": "execute_tool"})
	tool.Noted = []span{
		{Name: "gen_ai.client.inference.operation.details", Attrs: attrs{
			"gen_ai.input.messages": `[{"role":"tool","parts":[{"type":"tool_call","name":"times","id":"c","arguments":{"a":1}}]}]`,
		}},
		{Name: "gen_ai.client.inference.operation.details", Attrs: attrs{
			"gen_ai.output.messages": `[{"role":"tool","parts":[{"type":"tool_call_response","id":"c","response":[{"text":"09:40"}]}]}]`,
		}},
	}
	expectStory(t, `tool_call: times | {"a":1} | 09:40`, agentSpan(nil), tool)
}

func TestASearchOnOfferMayHaveBeenMade(t *testing.T) {
	call := chat(1, question, answer)
	call.Attrs["gen_ai.tool.definitions"] = `[{"type":"web_search_20250305","name":"web_search"}]`
	expectStory(t, `
		user: Which booking is mine?
		assistant: Your booking reference is BK-20931.`, agentSpan(nil), call)
}

func TestAPromptLoggedAsGeminisMessages(t *testing.T) {
	call := chat(1, "", "")
	logged := func(n int, name, parts string) span {
		body := `{"content":` + parts + `}`
		return span{Log: true, Name: name, Parent: call.ID, Start: call.Start + n, Body: body}
	}
	expectStory(t, `
		user: Rain?
		tool_call: north | {} | Dry
		tool_call: south | {} | Wet
		assistant: In the south.`, agentSpan(nil), call,
		logged(0, "gen_ai.user.message", `{"role":"user","parts":[{"text":"Rain?"}]}`),
		logged(1, "gen_ai.user.message", `{"role":"model","parts":[{"function_call":{"name":"north","args":{}}},
			{"function_call":{"name":"south","args":{}}}]}`),
		logged(2, "gen_ai.user.message", `{"role":"user","parts":[{"function_response":{"response":"Dry"}},
			{"function_response":{"response":"Wet"}}]}`),
		logged(3, "gen_ai.choice", `{"role":"model","parts":[{"text":"In the south."}]}`))
}

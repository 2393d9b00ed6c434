package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

var (
	adk       = From{Service: "desk", Scope: "gcp.vertex.agent"}
	langGraph = From{Service: "desk", Scope: "openinference.instrumentation.langchain"}
	claude    = From{Service: "claude-code", Scope: "com.anthropic.claude_code.events"}
	web       = From{Service: "desk", Scope: "http"}
)

// story tells each session as id: steps, where a run is name(its steps), m a model call, and >x a delegation to x.
func story(t *testing.T, requests ...otlp.Request) (sessions []string) {
	var tell func([]*cli.OutlineStep) string
	tell = func(steps []*cli.OutlineStep) string {
		var told []string
		for _, s := range steps {
			word := map[string]string{"run": s.Name + "(" + tell(s.Steps) + ")", "model": "m", "tool": s.Name, "delegation": ">" + s.Name, "reply": "<" + s.Name, "message": "@" + s.Name}[s.Kind]
			if s.Failed {
				word += "!"
			}
			if s.Guessed && s.Kind == "run" {
				word += "?"
			}
			told = append(told, word)
		}
		return strings.Join(told, " ")
	}
	for _, s := range parsertest.Outline(t, requests...).Sessions {
		sessions = append(sessions, s.ID+": "+tell(s.Runs))
	}
	return sessions
}

func agent(id, parent int, name string, from, to int, attrs ...any) *trace.Span {
	return Span(1, id, parent, "invoke_agent "+name, from, to, attrs...)
}

func llm(id, parent, from, to, tokens int) *trace.Span {
	return Span(1, id, parent, "call_llm", from, to, "gen_ai.usage.input_tokens", tokens, "gen_ai.usage.output_tokens", tokens)
}

// step is a LangGraph span in a namespace.
func step(id, parent int, kind, name, namespace string, at int, attrs ...any) *trace.Span {
	node, _, _ := strings.Cut(namespace[strings.LastIndex(namespace, "|")+1:], ":")
	metadata := fmt.Sprintf(`{"thread_id":"s","langgraph_node":%q,"langgraph_checkpoint_ns":%q}`, node, namespace)
	return Span(1, id, parent, name, at, at+5, append([]any{"openinference.span.kind", kind, "metadata", metadata}, attrs...)...)
}

func code(at int, name, turn string, attrs ...any) *logs.LogRecord {
	return Log(at, "claude_code."+name, append([]any{"event.name", name, "session.id", "s", "prompt.id", turn}, attrs...)...)
}

func TestStories(t *testing.T) {
	const session = "gen_ai.conversation.id"
	placeholder := TraceID(1).String()
	for name, c := range map[string]struct {
		requests []otlp.Request
		want     []string
	}{
		"the session id on one child takes the whole trace": {
			[]otlp.Request{adk.Spans(agent(1, 0, "a", 0, 90), agent(2, 1, "b", 10, 80, session, "s"))},
			[]string{"s: a(>b b())"},
		},
		"the outermost session id wins, also on an application's span": {
			[]otlp.Request{web.Spans(Span(1, 9, 0, "POST /chat", 5, 99, "session.id", "outer")), adk.Spans(agent(1, 9, "a", 0, 90, session, "inner"))},
			[]string{"outer: a()"},
		},
		"a worker's span around several conversations is of none": {
			[]otlp.Request{
				web.Spans(Span(1, 9, 0, "work", 0, 99, "session.id", "batch")),
				adk.Spans(agent(1, 9, "a", 1, 9, session, "s"), agent(2, 9, "a", 10, 19), agent(3, 2, "b", 11, 18, session, "t")),
			},
			[]string{"s: a()", "t: a(>b b())"},
		},
		"bare calls keep their sessions under a span that never comes": {
			[]otlp.Request{adk.Spans(
				Span(1, 1, 9, "call_llm", 0, 9, session, "s"), Span(1, 2, 9, "call_llm", 10, 19, session, "t"),
				Span(1, 3, 9, "call_llm", 20, 29, session, "s"), llm(4, 9, 30, 39, 5))},
			[]string{"s: desk(m m)?", "t: desk(m)?", placeholder + ": desk(m)?"},
		},
		"a span around one of several conversations names it": {
			[]otlp.Request{
				web.Spans(Span(1, 7, 9, "job", 0, 9, "session.id", "s"), Span(1, 8, 9, "job", 10, 19, "session.id", "t")),
				adk.Spans(agent(1, 7, "a", 1, 8, session, "default"), agent(2, 8, "a", 11, 18, session, "default")),
			},
			[]string{"s: a()", "t: a()"},
		},
		"a session named within a run is part of that run's": {
			[]otlp.Request{adk.Spans(agent(1, 0, "a", 0, 90, session, "s"), agent(2, 1, "b", 10, 20, session, "t"), agent(3, 1, "c", 30, 40, session, "u"))},
			[]string{"s: a(>b b() >c c())"},
		},
		"a trace with no agent, model or tool is no session": {
			[]otlp.Request{web.Spans(Span(1, 1, 0, "GET /", 0, 9, "session.id", "s"), Span(2, 1, 0, "SELECT", 0, 9))},
			nil,
		},
		"a call with no agent is its service's, in a session of its own": {
			[]otlp.Request{adk.Spans(llm(2, 1, 0, 9, 5))},
			[]string{placeholder + ": desk(m)?"},
		},
		"ordinary spans between agents and calls are seen through": {
			[]otlp.Request{web.Spans(Span(1, 2, 1, "GET", 5, 50)), adk.Spans(agent(1, 0, "a", 0, 90, session, "s"), llm(3, 2, 10, 20, 5), agent(4, 2, "b", 30, 40))},
			[]string{"s: a(m >b b())"},
		},
		"a cycle of parents is cut at its first span": {
			[]otlp.Request{adk.Spans(agent(1, 2, "a", 0, 90, session, "s"), agent(2, 1, "b", 10, 80), agent(3, 3, "c", 95, 99))},
			[]string{"s: a(>b b()) c()"},
		},
		"of two spans with one id the later end wins": {
			[]otlp.Request{adk.Spans(agent(1, 0, "finished", 0, 90, session, "s")), adk.Spans(agent(1, 0, "begun", 0, 1, session, "s"))},
			[]string{"s: finished()"},
		},
		"usage repeated on a parent counts once, and a parent with its own counts too": {
			[]otlp.Request{adk.Spans(agent(1, 0, "a", 0, 200, session, "s"),
				llm(2, 1, 10, 40, 12), llm(3, 2, 11, 20, 5), llm(4, 2, 21, 30, 7),
				llm(5, 1, 50, 70, 9), llm(6, 5, 51, 69, 9),
				llm(7, 1, 80, 99, 3), llm(8, 7, 81, 90, 40))},
			[]string{"s: a(m m m m m)"},
		},
		"an agent called in a tool takes its graph's name": {
			[]otlp.Request{langGraph.Spans(step(1, 0, "CHAIN", "boss", "", 0), step(2, 1, "CHAIN", "tools", "tools:1", 10), step(3, 2, "TOOL", "ask", "tools:1", 20),
				step(4, 3, "CHAIN", "helper", "tools:1", 30), step(5, 4, "CHAIN", "model", "tools:1|model:2", 40), step(6, 5, "LLM", "Chat", "tools:1|model:2", 50))},
			[]string{"s: boss(ask >helper helper(m))"},
		},
		"parallel branches are siblings": {
			[]otlp.Request{langGraph.Spans(step(1, 0, "CHAIN", "LangGraph", "", 0),
				step(2, 1, "CHAIN", "左", "左:1", 10), step(3, 2, "LLM", "Chat", "左:1|model:3", 20),
				step(4, 1, "CHAIN", "左", "左:2", 11), step(5, 4, "LLM", "Chat", "左:2|model:4", 21))},
			[]string{"s: 左(m) 左(m)"},
		},
		"a tool that only sounds like a handoff is a tool": {
			[]otlp.Request{langGraph.Spans(step(1, 0, "TOOL", "transfer_to_savings", "bank:1|tools:2", 0, "output.value", "done"))},
			[]string{"s: bank(transfer_to_savings)"},
		},
		"a Command hands off under any tool name, once its target runs": {
			[]otlp.Request{langGraph.Spans(
				step(1, 9, "TOOL", "assign", "boss:1|tools:2", 0, "output.value", `{"output":{"lg_name":"Command","goto":["writer"]}}`),
				step(2, 9, "LLM", "Chat", "writer:3|model:4", 20),
				step(3, 9, "TOOL", "finish", "writer:3|tools:5", 30, "output.value", `{"output":{"lg_name":"Command","goto":["cleanup"]}}`))},
			[]string{"s: boss(>writer writer(m finish))"},
		},
		"a subagent whose first event comes in the next turn is delegated to once": {
			[]otlp.Request{claude.Logs(code(0, "user_prompt", "p1"),
				code(20, "tool_result", "p1", "tool_name", "Agent", "tool_use_id", "t", "tool_input", `{"subagent_type":"Plan","name":"p"}`),
				code(30, "user_prompt", "p2"), code(90, "api_request", "p2", "agent_id", "x", "agent.name", "Plan", "request_id", "r", "duration_ms", 65),
				code(100, "user_prompt", "p3"), code(110, "tool_result", "p3", "tool_name", "SendMessage", "tool_use_id", "u", "tool_input", `{"to":"p"}`))},
			[]string{"s: main(Agent >Plan Plan(m)) main() main(SendMessage @Plan)"},
		},
		"Claude Code 2.0 has no ids, and every value is a string": {
			[]otlp.Request{claude.Logs(code(0, "user_prompt", ""),
				code(20, "api_request", "", "input_tokens", "7", "duration_ms", "5"), code(40, "api_request", "", "input_tokens", "7", "duration_ms", "5"),
				code(45, "tool_decision", "", "tool_name", "Bash", "decision", "accept"), code(50, "tool_result", "", "tool_name", "Bash", "success", "false"),
				code(60, "tool_result", "", "tool_name", "Task", "success", "true"),
				code(100, "user_prompt", ""), code(120, "api_request", "", "input_tokens", "7"))},
			[]string{"s: main(m m Bash! Task) main(m)"},
		},
		"a provider that repeats a request id made two calls": {
			[]otlp.Request{claude.Logs(code(20, "api_request", "p", "request_id", "r"), code(40, "api_request", "p", "request_id", "r"))},
			[]string{"s: main(m m)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, story(t, c.requests...)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADeepChainResolves(t *testing.T) {
	const depth = 50_000
	spans := make([]*trace.Span, depth)
	for i := range spans {
		spans[i] = agent(i+1, i, fmt.Sprint("a", i%2), i, 2*depth-i)
	}
	if got := parsertest.Outline(t, adk.Spans(spans...)).Sessions[0].Delegations; got[0].Count+got[1].Count != depth-1 {
		t.Errorf("the delegations are %v", got)
	}
}

package mcp_test

import (
	"fmt"
	"testing"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestReadingRuns(t *testing.T) {
	server := stack.Shared(t).Client(t)
	a := connect(t, t.TempDir(), flagsOf(server)...)
	a.call("list_sessions", nil).has("No session")
	server.Send(parsertest.Named(t, "langgraph/supervisor-openinference").Requests(t)...)
	server.AwaitIdle()

	// Each call takes its ids from an earlier reply, as a model would.
	session := a.call("list_sessions", args{"tool": "issue_refund", "has_errors": true}).has("billing_agent").find(`session_id=(\S+)`)
	a.call("get_session", args{"session_id": session}).has("tool=issue_refund agent=billing_agent calls=2 failures=1", "from=supervisor to=billing_agent")
	talk, _ := a.all("get_conversation", args{"session_id": session})
	const failure = `tool=issue_refund status=error `
	trace, span := talk.find(failure+`trace_id=(\S+)`), talk.find(failure+`\S+ span_id=(\S+)`)
	a.call("get_trace", args{"trace_id": trace}).has("span_id=" + span + " tool=issue_refund status=error")
	a.call("get_span", args{"trace_id": trace, "span_id": span}).has("error: ", "arguments: ")
	a.call("get_span", args{"trace_id": trace, "span_id": talk.find(`assistant .*trace_id=` + trace + ` span_id=(\S+)`)}).has("input system", "tool on offer")
	a.call("search_runs", args{"query": "refund"}).has("session_id=" + session)
	a.call("search_runs", args{"query": "zeppelin"}).has("No run")
	a.call("get_network", args{"session_id": session}).has("billing_agent -uses-> issue_refund count=2 failures=1")
	a.call("query_graph", args{"query": "MATCH (c:ToolCall {ok: false, tool: $tool}) RETURN c.span_id", "params": args{"tool": "issue_refund"}}).has(span)

	a.refused("query_graph", args{"query": "MATCH (a:Agent) DELETE a"}).has("HTTP 400")
	a.refused("get_session", args{"session_id": ".."}).has("HTTP 404", "session")
	a.refused("get_trace", args{"trace_id": "x"}).has("32 hex digits")
}

func TestAFoldedNetworkSaysSo(t *testing.T) {
	server := stack.Shared(t).Client(t)
	spans := []*trace.Span{eventtest.Span(1, 1, 0, "invoke_agent lead", 0, 1000)}
	for id := 2; id <= 600; id++ {
		spans = append(spans, eventtest.Span(1, id, 1, fmt.Sprint("invoke_agent worker", id), id, id+1))
	}
	server.Send(eventtest.From{Service: "crowd", Scope: "gcp.vertex.agent"}.Spans(spans...))
	server.AwaitIdle()
	connect(t, t.TempDir(), flagsOf(server)...).call("get_network", nil).has("The 100 least busy agents are folded")
}

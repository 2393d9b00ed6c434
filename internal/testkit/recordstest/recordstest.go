// Package recordstest makes small runs to analyse, with a finding or without.
package recordstest

import (
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/proto/pb"
)

var app = eventtest.From{Service: "shop", Scope: "shop", Resource: []any{"service.version", "1.0"}}

const rootSpan, agentSpan = 1, 2

// Request is one trace of the agent "clerk", whose tool fails so many times in the same way. Three times make a
// finding.
// The session may be empty. Its root span is left to Parent.
func Request(session string, trace, failures int) otlp.Request {
	at := trace * 1000
	agent := []any{"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "clerk"}
	if session != "" {
		agent = append(agent, "gen_ai.conversation.id", session)
	}
	spans := []*tracepb.Span{
		eventtest.Span(trace, agentSpan, rootSpan, "invoke_agent", at, at+900, agent...),
		eventtest.Span(trace, 3, agentSpan, "chat", at+800, at+890, "gen_ai.operation.name", "chat", "gen_ai.request.model",
			"small", "gen_ai.usage.input_tokens", 70,
			"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"When do you open?"}]}]`,
			"gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"text","content":"We open in the morning."}]}]`),
	}
	for i := range failures {
		spans = append(spans, eventtest.Failed(eventtest.Span(trace, 4+i, agentSpan, "execute_tool", at+1+i*10, at+9+i*10,
			"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "get_hours", "gen_ai.tool.call.arguments",
			`{"day":"today"}`), "no such day"))
	}
	return app.Spans(spans...)
}

// Run is Request as the store takes it.
func Run(workspace, session string, trace, failures int) []*pb.Bundle {
	return Pack(workspace, Request(session, trace, failures))
}

// Parent is the root span of a Run, which names a session.
func Parent(workspace, session string, trace int) []*pb.Bundle {
	return Pack(workspace, app.Spans(eventtest.Span(trace, rootSpan, 0, "invoke_agent", trace*1000-1, trace*1000+901,
		"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "front", "gen_ai.conversation.id", session)))
}

// Pack gives a request of spans as the store takes it.
func Pack(workspace string, request otlp.Request) (bundles []*pb.Bundle) {
	var b bundle.Builder
	for e := range event.InRequest(event.Kind(request.Signal), "otlp_spans", request.Body) {
		b.Add(workspace, time.Now().UnixNano(), e)
	}
	b.Flush(func(packed *pb.Bundle) { bundles = append(bundles, packed.CloneVT()) })
	return bundles
}

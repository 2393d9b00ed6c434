// Package openaiagents reads the OpenAI Agents SDK as OpenInference and OpenTelemetry's own instrumentation trace it.
package openaiagents

import (
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	openInferenceScope = "openinference.instrumentation.openai_agents"
	javaScriptScope    = "@arizeai/openinference-instrumentation-openai-agents"
	openTelemetryScope = "opentelemetry.instrumentation.openai_agents"

	// anyAgent is the name that OpenTelemetry's instrumentation gives every span but an agent's own.
	anyAgent = "OpenAI Agent"
	// unnamedWorkflow is the SDK's default.
	unnamedWorkflow = "Agent workflow"

	notOurs = parse.Declined("the scope is not that of an OpenAI Agents instrumentation")
)

// Parser corrects what the generic parser reads.
type Parser struct{ genai.Parser }

func (Parser) Name() string { return "openai-agents" }

func (p Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != openInferenceScope && e.Scope != javaScriptScope && e.Scope != openTelemetryScope {
		return notOurs
	}
	if err := p.Parser.Parse(e, out); err != nil {
		return err
	}
	switch {
	case out.Tool != nil && e.Name == "mcp_tools" && e.Attrs.Get("tool.name") == nil: // it only lists them
		out.Tool, out.Noise = nil, true
	case out.Tool != nil && isHandoff(e):
		out.Tool, out.Message = nil,
			genai.Handoff(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(e.Name, "handoff"), " to ")))
	case out.Run.GetAgent() == anyAgent:
		out.Run = nil
	case out.Run.GetTentative() && isWorkflow(e):
		out.Run, out.Label = nil, ""
		if e.Name != unnamedWorkflow {
			out.Composition = e.Name
		}
	case out.Run == nil && out.Model == nil && out.Tool == nil && out.Message == nil:
		out.Noise = e.Name == "turn" || e.Name == "unknown"
	}
	// The SDK puts the error of an input guardrail, which ends the run, on the turn alone.
	if out.Noise && strings.HasPrefix(e.Status, tripwire) {
		out.Run = &pb.Run{Ends: true}
	}
	return nil
}

// isHandoff finds OpenInference's "handoff to <agent>", which has the kind of a tool but not the name of one.
func isHandoff(e *event.Event) bool {
	return strings.HasPrefix(e.Name, "handoff") && e.Attrs.String("tool.name") != e.Name
}

// isWorkflow tells the span around all agents from an agent's, which earlier versions name only as a graph node.
func isWorkflow(e *event.Event) bool { return e.Attrs.Get("graph.node.id") == nil }

// Package genai reads the OpenTelemetry GenAI conventions, old and new, and OpenInference.
//
// It is the last parser of the chain. A runtime that mostly follows either convention can call it
// and correct what it gets wrong.
package genai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	notASpanOfOurs = parse.Declined("no attribute names a GenAI operation, tool, agent or conversation, or an " +
		"OpenInference span kind, and no model has tokens or messages")
	notALogOfOurs = parse.Declined("the event name does not start with gen_ai.")
)

// Parser goes by attributes, whatever the scope.
type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return "genai" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Kind != event.Span {
		return parseLog(e, out)
	}
	s := readSpan(e.Attrs)
	kind := s.kind(e)
	if e.Name == evaluationEvent {
		kind = evaluatorSpan
	}
	if kind == foreign || kind == otherSpan {
		out.Operation = Operation(e, cmp.Or(s.operation, s.spanKind))
	}
	if kind == foreign && out.Operation == nil {
		return notASpanOfOurs
	}
	s.fillContext(e, out.Context)
	out.Failed = out.Failed || s.failed
	switch kind {
	case agentSpan:
		parseAgent(e, &s, out)
	case workflowSpan:
		out.Composition = cmp.Or(s.workflow, subject(e, &s))
	case modelSpan:
		out.Run, out.Model = within(s.agent), ModelCall(e)
		out.Model.Tentative, out.Model.HandsTo = s.statedKind() == foreign, spanlessHandoff(e)
		if s.ofLiteLLM || isLiteLLMRaw(e) {
			parseLiteLLM(e, out)
		}
	case toolSpan:
		parseTool(e, &s, out)
	case evaluatorSpan:
		out.Evaluation = true
	case handoffSpan:
		out.Message = Handoff(e.Attrs.String("gen_ai.handoff.to_agent"))
	}
	correctPydantic(e, out)
	return nil
}

func (s *span) fillContext(e *event.Event, to *pb.Context) {
	to.Session, to.User = cmp.Or(to.Session, s.conversation), cmp.Or(to.User, s.user)
	if hasLibraryVersion(e) {
		parse.DisownBuild(e, to)
	}
}

func parseAgent(e *event.Event, s *span, out *pb.Facts) {
	out.Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: s.agent}
	if usage := ModelCall(e); usage.Tokens != nil || usage.CostUsd != nil {
		out.Run.Usage = usage
	}
	switch name := subject(e, s); {
	case isPydanticRun(e):
		out.Run.Agent = cmp.Or(s.agent, e.Attrs.String("agent_name"))
	case isAutogenManager(e):
		out.Run.Agent, out.Run.Tentative = e.Attrs.String("recipient_agent_class"), true
	case s.statedKind() == foreign: // it may only be stamped with the name of the agent that it works for
		out.Run.Tentative = true
	case s.agent != "" || slices.Contains(anonymousAgents, name):
	case name == s.model && s.operation != "": // some name an unnamed agent's span after its model
	case s.operation != "" && name != e.Name:
		out.Run.Agent = name
	case withoutMethod(name) != name && withoutMethod(name) == e.Attrs.String("graph.node.id"):
		out.Run.Agent = withoutMethod(name)
	default: // instrumentations also give this kind to the workflow around the agents
		out.Run.Tentative, out.Label = true, withoutMethod(name)
	}
}

func withoutMethod(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && slices.Contains(methodSuffixes, name[dot:]) {
		return name[:dot]
	}
	return name
}

// subject is a span's name without its operation: "search" for "execute_tool search".
func subject(e *event.Event, s *span) string {
	if operation, rest, _ := strings.Cut(e.Name, " "); operation == s.operation {
		return rest
	}
	return e.Name
}

func within(agent string) *pb.Run {
	if agent == "" {
		return nil
	}
	return &pb.Run{Agent: agent}
}

// Handoff is a delegation to the agent named, or to whichever runs next if the name is empty.
func Handoff(to string) *pb.Message {
	if to == "" {
		return &pb.Message{Kind: pb.Message_DELEGATION}
	}
	return &pb.Message{Kind: pb.Message_DELEGATION, To: []string{to}}
}

const (
	// detailsEvent reports a whole model call, in place of a span's content or of the span itself.
	detailsEvent = "gen_ai.client.inference.operation.details"
	// choiceEvent is a model's reply in the older conventions, which have one event per message.
	choiceEvent = "gen_ai.choice"
	// evaluationEvent is a verdict on a reply. Some send it as a span of that name.
	evaluationEvent = "gen_ai.evaluation.result"
)

func eventName(e *event.Event) string { return cmp.Or(e.Name, e.Attrs.String("event.name")) }

func parseLog(e *event.Event, out *pb.Facts) error {
	name := eventName(e)
	if !strings.HasPrefix(name, "gen_ai.") {
		return notALogOfOurs
	}
	s := readSpan(e.Attrs)
	s.fillContext(e, out.Context)
	switch name {
	case detailsEvent:
		out.Model, out.Failed = ModelCall(e), s.failed
	case evaluationEvent:
		out.Evaluation = true
	case choiceEvent:
		out.Model = &pb.ModelCall{Aside: true}
	}
	return nil
}

package genai

import (
	"cmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// span holds the attributes that say what a span is.
type span struct {
	// operation is the GenAI conventions' word, and spanKind that of OpenInference or OpenLLMetry.
	operation, spanKind                    string
	agent, workflow, model, tool, callID   string
	conversation, errorType, requestedType string
	// scores says that it carries an evaluation's result, which a run's or a call's own span may do too.
	scores, isEvaluator bool
}

// readSpan passes over the attributes once. A later name for a field never replaces an earlier, better one.
func readSpan(attrs event.Attrs) (s span) {
	var entity string
	for _, a := range attrs {
		switch a.Key {
		case "gen_ai.operation.name":
			s.operation = a.Value.String()
		case "openinference.span.kind", "traceloop.span.kind":
			s.spanKind = a.Value.String()
		case "llm.request.type":
			s.requestedType = a.Value.String()
		case "gen_ai.agent.name", "agent.name":
			s.agent = a.Value.String()
		case "gen_ai.workflow.name":
			s.workflow = a.Value.String()
		case "gen_ai.request.model":
			s.model = a.Value.String()
		case "gen_ai.response.model":
			s.model = cmp.Or(s.model, a.Value.String())
		case "gen_ai.tool.name":
			s.tool = a.Value.String()
		case "gen_ai.tool.call.id":
			s.callID = a.Value.String()
		case "tool.name", "traceloop.entity.name":
			entity = a.Value.String()
		case "gen_ai.conversation.id", "traceloop.association.properties.session_id":
			s.conversation = cmp.Or(s.conversation, a.Value.String())
		case "pydantic_ai.root_conversation_id": // an agent within a tool has a conversation of its own
			s.conversation = a.Value.String()
		case "gen_ai.evaluation.name":
			s.scores = true
		case "langfuse.observation.type":
			s.isEvaluator = a.Value.String() == "evaluator"
		case "error.type":
			s.errorType = a.Value.String()
		}
	}
	switch s.spanKind {
	case "TOOL", "tool":
		s.tool = cmp.Or(s.tool, entity)
	case "agent":
		s.agent = cmp.Or(s.agent, entity)
	case "workflow":
		s.workflow = cmp.Or(s.workflow, entity)
	}
	return s
}

type spanKind int

const (
	foreign spanKind = iota
	// otherSpan follows a convention, but is no step: a chain, a retrieval, the creation of an agent.
	otherSpan
	agentSpan
	workflowSpan
	modelSpan
	toolSpan
	handoffSpan
	evaluatorSpan
)

func (s span) kind() spanKind {
	for _, word := range [...]string{s.operation, s.spanKind, s.requestedType} {
		switch word {
		case "invoke_agent", "AGENT", "agent":
			return agentSpan
		case "invoke_workflow", "workflow":
			return workflowSpan
		case "chat", "text_completion", "completion", "generate_content", "embeddings", "embedding", "LLM", "EMBEDDING":
			return modelSpan
		case "execute_tool", "TOOL", "tool":
			return toolSpan
		case "agent_handoff":
			return handoffSpan
		case "EVALUATOR", "evaluator", "evaluate", "evaluation":
			return evaluatorSpan
		}
	}
	// Before the conventions named operations, the other attributes told.
	switch {
	case s.isEvaluator || (s.scores && s.tool == "" && s.model == ""):
		return evaluatorSpan
	case s.operation != "" || s.spanKind != "":
		return otherSpan
	case s.tool != "":
		return toolSpan
	case s.model != "":
		return modelSpan
	case s.conversation != "":
		return otherSpan
	}
	return foreign
}

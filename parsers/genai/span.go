package genai

import (
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// span holds the attributes that say what a span is.
type span struct {
	// operation is the GenAI conventions' word, and spanKind that of OpenInference or OpenLLMetry.
	operation, spanKind, requestedType   string
	agent, workflow, model, tool, callID string
	conversation, user, mcpMethod        string
	failed, ofLiteLLM                    bool
	// scores says that it carries an evaluation's result, which a run's or a call's own span may do too.
	scores, isEvaluator bool
}

// readSpan passes over the attributes once. A later name for a field never replaces an earlier, better one.
func readSpan(attrs event.Attrs) (s span) {
	var tool, entity, thread string
	for _, a := range attrs {
		switch a.Key {
		case "gen_ai.operation.name":
			s.operation = a.Value.String()
		case "openinference.span.kind", "traceloop.span.kind":
			s.spanKind = a.Value.String()
		case "llm.request.type":
			s.requestedType = a.Value.String()
		case "gen_ai.agent.name", "agent.name":
			s.agent = strings.TrimSpace(a.Value.String())
		case "gen_ai.workflow.name":
			s.workflow = a.Value.String()
		case "gen_ai.request.model":
			s.model = a.Value.String()
		case "gen_ai.response.model", "llm.model_name":
			s.model = cmp.Or(s.model, a.Value.String())
		case "gen_ai.tool.name":
			s.tool = a.Value.String()
		case "gen_ai.tool.call.id":
			s.callID = a.Value.String()
		case "tool.name":
			tool = a.Value.String()
		case "traceloop.entity.name":
			entity = a.Value.String()
		case "litellm.call_id":
			s.ofLiteLLM = true
		case "mcp.method.name":
			s.mcpMethod = a.Value.String()
		case "pydantic_ai.root_conversation_id": // an agent within a tool has a conversation of its own
			s.conversation = a.Value.String()
		case "gen_ai.conversation.id", "gen_ai.session.id", "traceloop.association.properties.session_id":
			s.conversation = cmp.Or(s.conversation, a.Value.String())
		case "traceloop.association.properties.thread_id", "traceloop.association.properties.chat_id",
			"traceloop.association.properties.conversation_id":
			thread = cmp.Or(thread, a.Value.String())
		case "gen_ai.user.id", "traceloop.association.properties.user_id":
			s.user = a.Value.String()
		case "traceloop.association.properties.customer_id":
			s.user = cmp.Or(s.user, a.Value.String())
		case "gen_ai.evaluation.name":
			s.scores = true
		case "langfuse.observation.type":
			s.isEvaluator = a.Value.String() == "evaluator"
		case "error.type":
			s.failed = s.failed || a.Value.String() != ""
		case "gen_ai.tool.status": // Strands
			s.failed = s.failed || a.Value.String() == "error"
		}
	}
	s.conversation = cmp.Or(s.conversation, thread)
	switch s.spanKind {
	case "TOOL", "tool":
		s.tool = cmp.Or(s.tool, tool, entity)
	case "task":
		if tool != "" { // the step of a LlamaIndex workflow that calls it
			s.spanKind, s.tool = "tool", tool
		}
	case "agent":
		s.agent = cmp.Or(s.agent, entity)
	case "workflow":
		s.workflow = cmp.Or(s.workflow, withoutMethod(entity))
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

// statedKind is what the span says that it is, or foreign if it has no word for that which is known here.
func (s *span) statedKind() spanKind {
	if s.spanKind == "task" && s.operation == "invoke_agent" && s.agent == "" {
		return otherSpan // OpenLLMetry's span around an agent's, named by the whole text of its task
	}
	return cmp.Or(kindOf(s.operation), kindOf(s.spanKind), kindOf(s.requestedType))
}

// kind goes by the span's shape where it does not say what it is.
func (s *span) kind(e *event.Event) spanKind {
	if kind := s.statedKind(); kind != foreign {
		return kind
	}
	unnamed := s.operation == "" && s.spanKind == ""
	switch {
	case s.isEvaluator || (s.scores && s.tool == "" && s.model == ""):
		return evaluatorSpan
	case s.mcpMethod == mcpToolCall || unnamed && s.tool != "":
		return toolSpan
	case unnamed && (isPydanticRun(e) || isAutogenManager(e)):
		return agentSpan
	case unnamed && (isPydanticAttempt(e) || isLiteLLMRaw(e)):
		return modelSpan
	case s.model != "" && hasUsage(e) || unnamed && s.model != "" && showsModelCall(e):
		return modelSpan
	case unnamed && s.agent != "" && e.Attrs.Get("gen_ai.agent.name") != nil:
		return agentSpan
	case !unnamed || s.conversation != "":
		return otherSpan
	}
	return foreign
}

func hasUsage(e *event.Event) bool { return Usage(e.Attrs).Tokens() != nil }

// showsModelCall looks for more than the model's name, which a proxy may put on each span of a request.
func showsModelCall(e *event.Event) bool {
	for _, a := range e.Attrs {
		for _, prefix := range [...]string{
			"gen_ai.prompt", "gen_ai.completion", "gen_ai.input.messages", "gen_ai.output.messages",
			"gen_ai.response.id", "gen_ai.response.finish_reasons", "llm.input_messages", "llm.output_messages",
		} {
			if strings.HasPrefix(a.Key, prefix) {
				return true
			}
		}
	}
	for noted := range e.SpanEvents() {
		if strings.HasPrefix(noted.Name, "gen_ai.") {
			return true
		}
	}
	// Before the conventions had an attribute for the operation, the name told: "chat gpt-4o" or "openai.chat".
	operation, _, _ := strings.Cut(e.Name, " ")
	for word := range strings.SplitSeq(operation, ".") {
		if kindOf(word) == modelSpan {
			return true
		}
	}
	return false
}

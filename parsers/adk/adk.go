// Package adk reads the spans of Google's Agent Development Kit, in JavaScript and Python, with or without
// OpenInference.
package adk

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	scope              = "gcp.vertex.agent"
	openInferenceScope = "openinference.instrumentation.google_adk"

	requestKey   = "gcp.vertex.agent.llm_request"
	responseKey  = "gcp.vertex.agent.llm_response"
	argumentsKey = "gcp.vertex.agent.tool_call_args"
	resultKey    = "gcp.vertex.agent.tool_response"

	// hidden stands for a payload when content is not captured.
	hidden      = "{}"
	showContent = "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true"
	// showContent2 is the setting under schema 2, which leaves content out by default.
	showContent2 = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"

	// A tool that needs a person's confirmation gives these as errors.
	awaitsConfirmation = "This tool call requires confirmation, please approve or reject."
	rejected           = "This tool call is rejected."

	notOurs = parse.Declined("the scope is neither " + scope + " nor " + openInferenceScope)
)

type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return "adk" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != scope && e.Scope != openInferenceScope {
		return notOurs
	}
	if e.Kind != event.Span { // its log records repeat what the spans say
		out.Noise = true
		return nil
	}
	out.Context.Session = cmp.Or(e.Attrs.String("gen_ai.conversation.id", "gcp.vertex.agent.session_id"),
		out.Context.Session)
	switch operation, subject := splitName(e.Name); operation {
	case "invoke_agent", "agent_run":
		out.Run = &pb.Run{
			Identity: pb.Run_THIS_SPAN, Agent: cmp.Or(e.Attrs.String("gen_ai.agent.name", "agent.name"), subject),
		}
	case "invoke_workflow":
		out.Composition = cmp.Or(e.Attrs.String("adk.workflow.name", "gen_ai.workflow.name"), subject)
	case "call_llm", "generate_content":
		if failedBeforeRequest(e) {
			out.Noise = true
			break
		}
		out.Run = namedAgent(e)
		parseModel(e, subject, out)
	case "execute_tool", "tool_call":
		out.Run = namedAgent(e)
		parseTool(e, subject, out)
	case "send_data", "execute_node":
		out.Noise = true
	}
	return nil
}

// splitName reads both "invoke_agent writer" and "agent_run [writer]".
func splitName(name string) (operation, subject string) {
	operation, subject, _ = strings.Cut(name, " ")
	if len(subject) > 1 && subject[0] == '[' && subject[len(subject)-1] == ']' {
		subject = subject[1 : len(subject)-1]
	}
	return operation, subject
}

func namedAgent(e *event.Event) *pb.Run {
	if name := e.Attrs.String("gen_ai.agent.name"); name != "" {
		return &pb.Run{Agent: name}
	}
	return nil
}

// failedBeforeRequest holds for a call_llm that a callback or the limit on calls ended. Only the versions that give
// error.type name the model of a request that fails.
func failedBeforeRequest(e *event.Event) bool {
	return e.Name == "call_llm" && e.Attrs.Get("error.type") != nil && e.Attrs.Get("gen_ai.request.model") == nil
}

func parseModel(e *event.Event, subject string, out *pb.Facts) {
	response := e.Attrs.String(responseKey)
	if response == hidden {
		out.HiddenBy = showContent
	} else if lacksContent(e) {
		out.HiddenBy = showContent2
	}
	// Only the response tells cached and reasoning tokens apart, and early versions have counts nowhere else.
	var usage parse.Usage
	var toolUse int64
	parse.Field(gjson.Parse(response), "usageMetadata", "usage_metadata").ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "toolUsePromptTokenCount", "tool_use_prompt_token_count":
			toolUse = value.Int()
		default:
			usage.ReadField(key.Str, value)
		}
		return true
	})
	usage.Input += toolUse
	if usage.Input == 0 && usage.Output == 0 {
		usage = genai.Usage(e.Attrs)
	}
	out.Model = usage.Describe(&pb.ModelCall{
		Model:      cmp.Or(e.Attrs.String("gen_ai.request.model", "llm.model_name"), subject),
		AnsweredBy: e.Attrs.String("gen_ai.response.model"),
	})
	// call_llm also holds the callbacks, and an error after the whole reply is theirs.
	if e.Name == "call_llm" && usage.Output > 0 && e.Attrs.Get("gen_ai.response.finish_reasons") != nil {
		out.Failed = false
	}
	out.Failed = out.Failed || (usage.Output == 0 && modelError(response) != "")
}

// lacksContent holds for a model call under schema 2, which names the provider, with its default settings.
func lacksContent(e *event.Event) bool {
	return e.Scope == scope && e.Attrs.Get("gen_ai.provider.name") != nil &&
		e.Attrs.First(requestKey, "gen_ai.input.messages") == nil
}

func modelError(response string) string {
	if !strings.Contains(response, `"error`) {
		return ""
	}
	return parse.Field(gjson.Parse(response), "errorMessage", "error_message", "errorCode", "error_code").String()
}

func parseTool(e *event.Event, subject string, out *pb.Facts) {
	name := cmp.Or(e.Attrs.String("gen_ai.tool.name", "tool.name"), subject)
	if subject == "(merged)" || name == "(merged tools)" { // follows calls made together
		out.Run, out.Noise = nil, true
		return
	}
	reported := toolError(toolResult(e))
	if reported == awaitsConfirmation { // the tool starts over once it has the answer, and that span is the call
		out.Failed, out.Noise = false, true
		return
	}
	// In JavaScript a tool that throws leaves a span with no attributes and no error status.
	out.Failed = out.Failed || len(e.Attrs) == 0 || reported != ""
	switch {
	case e.Attrs.String("gen_ai.tool.type") == "AgentTool":
		out.Message = &pb.Message{Kind: pb.Message_DELEGATION, To: []string{name}, Answered: true}
	case name == "transfer_to_agent" && !out.Failed:
		out.Message = genai.Handoff(parse.Field(gjson.Parse(toolArguments(e)), "agentName", "agent_name").Str)
	default:
		out.Tool = &pb.ToolCall{Name: name, Denied: reported == rejected}
		if e.Attrs.Get("gen_ai.tool.type") == nil { // it may be an AgentTool, which the agent within it will show
			out.Message = &pb.Message{Kind: pb.Message_DELEGATION, To: []string{name}, Answered: true, Tentative: true}
		}
	}
}

// toolError finds the error in a result that follows ADK's convention, or MCP's.
func toolError(result string) string {
	if !strings.Contains(result, "rror") && !strings.Contains(result, "ERROR") {
		return ""
	}
	json := gjson.Parse(result)
	if message := json.Get("error"); message.Type != gjson.Null && message.Type != gjson.False && message.String() != "" {
		return message.String()
	}
	status := strings.ToLower(json.Get("status").Str)
	if status == "error" || parse.Field(json, "isError", "is_error").Type == gjson.True {
		return cmp.Or(parse.Field(json, "error_message", "errorMessage", "message").String(), result)
	}
	return ""
}

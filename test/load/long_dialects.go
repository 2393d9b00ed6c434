package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/chat"
)

// A dialect gives the attributes of a long run's spans, as keys and values in turn.
type dialect interface {
	agent(session, name string) []any
	// reply is the model call that answered the messages added so far.
	reply(model string, m chat.Message, inputTokens, outputTokens int) []any
	tool(call chat.FunctionCall, result chat.Message) []any
	add(m chat.Message)
}

// jsonList is a JSON array that grows.
type jsonList []byte

func (l *jsonList) add(item any) {
	if len(*l) > 0 {
		*l = append(*l, ',')
	}
	*l = append(*l, encode(item)...)
}

func (l jsonList) String() string { return "[" + string(l) + "]" }

func encode(value any) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the types of this file always encode
	return string(bytes.TrimSpace(encoded.Bytes()))
}

// genAI follows the GenAI conventions, in which a prompt is one JSON value.
type genAI struct{ history jsonList }

func (*genAI) agent(session, name string) []any {
	return []any{"gen_ai.operation.name", "invoke_agent", "gen_ai.conversation.id", session, "gen_ai.agent.name", name}
}

func (d *genAI) reply(model string, m chat.Message, inputTokens, outputTokens int) []any {
	return []any{
		"gen_ai.operation.name", "chat", "gen_ai.request.model", model,
		"gen_ai.usage.input_tokens", inputTokens, "gen_ai.usage.output_tokens", outputTokens,
		"gen_ai.input.messages", d.history.String(), "gen_ai.output.messages", "[" + encode(inParts(m)) + "]",
	}
}

func (*genAI) tool(call chat.FunctionCall, result chat.Message) []any {
	return []any{
		"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", call.Name, "gen_ai.tool.call.id", result.ToolCallID,
		"gen_ai.tool.call.arguments", call.Arguments, "gen_ai.tool.call.result", result.Content,
	}
}

func (d *genAI) add(m chat.Message) { d.history.add(inParts(m)) }

func inParts(m chat.Message) any {
	type part struct {
		Type      string `json:"type"`
		Content   string `json:"content,omitempty"`
		ID        string `json:"id,omitempty"`
		Name      string `json:"name,omitempty"`
		Arguments any    `json:"arguments,omitempty"`
		Response  string `json:"response,omitempty"`
	}
	var parts []part
	if m.Role == "tool" {
		parts = append(parts, part{Type: "tool_call_response", ID: m.ToolCallID, Response: m.Content})
	} else if m.Content != "" {
		parts = append(parts, part{Type: "text", Content: m.Content})
	}
	for _, call := range m.ToolCalls {
		var arguments any = call.Function.Arguments
		if raw := json.RawMessage(call.Function.Arguments); json.Valid(raw) {
			arguments = raw
		}
		parts = append(parts, part{Type: "tool_call", ID: call.ID, Name: call.Function.Name, Arguments: arguments})
	}
	return struct {
		Role  string `json:"role"`
		Parts []part `json:"parts"`
	}{m.Role, parts}
}

// openInference states a prompt twice: as the request's body, and with an attribute for each field of each message.
type openInference struct {
	body     jsonList
	flat     []any
	messages int
}

func (*openInference) agent(session, name string) []any {
	return []any{"openinference.span.kind", "AGENT", "session.id", session, "agent.name", name}
}

func (d *openInference) reply(model string, m chat.Message, inputTokens, outputTokens int) []any {
	return slices.Concat([]any{
		"openinference.span.kind", "LLM", "llm.model_name", model,
		"llm.token_count.prompt", inputTokens, "llm.token_count.completion", outputTokens,
		"input.mime_type", "application/json", "input.value", `{"messages":` + d.body.String() + "}",
		"output.mime_type", "application/json", "output.value", `{"choices":[{"message":` + encode(m) + "}]}",
	}, d.flat, flatten("llm.output_messages.0.message.", m))
}

func (*openInference) tool(call chat.FunctionCall, result chat.Message) []any {
	return []any{
		"openinference.span.kind", "TOOL", "tool.name", call.Name, "tool.id", result.ToolCallID,
		"input.value", call.Arguments, "output.value", result.Content,
	}
}

func (d *openInference) add(m chat.Message) {
	d.body.add(m)
	d.flat = append(d.flat, flatten(fmt.Sprintf("llm.input_messages.%d.message.", d.messages), m)...)
	d.messages++
}

func flatten(prefix string, m chat.Message) []any {
	attrs := []any{prefix + "role", m.Role, prefix + "content", m.Content}
	if m.ToolCallID != "" {
		attrs = append(attrs, prefix+"tool_call_id", m.ToolCallID)
	}
	for i, call := range m.ToolCalls {
		at := fmt.Sprintf("%stool_calls.%d.tool_call.", prefix, i)
		attrs = append(attrs,
			at+"id", call.ID, at+"function.name", call.Function.Name, at+"function.arguments", call.Function.Arguments)
	}
	return attrs
}

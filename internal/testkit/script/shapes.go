package script

import (
	"encoding/json"
	"fmt"

	common "go.opentelemetry.io/proto/otlp/common/v1"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Shape is how one runtime lays its spans out.
type Shape struct {
	Name string

	scope      string
	setsStatus bool
	agent      func(name string) attributes
	model      func(modelCall) (name string, attrs attributes)
	tool       func(call parse.ToolRequest, result string, failed bool) attributes
}

// Shapes lists them all.
var Shapes = []Shape{GenAI, OpenInference, ADK}

type (
	attributes []*common.KeyValue
	object     = map[string]any
)

func (a attributes) with(key string, value any) attributes {
	var v common.AnyValue
	switch value := value.(type) {
	case int:
		v.Value = &common.AnyValue_IntValue{IntValue: int64(value)}
	case string:
		v.Value = &common.AnyValue_StringValue{StringValue: value}
	default:
		text, _ := json.Marshal(value) // maps, slices and strings
		v.Value = &common.AnyValue_StringValue{StringValue: string(text)}
	}
	return append(a, &common.KeyValue{Key: key, Value: &v})
}

// data keeps JSON as it is, and makes a string of anything else.
func data(text string) any {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

type modelCall struct {
	model  string
	prompt []parse.Message
	tools  []parse.Tool
	reply  parse.Message
}

func (c modelCall) tokens() (input, output int) {
	size := func(m parse.Message) int {
		n := len(m.Text)
		for _, call := range m.ToolCalls {
			n += len(call.Name) + len(call.Arguments)
		}
		return n/4 + 3
	}
	for _, m := range c.prompt {
		input += size(m)
	}
	for _, t := range c.tools {
		input += (len(t.Name) + len(t.Description) + len(t.Parameters)) / 4
	}
	return input, size(c.reply)
}

func (c modelCall) declarations() (tools []object) {
	for _, t := range c.tools {
		tool := object{"type": "function", "name": t.Name, "description": t.Description}
		if t.Parameters != "" {
			tool["parameters"] = data(t.Parameters)
		}
		tools = append(tools, tool)
	}
	return tools
}

// GenAI follows the OpenTelemetry conventions.
var GenAI = Shape{
	Name: "genai", scope: "eval", setsStatus: true,
	agent: func(name string) attributes {
		return attributes{}.with("gen_ai.operation.name", "invoke_agent").with("gen_ai.agent.name",
			name).with("gen_ai.conversation.id", SessionID)
	},
	model: func(c modelCall) (string, attributes) {
		input, output := c.tokens()
		attrs := attributes{}.with("gen_ai.operation.name", "chat").with("gen_ai.request.model", c.model).
			with("gen_ai.usage.input_tokens", input).with("gen_ai.usage.output_tokens", output).
			with("gen_ai.input.messages", genAIMessages(c.prompt...)).with("gen_ai.output.messages", genAIMessages(c.reply))
		if len(c.tools) > 0 {
			attrs = attrs.with("gen_ai.tool.definitions", c.declarations())
		}
		return "chat model", attrs
	},
	tool: func(call parse.ToolRequest, result string, failed bool) attributes {
		attrs := attributes{}.with("gen_ai.operation.name", "execute_tool").with("gen_ai.tool.name", call.Name).
			with("gen_ai.tool.call.id", call.ID).with("gen_ai.tool.call.arguments", call.Arguments)
		if failed {
			return attrs.with("error.type", "ToolError")
		}
		return attrs.with("gen_ai.tool.call.result", result)
	},
}

func genAIMessages(messages ...parse.Message) (list []object) {
	for _, m := range messages {
		var parts []object
		if m.Role == parse.RoleTool {
			parts = append(parts, object{"type": "tool_call_response", "id": m.CallID, "response": m.Text})
		} else if m.Text != "" {
			parts = append(parts, object{"type": "text", "content": m.Text})
		}
		for _, call := range m.ToolCalls {
			parts = append(parts, object{
				"type": "tool_call", "id": call.ID, "name": call.Name, "arguments": data(call.Arguments),
			})
		}
		list = append(list, object{"role": m.Role, "name": m.Name, "parts": parts})
	}
	return list
}

// OpenInference flattens messages into attributes.
var OpenInference = Shape{
	Name: "openinference", scope: "eval", setsStatus: true,
	agent: func(name string) attributes {
		return attributes{}.with("openinference.span.kind", "AGENT").with("agent.name", name).with("session.id", SessionID)
	},
	model: func(c modelCall) (string, attributes) {
		input, output := c.tokens()
		attrs := attributes{}.with("openinference.span.kind", "LLM").with("llm.model_name", c.model).
			with("llm.token_count.prompt", input).with("llm.token_count.completion", output).flatten("llm.output_messages.0",
			c.reply)
		for i, m := range c.prompt {
			attrs = attrs.flatten(fmt.Sprint("llm.input_messages.", i), m)
		}
		for i, tool := range c.declarations() {
			attrs = attrs.with(fmt.Sprintf("llm.tools.%d.tool.json_schema", i), object{"type": "function", "function": tool})
		}
		return "ChatCompletion", attrs
	},
	tool: func(call parse.ToolRequest, result string, failed bool) attributes {
		attrs := attributes{}.with("openinference.span.kind", "TOOL").with("tool.name", call.Name).with("input.value",
			call.Arguments)
		if failed {
			return attrs
		}
		return attrs.with("output.value", result)
	},
}

func (a attributes) flatten(prefix string, m parse.Message) attributes {
	a = a.with(prefix+".message.role", m.Role).with(prefix+".message.content", m.Text)
	if m.CallID != "" {
		a = a.with(prefix+".message.tool_call_id", m.CallID)
	}
	for i, call := range m.ToolCalls {
		key := fmt.Sprintf("%s.message.tool_calls.%d.tool_call.", prefix, i)
		a = a.with(key+"id", call.ID).with(key+"function.name", call.Name).with(key+"function.arguments", call.Arguments)
	}
	return a
}

// ADK is the shape of the JavaScript kit, where a tool that throws leaves an empty span.
var ADK = Shape{
	Name: "adk", scope: "gcp.vertex.agent", agent: GenAI.agent,
	model: func(c modelCall) (string, attributes) {
		input, output := c.tokens()
		config, contents := object{"tools": []object{{"functionDeclarations": c.declarations()}}}, []object{}
		for _, m := range c.prompt {
			if m.Role == parse.RoleSystem {
				config["systemInstruction"] = m.Text
			} else {
				contents = append(contents, adkContent(m))
			}
		}
		return "call_llm", attributes{}.with("gen_ai.request.model", c.model).with("gen_ai.usage.input_tokens",
			input).with("gen_ai.usage.output_tokens", output).
			with("gcp.vertex.agent.llm_request",
				object{"config": config, "contents": contents}).with("gcp.vertex.agent.llm_response",
			object{"content": adkContent(c.reply)})
	},
	tool: func(call parse.ToolRequest, result string, failed bool) attributes {
		if failed {
			return nil
		}
		return attributes{}.with("gen_ai.operation.name", "execute_tool").with("gen_ai.tool.name", call.Name).
			with("gcp.vertex.agent.tool_call_args", call.Arguments).with("gcp.vertex.agent.tool_response",
			adkResponse(result))
	},
}

func adkContent(m parse.Message) object {
	role, parts := "user", []object{}
	if m.Role == parse.RoleAssistant {
		role = "model"
	}
	if m.Role == parse.RoleTool {
		parts = append(parts, object{"functionResponse": object{"name": m.Name, "response": adkResponse(m.Text)}})
	} else if m.Text != "" {
		parts = append(parts, object{"text": m.Text})
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, object{"functionCall": object{"name": call.Name, "args": data(call.Arguments)}})
	}
	return object{"role": role, "parts": parts}
}

func adkResponse(result string) any {
	if len(result) > 0 && result[0] == '{' {
		return data(result)
	}
	return object{"result": result}
}

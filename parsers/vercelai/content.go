package vercelai

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	answer := e.Attrs.String("ai.response.text", "ai.response.object")
	switch operation := e.Attrs.String(operationKey); {
	case operation == "":
		return genai.Parser(p).Content(e)
	case operation == "ai.toolCall":
		c.CallID, c.Arguments = e.Attrs.String("ai.toolCall.id"), e.Attrs.String("ai.toolCall.args")
		c.Result = parse.Unquote(e.Attrs.String("ai.toolCall.result"))
	case isModelCall(operation):
		c.Input = p.Memo.AppendMessages(nil, gjson.Parse(e.Attrs.String("ai.prompt.messages")), format)
		reply := parse.Message{Role: parse.RoleAssistant, Text: answer}
		for _, call := range gjson.Parse(e.Attrs.String("ai.response.toolCalls")).Array() {
			reply.ToolCalls = append(reply.ToolCalls, request(call))
		}
		c.Output = parse.AppendSaid(nil, reply)
		for definition := range e.Attrs.Get("ai.prompt.tools").Items() {
			c.Tools = append(c.Tools, p.Memo.Tools(gjson.Parse(definition.String()))...)
		}
	default:
		prompt := gjson.Parse(e.Attrs.String("ai.prompt"))
		c.Input = parse.Said(parse.RoleUser,
			cmp.Or(prompt.Get("prompt").Str, parse.Text(prompt.Get("messages|@reverse|0.content"))))
		c.Output = parse.Said(parse.RoleAssistant, answer)
	}
	return c
}

var format = &parse.MessageFormat{Append: appendMessage}

// appendMessage adds each tool result in a message as one message, and its text and requests as another.
func appendMessage(messages []parse.Message, from gjson.Result) []parse.Message {
	parts := from.Get("content")
	message := parse.Message{Role: parse.Role(from.Get("role").Str), Text: parse.Text(parts)}
	for _, part := range parts.Array() {
		switch part.Get("type").Str {
		case "tool-call":
			message.ToolCalls = append(message.ToolCalls, request(part))
		case "tool-result":
			result := parse.Field(part, "output.value", "result").String()
			messages = append(messages, parse.Message{
				Role: parse.RoleTool, Name: part.Get("toolName").Str, CallID: part.Get("toolCallId").Str, Text: result,
			})
		}
	}
	return parse.AppendSaid(messages, message)
}

func request(call gjson.Result) parse.ToolRequest {
	return parse.ToolRequest{
		ID: call.Get("toolCallId").Str, Name: call.Get("toolName").Str,
		Arguments: parse.Field(call, "input", "args").String(),
	}
}

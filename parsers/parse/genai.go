package parse

import (
	"strings"

	"github.com/tidwall/gjson"
)

// GenAIMessages reads a JSON list of messages in the form of the OpenTelemetry GenAI conventions.
// Each tool result becomes a message of its own.
func GenAIMessages(json string) (messages []Message) {
	for _, item := range gjson.Parse(json).Array() {
		message := Message{Role: Role(item.Get("role").Str), Name: item.Get("name").Str}
		var texts []string
		for _, part := range item.Get("parts").Array() {
			switch part.Get("type").Str {
			case "text":
				texts = append(texts, part.Get("content").String())
			case "tool_call":
				message.ToolCalls = append(message.ToolCalls, ToolRequest{ID: part.Get("id").Str, Name: part.Get("name").Str, Arguments: part.Get("arguments").String()})
			case "tool_call_response":
				messages = append(messages, Message{Role: RoleTool, Name: part.Get("name").Str, CallID: part.Get("id").Str, Text: Field(part, "response", "result").String()})
			}
		}
		if message.Text = strings.Join(texts, "\n"); message.Text != "" || message.ToolCalls != nil {
			messages = append(messages, message)
		}
	}
	return messages
}

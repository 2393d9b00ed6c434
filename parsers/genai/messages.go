package genai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

var format = &parse.MessageFormat{Append: func(to []parse.Message, item gjson.Result) []parse.Message {
	return appendMessage(to, parse.Role(item.Get("role").Str), item.Raw)
}}

// appendMessages reads a JSON list of messages, made of parts as in the conventions, or in OpenAI's form.
func appendMessages(memo *parse.Memo, to []parse.Message, json string) []parse.Message {
	if list := gjson.Parse(json); list.IsArray() {
		return memo.AppendMessages(to, list, format)
	}
	return to
}

func messagesOrText(value, role string) []parse.Message {
	if all := appendMessages(nil, nil, value); all != nil {
		return all
	}
	return parse.Said(role, value)
}

// appendMessage adds a message's text and requests as one message, and each tool result that it holds as another.
func appendMessage(all []parse.Message, role, json string) []parse.Message {
	item := gjson.Parse(json)
	parts := item.Get("parts")
	message := parse.Message{
		Role: role, Name: item.Get("name").Str, Text: cmp.Or(textOf(parts), parse.Text(item.Get("content"))),
	}
	if role == parse.RoleTool {
		message.CallID = parse.Field(item, "tool_call_id", "id").Str
	}
	for _, part := range append(parts.Array(), item.Get("tool_calls").Array()...) {
		switch id := part.Get("id").Str; part.Get("type").Str {
		case "tool_call", "function":
			message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{
				ID: id, Name: parse.Field(part, "name", "function.name").Str,
				Arguments: parse.Field(part, "arguments", "function.arguments").String(),
			})
		case "tool_call_response":
			all = append(all, parse.Message{
				Role: parse.RoleTool, Name: part.Get("name").Str, CallID: id,
				Text: parse.Field(part, "response", "result").String(),
			})
		}
	}
	return parse.AppendSaid(all, message)
}

func textOf(parts gjson.Result) string {
	var texts []string
	for _, part := range parts.Array() {
		if part.Get("type").Str == "text" {
			texts = append(texts, parse.Field(part, "content", "text").String())
		}
	}
	return strings.Join(texts, "\n")
}

// olderMessages reads messages that are spread over attributes, by OpenInference or the first
// conventions, or else the one attribute that those had for all of them.
func olderMessages(attrs event.Attrs, openInference, conventions, role string) (all []parse.Message) {
	for _, m := range append(parse.Flattened(attrs, openInference), parse.Flattened(attrs, conventions)...) {
		all = append(all, flattenedMessage(m, role))
	}
	if all == nil {
		return messagesOrText(attrs.String(conventions), role)
	}
	return all
}

func flattenedMessage(m event.Attrs, role string) parse.Message {
	message := parse.Message{
		Role: parse.Role(cmp.Or(m.String("message.role", "role"), role)), Name: m.String("message.name", "name"),
		Text: m.String("message.content", "content"), CallID: m.String("message.tool_call_id", "tool_call_id"),
	}
	if message.Text == "" {
		var texts []string
		for _, part := range parse.Flattened(m, "message.contents") {
			if text := part.String("message_content.text"); text != "" {
				texts = append(texts, text)
			}
		}
		message.Text = strings.Join(texts, "\n")
	}
	for _, call := range append(parse.Flattened(m, "message.tool_calls"), parse.Flattened(m, "tool_calls")...) {
		message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{
			ID: call.String("tool_call.id", "id"), Name: call.String("tool_call.function.name", "name"),
			Arguments: call.String("tool_call.function.arguments", "arguments"),
		})
	}
	return message
}

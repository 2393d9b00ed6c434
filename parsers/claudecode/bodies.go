package claudecode

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// requestContent reads a request to the Messages API. The client cuts long bodies short, and what is left still reads.
func (p Parser) requestContent(body string, whole bool, c *parse.Content) {
	c.Input = parse.Said(parse.RoleSystem, parse.Text(gjson.Get(body, "system")))
	c.Input = p.Memo.AppendMessages(c.Input, gjson.Get(body, "messages"), format)
	if whole { // a part of the list would pass for all of it
		c.Tools = p.Memo.Tools(gjson.Get(body, "tools"))
	}
}

func isCut(e *event.Event) bool {
	cut, _ := e.Attrs.Get("body_truncated").Bool()
	return cut
}

var format = &parse.MessageFormat{Append: appendMessage}

// appendMessage adds each tool result in a message as one message, and its text and requests as another.
func appendMessage(messages []parse.Message, from gjson.Result) []parse.Message {
	blocks := from.Get("content")
	message := parse.Message{Role: parse.Role(from.Get("role").Str), Text: parse.Text(blocks)}
	for _, block := range blocks.Array() {
		switch block.Get("type").Str {
		case "tool_use":
			message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{
				ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: block.Get("input").Raw,
			})
		case "tool_result":
			messages = append(messages, parse.Message{
				Role: parse.RoleTool, CallID: block.Get("tool_use_id").Str, Text: parse.Text(block.Get("content")),
			})
		}
	}
	return parse.AppendSaid(messages, message)
}

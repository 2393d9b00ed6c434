package adk

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (Parser) Content(e *event.Event) (c parse.Content) {
	switch operation, _ := splitName(e.Name); operation {
	case "call_llm":
		return modelContent(e.Attrs.String(requestKey), e.Attrs.String(responseKey))
	case "execute_tool", "tool_call":
		c.Arguments, c.Result = e.Attrs.String(argumentsKey, "input.value"), e.Attrs.String(resultKey, "output.value")
		c.Error, c.Redacted = toolError(c.Result), c.Arguments == hidden && c.Result == hidden
		if id := e.Attrs.String("gen_ai.tool.call.id"); id != "<not specified>" {
			c.CallID = id
		}
	}
	return c
}

// JavaScript writes its JSON in camel case, and Python in snake case.
func modelContent(request, response string) (c parse.Content) {
	c.Redacted, c.Error = request == hidden, modelError(response)
	config := gjson.Get(request, "config")
	system := parse.Field(config, "systemInstruction", "system_instruction")
	if system.IsObject() {
		system = system.Get("parts")
	}
	c.Input = parse.Said(parse.RoleSystem, parse.Text(system))
	for _, turn := range gjson.Get(request, "contents").Array() {
		c.Input = appendTurn(c.Input, turn)
	}
	c.Output = appendTurn(nil, gjson.Get(response, "content"))
	for _, group := range config.Get("tools").Array() {
		c.Tools = append(c.Tools, parse.DeclaredTools(parse.Field(group, "functionDeclarations", "function_declarations"))...)
	}
	return c
}

// appendTurn adds a turn's text and requests as one message, and each result that it holds as another.
func appendTurn(messages []parse.Message, turn gjson.Result) []parse.Message {
	parts := turn.Get("parts")
	message := parse.Message{Role: parse.Role(turn.Get("role").Str), Text: parse.Text(parts)}
	for _, part := range parts.Array() {
		if call := parse.Field(part, "functionCall", "function_call"); call.Exists() {
			message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{ID: call.Get("id").Str, Name: call.Get("name").Str, Arguments: call.Get("args").Raw})
		}
		if result := parse.Field(part, "functionResponse", "function_response"); result.Exists() {
			messages = append(messages, parse.Message{Role: parse.RoleTool, Name: result.Get("name").Str, CallID: result.Get("id").Str, Text: result.Get("response").Raw})
		}
	}
	if message.Text != "" || len(message.ToolCalls) > 0 {
		messages = append(messages, message)
	}
	return messages
}

package geminicli

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	// The CLI also asks models to route, compress or look for loops. That costs, but is no part of the conversation.
	isUtility := strings.HasPrefix(e.Attrs.String("role"), "utility")
	switch kind := kindOf(e); {
	case kind == "user_prompt" && e.Kind == event.Log:
		c.Input, c.Redacted = parse.Said(parse.RoleUser, e.Attrs.String("prompt")), e.Attrs.Get("prompt") == nil
	case kind == "llm_call":
		c.Input, _ = p.Memo.Setup(e.Attrs.String("gen_ai.system_instructions"), instructions)
		c.Tools = p.Memo.Tools(gjson.Parse(e.Attrs.String("gen_ai.tool.definitions")))
	case kind == "api_request" && !isUtility:
		c.Input = p.Memo.AppendMessages(nil, gjson.Parse(e.Attrs.String("request_text")), history)
	case kind == "api_response" && !isUtility:
		c.Output, c.Redacted = reply(e.Attrs.String("response_text")), e.Attrs.Get("response_text") == nil
	case kind == "api_error":
		c.Error = e.Attrs.String("error")
		c.Error = cmp.Or(gjson.Get(c.Error, "error.message").Str, c.Error)
	case kind == "tool_call" && e.Kind == event.Log:
		c.Arguments, c.Error, c.NeverFatal = e.Attrs.String("function_args"), e.Attrs.String("error"), true
		c.Redacted = c.Arguments == ""
	case kind == "agent.finish" && gaveUp(e):
		c.Error = "the subagent ended with " + e.Attrs.String("terminate_reason")
	}
	return c
}

var instructions = &parse.SetupFormat{Read: func(given gjson.Result) ([]parse.Message, []parse.Tool) {
	return parse.SystemPrompt(given), nil
}}

var history = &parse.MessageFormat{Append: func(to []parse.Message, item gjson.Result) []parse.Message {
	for _, m := range parse.AppendMessage(nil, parse.RoleUser, item) {
		switch m.Role {
		case parse.RoleTool:
			m.Text = cmp.Or(gjson.Get(m.Text, "output").Str, m.Text)
		case parse.RoleUser:
			to = appendUsers(to, m)
			continue
		}
		to = append(to, withPlainIDs(m))
	}
	return to
}}

// appendUsers tells what the user wrote from what the CLI puts around it: the date and the project's files before the
// first prompt, and after any prompt the files that it names.
func appendUsers(to []parse.Message, m parse.Message) []parse.Message {
	const opening, closing = "<session_context>", "</session_context>"
	if context, said, found := strings.Cut(m.Text, closing); found && strings.HasPrefix(context, opening) {
		to = append(to, parse.Message{Role: parse.RoleSystem, Text: context + closing})
		m.Text = strings.TrimSpace(said)
	}
	if said, _, found := strings.Cut(m.Text, "\n--- Content from referenced files ---"); found {
		m.Request = strings.TrimSpace(said)
	}
	return parse.AppendSaid(to, m)
}

func reply(response string) []parse.Message {
	messages := parse.Reply(response)
	for i, m := range messages {
		messages[i] = withPlainIDs(m)
	}
	return messages
}

// withPlainIDs takes off the tool's name, which the CLI puts before a call's id in some places and not in others.
func withPlainIDs(m parse.Message) parse.Message {
	m.CallID = strings.TrimPrefix(m.CallID, m.Name+"__")
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].ID = strings.TrimPrefix(call.ID, call.Name+"__")
	}
	return m
}

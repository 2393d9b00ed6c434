package claudecode

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	said := func(role string, keys ...string) []parse.Message {
		text := e.Attrs.String(keys...)
		c.Redacted = text == redacted
		if c.Redacted {
			return nil
		}
		return parse.Said(role, text)
	}
	c.Error, c.CallID = e.Attrs.String("error", "error_type"), e.Attrs.String("tool_use_id")
	// A command that the user interrupts is reported like any other that fails.
	c.Unfinished, c.NeverFatal = isInterrupted(e), e.Attrs.Get("tool_name") != nil
	switch kindOf(e) {
	case "user_prompt", "interaction":
		c.Input = said(parse.RoleUser, "prompt", "user_prompt")
	case "assistant_response":
		c.Output = said(parse.RoleAssistant, "response")
	case "api_request_body":
		p.requestContent(e.Attrs.String("body"), !isCut(e), &c)
	case "api_response_body":
		c.Output = parse.AppendMessage(nil, parse.RoleAssistant, gjson.Parse(e.Attrs.String("body")))
	case "llm_request":
		c.Tools = p.Memo.Tools(gjson.Parse(e.Attrs.String("gen_ai.tool.definitions")))
	case "tool_decision":
		if e.Attrs.String("decision") == "reject" {
			c.Arguments, c.Error = e.Attrs.String("tool_parameters"), "denied by "+e.Attrs.String("source")
		}
	case "tool_result":
		c.Arguments = e.Attrs.String("tool_input", "tool_parameters")
		c.Redacted = c.Arguments == ""
	case "tool":
		c.Arguments, c.Result = spanArguments(e), toolOutput(e)
	}
	return c
}

// spanArguments gathers the few arguments that a tool's span shows.
func spanArguments(e *event.Event) string {
	arguments := map[string]string{}
	for name, key := range map[string]string{"file_path": "file_path", "command": "full_command",
		"subagent_type": "subagent_type"} {
		if value := e.Attrs.String(key); value != "" {
			arguments[name] = value
		}
	}
	if len(arguments) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(arguments) // strings always marshal
	return string(encoded)
}

func toolOutput(e *event.Event) string {
	for noted := range e.SpanEvents() {
		if noted.Name == "tool.output" {
			return noted.Attrs.String("output", "content", "diff")
		}
	}
	return ""
}

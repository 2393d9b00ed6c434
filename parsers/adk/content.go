package adk

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	defer func() { markRelayed(c.Input) }()
	if e.Kind != event.Span {
		return genai.Parser(p).Content(e)
	}
	operation, subject := splitName(e.Name)
	switch operation {
	case "invoke_node":
		c.Node, c.MarksErrors = subject, true
	case "invoke_agent", "agent_run":
		c.MarksErrors = true
	case "call_llm", "generate_content":
		if request := e.Attrs.String(requestKey); request != "" {
			return p.modelContent(request, e.Attrs.String(responseKey))
		}
		c = genai.Parser(p).ModelContent(e)
		c.Redacted = c.Redacted || lacksContent(e)
		c.Unfinished = c.Unfinished || isPartial(e.Attrs.String("output.value"))
	case "execute_tool", "tool_call":
		c.Arguments, c.Result = toolArguments(e), toolResult(e)
		c.Error, c.Redacted = toolError(c.Result), c.Arguments == hidden && c.Result == hidden
		if id := e.Attrs.String("gen_ai.tool.call.id"); id != "<not specified>" {
			c.CallID = id
		}
	}
	return c
}

func toolArguments(e *event.Event) string {
	return e.Attrs.String(argumentsKey, "gen_ai.tool.call.arguments", "input.value")
}

func toolResult(e *event.Event) string {
	if result := e.Attrs.String(resultKey, "gen_ai.tool.call.result"); result == `{"result": "<not specified>"}` { // the tool raised
		return ""
	} else if result != "" {
		return result
	}
	return gjson.Get(e.Attrs.String("output.value"), "response").Raw // OpenInference gives the whole function response
}

// JavaScript writes its JSON in camel case, and Python in snake case.
func (p Parser) modelContent(request, response string) (c parse.Content) {
	c.Redacted, c.Error = request == hidden, modelError(response)
	var config, contents gjson.Result
	gjson.Parse(request).ForEach(func(key, value gjson.Result) bool { // one pass, since the history is long
		switch key.Str {
		case "config":
			config = value
		case "contents":
			contents = value
		}
		return !config.Exists() || !contents.Exists()
	})
	c.Input, c.Tools = p.Memo.Setup(config.Raw, configFormat)
	c.Input = p.Memo.AppendMessages(c.Input, contents, parse.AnyMessage)
	c.Output = parse.AppendCandidate(nil, gjson.Parse(response))
	c.Unfinished = isPartial(response)
	return c
}

// isPartial holds for a piece of a stream. A span keeps the latest response, which is the whole once the stream ends.
func isPartial(response string) bool {
	return gjson.Get(response, "partial").Bool() &&
		!parse.Field(gjson.Parse(response), "finishReason", "finish_reason").Exists()
}

var configFormat = &parse.SetupFormat{Read: func(config gjson.Result) ([]parse.Message, []parse.Tool) {
	system := parse.Field(config, "systemInstruction", "system_instruction")
	return parse.SystemPrompt(system), parse.DeclaredTools(config.Get("tools"))
}}

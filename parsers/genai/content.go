package genai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Hidden is what OpenInference puts for a value that it was told to hide.
const Hidden = "__REDACTED__"

func (p Parser) Content(e *event.Event) (c parse.Content) {
	if name := eventName(e); e.Kind != event.Span && name != detailsEvent {
		addMessageEvent(&c, name, gjson.Parse(e.Body.String()))
		return c
	}
	switch kind := readSpan(e.Attrs).kind(); {
	case kind == modelSpan || e.Kind != event.Span:
		return p.ModelContent(e)
	case kind == toolSpan:
		return ToolContent(e)
	case kind == agentSpan:
		return p.agentContent(e)
	}
	return c
}

// ModelContent reads a model call's prompt, reply and tools.
func (p Parser) ModelContent(e *event.Event) (c parse.Content) {
	c.Input = appendMessages(p.Memo, systemInstructions(e), e.Attrs.String("gen_ai.input.messages"))
	c.Output = appendMessages(nil, nil, e.Attrs.String("gen_ai.output.messages"))
	if len(c.Input) > 1 && c.Input[1].Role == parse.RoleSystem &&
		parse.Readable(c.Input[1].Text) == parse.Readable(c.Input[0].Text) {
		c.Input = c.Input[1:] // given in both places
	}
	if c.Input == nil {
		c.Input = olderMessages(e.Attrs, "llm.input_messages", "gen_ai.prompt", parse.RoleUser)
	}
	if c.Output == nil {
		c.Output = olderMessages(e.Attrs, "llm.output_messages", "gen_ai.completion", parse.RoleAssistant)
	}
	if c.Input == nil && c.Output == nil {
		for noted := range e.SpanEvents() {
			addSpanEvent(&c, noted)
		}
	}
	c.Tools = p.DeclaredTools(e.Attrs)
	c.Redacted = e.Attrs.String("input.value") == Hidden || e.Attrs.String("output.value") == Hidden
	c.Unfinished = e.Attrs.Get("gen_ai.response.time_to_first_chunk") != nil &&
		e.Attrs.First("gen_ai.response.finish_reasons", "gen_ai.usage.output_tokens") == nil
	return c
}

// ToolContent reads a tool call's id, arguments and result.
func ToolContent(e *event.Event) (c parse.Content) {
	c.CallID = e.Attrs.String("gen_ai.tool.call.id", "tool.id")
	c.Arguments = shown(&c,
		e.Attrs.String("gen_ai.tool.call.arguments", "tool_arguments", "input.value", "traceloop.entity.input"))
	c.Result = shown(&c, parse.Unquote(e.Attrs.String("gen_ai.tool.call.result", "tool_response", "output.value",
		"traceloop.entity.output")))
	return c
}

// agentContent gives what a run was asked and what it answered; its model calls have the rest.
func (p Parser) agentContent(e *event.Event) (c parse.Content) {
	c.Input = lastOf(parse.RoleUser,
		appendMessages(p.Memo, nil, e.Attrs.String("gen_ai.input.messages", "pydantic_ai.all_messages")))
	if c.Input == nil {
		c.Input = parse.Said(parse.RoleUser, shown(&c, e.Attrs.String("input.value")))
	}
	c.Output = lastOf(parse.RoleAssistant, appendMessages(nil, nil, e.Attrs.String("gen_ai.output.messages")))
	if result := e.Attrs.String("final_result", "output.value"); c.Output == nil && !isPause(result) {
		c.Output = parse.Said(parse.RoleAssistant, shown(&c, result))
	}
	return c
}

func lastOf(role string, all []parse.Message) []parse.Message {
	for _, m := range slices.Backward(all) {
		if m.Role == role && m.Text != "" {
			return parse.Said(role, m.Text)
		}
	}
	return nil
}

func shown(c *parse.Content, value string) string {
	if value == Hidden {
		c.Redacted = true
		return ""
	}
	return value
}

func systemInstructions(e *event.Event) []parse.Message {
	text := e.Attrs.String("gen_ai.system_instructions")
	if parts := gjson.Parse(text); parts.Get("0.type").Exists() {
		text = textOf(parts)
	}
	return parse.Said(parse.RoleSystem, text)
}

// DeclaredTools reads the tools on offer to a model.
func (p Parser) DeclaredTools(attrs event.Attrs) []parse.Tool {
	if tools := p.Memo.Tools(gjson.Parse(attrs.String("gen_ai.tool.definitions"))); tools != nil {
		return tools
	}
	var tools []parse.Tool
	for _, tool := range parse.Flattened(attrs, "llm.tools") {
		tools = append(tools, p.Memo.Tools(gjson.Parse(tool.String("tool.json_schema")))...)
	}
	for _, tool := range parse.Flattened(attrs, "llm.request.functions") {
		tools = append(tools, parse.Tool{
			Name: tool.String("name"), Description: tool.String("description"), Parameters: tool.String("parameters"),
		})
	}
	if tools == nil {
		return p.Memo.Tools(gjson.Get(attrs.String("llm.invocation_parameters"), "tools"))
	}
	return tools
}

// addSpanEvent reads the content that the older conventions put in a span's events.
func addSpanEvent(c *parse.Content, noted event.SpanEvent) {
	switch noted.Name {
	case "gen_ai.content.prompt":
		c.Input = append(c.Input, messagesOrText(noted.Attrs.String("gen_ai.prompt"), parse.RoleUser)...)
	case "gen_ai.content.completion":
		c.Output = append(c.Output, messagesOrText(noted.Attrs.String("gen_ai.completion"), parse.RoleAssistant)...)
	default:
		if body := noted.Attrs.String("gen_ai.event.content"); body != "" {
			addMessageEvent(c, noted.Name, gjson.Parse(body))
		}
	}
}

// addMessageEvent reads gen_ai.<role>.message or gen_ai.choice.
func addMessageEvent(c *parse.Content, name string, body gjson.Result) {
	if name == choiceEvent {
		c.Output = appendMessage(c.Output, parse.RoleAssistant, cmp.Or(body.Get("message").Raw, body.Raw))
	} else if role, isMessage := strings.CutSuffix(strings.TrimPrefix(name, "gen_ai."), ".message"); isMessage {
		c.Input = appendMessage(c.Input, parse.Role(role), body.Raw)
	}
}

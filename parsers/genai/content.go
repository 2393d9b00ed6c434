package genai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Hidden is what OpenInference puts for a value that it was told to hide, and hiddenByStrands what Strands does.
const (
	Hidden          = "__REDACTED__"
	hiddenByStrands = "[REDACTED]"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	if name := eventName(e); e.Kind != event.Span && name != detailsEvent {
		addMessageEvent(&c, name, e.Body, e.Attrs)
		c.OneMessage = true
		return c
	}
	s := readSpan(e.Attrs)
	switch kind := s.kind(e); {
	case isLiteLLMRaw(e):
		return p.liteLLMRawContent(e)
	case kind == modelSpan || e.Kind != event.Span:
		return p.ModelContent(e)
	case kind == toolSpan:
		return ToolContent(e)
	case kind == agentSpan:
		return p.agentContent(e)
	}
	if operation := Operation(e, e.Attrs.String("gen_ai.operation.name", "openinference.span.kind")); operation != nil {
		return OperationContent(e, operation.Kind, e.Attrs.String("input.value", "traceloop.entity.input"),
			e.Attrs.String("output.value", "traceloop.entity.output"))
	}
	return c
}

// ModelContent reads a model call's prompt, reply and tools. Where no convention's attributes have them, it reads the
// bodies of the request and the response.
func (p Parser) ModelContent(e *event.Event) parse.Content {
	c := p.StatedContent(e)
	if c.Embeds {
		return c
	}
	if c.Input == nil {
		var tools []parse.Tool
		c.Input, tools = p.Memo.Prompt(promptIn(shown(&c, e.Attrs.String("gen_ai.prompt", "input.value"))))
		if c.Tools == nil {
			c.Tools = tools
		}
	}
	output := shown(&c, e.Attrs.String("gen_ai.completion", "output.value"))
	if c.Output == nil && !isRepr(output) {
		c.Output = parse.Reply(output)
	} else if mayHoldHostedCalls(output) {
		c.Output = withHostedCalls(c.Output, parse.Reply(output))
	}
	ReadTemplates(&c)
	return c
}

// StatedContent is ModelContent without the bodies, for a runtime that keeps values of its own in their place.
func (p Parser) StatedContent(e *event.Event) parse.Content {
	if isEmbedding(e.Attrs) {
		return p.embeddingContent(e)
	}
	c := p.conversationOf(e)
	if !holdsDialogue(c.Input) {
		c.Input = withSystem(c.Input,
			flattenedMessages(e.Attrs, parse.RoleUser, "llm.input_messages", "gen_ai.prompt", "llm.prompts"))
	}
	if c.Input == nil {
		for prompt := range e.Attrs.Get("llm.prompts").Items() {
			c.Input = append(c.Input, parse.Said(parse.RoleUser, prompt.String())...)
		}
	}
	if c.Output == nil {
		c.Output = flattenedMessages(e.Attrs, parse.RoleAssistant, "llm.output_messages", "gen_ai.completion",
			"llm.choices")
	}
	c.Tools = p.DeclaredTools(e.Attrs)
	c.Redacted = c.Redacted || e.Attrs.String("input.value") == Hidden || e.Attrs.String("output.value") == Hidden
	c.Unfinished = e.Attrs.Get("gen_ai.response.time_to_first_chunk") != nil &&
		e.Attrs.First("gen_ai.response.finish_reasons", "gen_ai.usage.output_tokens") == nil
	return c
}

// promptIn leaves out a value that is only a function's arguments or an object's repr, and so is nobody's message.
func promptIn(value string) string {
	json := gjson.Parse(value)
	if !json.IsObject() {
		return notRepr(value)
	}
	history := parse.Field(json, "messages", "contents", "input", "prompt", "role")
	switch {
	case isRepr(history.Str) || isRepr(history.Get("0").Str):
		return ""
	case history.IsArray() || history.Type == gjson.String:
		return value
	}
	return requestIn(value)
}

// mayHoldHostedCalls spares most responses a second reading.
func mayHoldHostedCalls(response string) bool {
	signs := []string{`_search_call"`, `_interpreter_call"`, `"mcp_call"`, `_tool_use"`, `"grounding_chunks"`,
		`"groundingChunks"`, `"executable_code":{`, `"executableCode"`}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(response, sign) })
}

// withHostedCalls adds the tools that the provider ran, which OpenInference leaves out or lists as ordinary requests.
func withHostedCalls(reply, fromBody []parse.Message) []parse.Message {
	hosted, ids := parse.Message{Role: parse.RoleAssistant}, map[string]bool{}
	for _, m := range fromBody {
		for _, call := range m.ToolCalls {
			if call.Hosted {
				hosted.ToolCalls, ids[call.ID] = append(hosted.ToolCalls, call), call.ID != ""
			}
		}
	}
	all := parse.AppendSaid(nil, hosted)
	for _, m := range reply {
		m.ToolCalls = slices.DeleteFunc(m.ToolCalls, func(call parse.ToolRequest) bool {
			return ids[call.ID] || call.Hosted && len(hosted.ToolCalls) > 0
		})
		all = parse.AppendSaid(all, m)
	}
	return all
}

func isEmbedding(attrs event.Attrs) bool {
	for _, key := range []string{"gen_ai.operation.name", "openinference.span.kind", "llm.request.type"} {
		if word := attrs.String(key); strings.Contains(word, "embed") || word == "EMBEDDING" {
			return true
		}
	}
	return false
}

// embeddingContent gives the embedded texts as arguments, since nobody said them.
func (p Parser) embeddingContent(e *event.Event) (c parse.Content) {
	var texts []string
	for _, embedding := range parse.Flattened(e.Attrs, "embedding.embeddings") {
		texts = append(texts, embedding.String("embedding.text"))
	}
	for _, m := range append(p.conversationOf(e).Input, flattenedMessages(e.Attrs, parse.RoleUser, "gen_ai.prompt",
		"llm.prompts")...) {
		texts = append(texts, m.Text)
	}
	c.Arguments, c.Embeds = shown(&c, strings.Join(texts, "\n")), true
	return c
}

// ToolContent reads a tool call's id, arguments and result.
func ToolContent(e *event.Event) (c parse.Content) {
	c.CallID = e.Attrs.String("gen_ai.tool.call.id", "tool.id")
	c.Arguments = argumentsIn(shown(&c,
		e.Attrs.String("gen_ai.tool.call.arguments", "tool_arguments", "tool.arguments", "input.value",
			"traceloop.entity.input")))
	result := resultIn(shown(&c, e.Attrs.String("gen_ai.tool.call.result", "tool_response", "output.value",
		"traceloop.entity.output", "anthropic.tool_result.content")))
	c.Result, c.Images = result.Text, result.Images
	if c.Arguments != "" && c.Result != "" {
		return c
	}
	// Strands words the call as a prompt, and its result as a reply.
	told := Parser{}.conversationOf(e)
	for _, m := range told.Input {
		for _, call := range m.ToolCalls {
			c.Arguments = cmp.Or(c.Arguments, call.Arguments)
		}
		c.Arguments = cmp.Or(c.Arguments, m.Text)
	}
	for _, m := range told.Output {
		c.Result = cmp.Or(c.Result, m.Text)
	}
	c.Redacted = c.Redacted || told.Redacted
	return c
}

// agentContent gives what a run was asked, what it answered and the tools that it has; its model calls have the rest.
func (p Parser) agentContent(e *event.Event) parse.Content {
	c := p.conversationOf(e)
	if history := e.Attrs.String("pydantic_ai.all_messages"); !holdsDialogue(c.Input) && history != "" {
		c.Input, _ = p.Memo.Prompt(history)
	}
	input := shown(&c, e.Attrs.String("input.value", "traceloop.entity.input"))
	output := shown(&c, e.Attrs.String("final_result", "output.value", "traceloop.entity.output"))
	if !holdsDialogue(c.Input) {
		c.Input, _ = p.Memo.Prompt(cmp.Or(taskIn(output), requestIn(input)))
	}
	c.Output = slices.DeleteFunc(parse.LastSaid(parse.RoleAssistant, c.Output), isStrandsPause)
	if c.Output == nil && !isPause(output) {
		c.Output = parse.LastSaid(parse.RoleAssistant, parse.Reply(answerIn(output)))
	}
	c.Input = parse.LastSaid(parse.RoleUser, c.Input)
	c.Tools = p.toolsOfAgent(e.Attrs)
	ReadTemplates(&c)
	return c
}

func (p Parser) toolsOfAgent(attrs event.Attrs) []parse.Tool {
	if tools := p.DeclaredTools(attrs); tools != nil {
		return tools
	}
	return ToolsNamed(attrs.String("gen_ai.agent.tools"))
}

// ToolsNamed reads a JSON list of names.
func ToolsNamed(names string) (tools []parse.Tool) {
	for _, name := range gjson.Parse(names).Array() {
		if name.Type == gjson.String {
			tools = append(tools, parse.Tool{Name: name.Str})
		}
	}
	return tools
}

func shown(c *parse.Content, value string) string {
	if value == Hidden || value == hiddenByStrands {
		c.Redacted = true
		return ""
	}
	return value
}

// DeclaredTools reads the tools on offer to a model.
func (p Parser) DeclaredTools(attrs event.Attrs) []parse.Tool {
	if tools := p.Memo.Tools(gjson.Parse(attrs.String("gen_ai.tool.definitions", "llm.tools"))); tools != nil {
		return tools
	}
	var tools []parse.Tool
	for _, tool := range parse.Flattened(attrs, "llm.tools") {
		tools = append(tools, p.Memo.Tools(gjson.Parse(tool.String("tool.json_schema")))...)
	}
	for _, tool := range parse.Flattened(attrs, "llm.request.functions") {
		tools = append(tools, parse.Tool{
			Name: tool.String("name"), Description: tool.String("description"),
			Parameters: tool.String("parameters", "input_schema"),
		})
	}
	if tools == nil {
		return p.Memo.Tools(gjson.Get(attrs.String("llm.invocation_parameters"), "tools"))
	}
	return tools
}

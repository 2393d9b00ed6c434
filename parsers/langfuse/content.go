package langfuse

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	input, output := e.Attrs.String(InputKey, "langfuse.trace.input"), e.Attrs.String(OutputKey, "langfuse.trace.output")
	switch kind := Type(e); {
	case kind == "generation":
		c = p.ModelContent(e)
	case kind == "embedding":
		c.Arguments, c.Embeds = input, true
	case kind == "tool":
		c.Arguments, c.Result = arguments(input), parse.Unquote(output)
		if message := gjson.Parse(output); message.Get("tool_call_id").Exists() { // LangChain's ToolMessage
			result := parse.Result(message.Get("content"))
			c.CallID, c.Result, c.Images = message.Get("tool_call_id").Str, result.Text, result.Images
		}
	case kind == "retriever" || kind == "guardrail":
		c = genai.OperationContent(e, genai.Operation(e, kind).Kind, input, output)
	case isRoot(e, kind):
		c.Input, c.Output = p.request(arguments(input)), p.answer(output)
	}
	if Failed(e) {
		c.Error = e.Attrs.String(statusKey)
	}
	return c
}

// ModelContent reads a generation's prompt, reply and tools.
func (p Parser) ModelContent(e *event.Event) (c parse.Content) {
	c.Input, c.Tools = p.Memo.Prompt(arguments(e.Attrs.String(InputKey)))
	c.Output = parse.Reply(e.Attrs.String(OutputKey))
	// The LangChain handler lists the tools on offer after the messages, each as a message of the role tool.
	end := len(c.Input)
	for end > 0 && c.Input[end-1].Role == parse.RoleTool && c.Input[end-1].CallID == "" &&
		declaredIn(c.Input[end-1]).Parameters != "" {
		end--
	}
	for _, m := range c.Input[end:] {
		c.Tools = append(c.Tools, declaredIn(m))
	}
	c.Input = c.Input[:end]
	genai.ReadTemplates(&c)
	return c
}

func declaredIn(m parse.Message) parse.Tool { return parse.DeclaredTool(gjson.Parse(m.Text)) }

// arguments takes off what @observe wraps a function's arguments in, where that loses none.
func arguments(input string) string {
	call := gjson.Parse(input)
	byPosition, byName := call.Get("args"), call.Get("kwargs")
	if !byPosition.IsArray() || !byName.IsObject() {
		return input
	}
	switch given := byPosition.Array(); {
	case len(given) == 0:
		return byName.Raw
	case len(given) == 1 && len(byName.Map()) == 0:
		return given[0].String()
	}
	return input
}

// request finds what a run was asked among its function's arguments: the last message, or the only text. With anything
// else it leaves that to the prompts of the run's model calls.
func (p Parser) request(input string) []parse.Message {
	given := gjson.Parse(input)
	if !gjson.Valid(input) || given.Type != gjson.JSON {
		return parse.Said(parse.RoleUser, parse.Unquote(input))
	}
	if messages := given.Get("messages"); messages.IsArray() || given.Get("0.role").Exists() {
		return p.last(parse.RoleUser, input)
	}
	if fields := given.Map(); len(fields) == 1 {
		for _, only := range fields {
			return parse.Said(parse.RoleUser, only.Str)
		}
	}
	return nil
}

func (p Parser) answer(output string) []parse.Message {
	given := gjson.Parse(output)
	if given.IsObject() && given.Get("messages").IsArray() { // a graph's state
		return p.last(parse.RoleAssistant, output)
	}
	reply := parse.Reply(cmp.Or(given.Get("output").Str, output))
	return slices.DeleteFunc(reply, func(m parse.Message) bool { return m.Text == "" || m.Text == "null" })
}

// last gives the last of some messages, if it has the role.
func (p Parser) last(role, messages string) []parse.Message {
	all, _ := p.Memo.Prompt(messages)
	if n := len(all); n > 0 && all[n-1].Role == role {
		return parse.Said(role, all[n-1].Text)
	}
	return nil
}

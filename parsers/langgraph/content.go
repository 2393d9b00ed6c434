package langgraph

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/langfuse"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	d := dialectOf(e)
	input, output := d.input(e), d.output(e)
	if input == genai.Hidden {
		input, c.Redacted = "", true
	}
	if output == genai.Hidden {
		output, c.Redacted = "", true
	}
	switch s := d.read(e); s.kind {
	case modelSpan:
		p.modelContent(e, input, output, &c)
	case toolSpan:
		toolContent(input, output, &c)
	case retrieverSpan:
		return genai.OperationContent(e, pb.Operation_RETRIEVAL, d.input(e), d.output(e))
	case chainSpan: // a graph's state holds the whole history, of which the last message is the news
		c.Input, c.Output = lastMessage(input), lastMessage(output)
		c.MarksErrors = true
		if s.name == s.node {
			c.Node = s.node
		}
	}
	return c
}

var format = &parse.MessageFormat{
	Append: func(to []parse.Message, item gjson.Result) []parse.Message { return append(to, readMessage(item)) },
}

func (p Parser) modelContent(e *event.Event, input, output string, c *parse.Content) {
	if e.Scope == langfuse.Scope {
		*c = langfuse.Parser(p).ModelContent(e)
		return
	}
	c.Input = p.Memo.AppendMessages(nil, gjson.Get(input, "messages.0"), format)
	for _, generation := range gjson.Get(output, "generations.0").Array() {
		reply := readMessage(generation.Get("message"))
		reply.Role = parse.RoleAssistant
		if reply.Text == "" && reply.Reasoning == "" {
			reply.Text = generation.Get("text").Str
		}
		c.Output = append(c.Output, reply)
	}
	if c.Input != nil && c.Output != nil {
		c.Tools = genai.Parser(p).DeclaredTools(e.Attrs)
		return
	}
	conventional := genai.Parser(p).StatedContent(e)
	c.Tools = conventional.Tools
	if c.Input == nil {
		c.Input = conventional.Input
	}
	if c.Output == nil {
		c.Output = conventional.Output
	}
}

func toolContent(input, output string, c *parse.Content) {
	c.Arguments = input
	// LangSmith and Traceloop wrap the arguments in an object of one key.
	if wrapper := gjson.Parse(input); wrapper.IsObject() && len(wrapper.Map()) == 1 {
		c.Arguments = cmp.Or(parse.Field(wrapper, "input", "args.0", "input_str").Str, input)
	} else if wrapper.Get("input_str").Exists() { // beside the run's metadata
		c.Arguments = parse.Field(wrapper, "inputs", "input_str").String()
	}
	result := toolResult(output)
	if update := parse.Last(result.Get("update.messages")); update.Exists() { // a Command
		result = fieldsOf(update)
	}
	c.CallID = result.Get("tool_call_id").Str
	if c.CallID != "" {
		result = result.Get("content")
	}
	read := parse.Result(result)
	c.Result, c.Images = cmp.Or(read.Text, result.Raw), read.Images
}

func lastMessage(state string) []parse.Message {
	all := parse.Field(gjson.Parse(state), "messages", "inputs.messages", "outputs.messages") // Traceloop wraps the state
	if last := parse.Last(all); last.IsObject() {
		return []parse.Message{readMessage(last)}
	}
	return nil
}

// fieldsOf looks inside LangChain's two wrappers for a serialized object.
func fieldsOf(object gjson.Result) gjson.Result {
	if kwargs := object.Get("kwargs"); kwargs.IsObject() {
		return kwargs
	}
	if data := object.Get("data"); data.IsObject() && object.Get("type").Exists() {
		return data
	}
	return object
}

func readMessage(serialized gjson.Result) parse.Message {
	fields := fieldsOf(serialized)
	class := strings.TrimSuffix(strings.TrimSuffix(parse.Last(serialized.Get("id")).Str, "Chunk"), "Message")
	message := parse.Message{
		Role:   parse.Role(cmp.Or(fields.Get("role").Str, class, fields.Get("type").Str)),
		Name:   fields.Get("name").Str,
		CallID: fields.Get("tool_call_id").Str,
	}
	if message.Role == parse.RoleAssistant && strings.Contains(fields.Raw, `"reasoning_content"`) {
		message.Reasoning = fields.Get("additional_kwargs.reasoning_content").Str
	}
	for _, call := range fields.Get("tool_calls").Array() {
		message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{
			ID: call.Get("id").Str, Name: call.Get("name").Str, Arguments: call.Get("args").Raw,
		})
	}
	if read := parse.AppendBlocks(make([]parse.Message, 0, 1), message, fields.Get("content")); len(read) > 0 {
		return read[len(read)-1]
	}
	return message
}

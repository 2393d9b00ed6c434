package genai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// conversationOf reads the prompt and the reply that a span states by the conventions: in its attributes, or else in
// its events.
func (p Parser) conversationOf(e *event.Event) (c parse.Content) {
	p.addDetails(&c, e.Attrs)
	if e.Kind != event.Span && c.Input == nil && c.Output == nil {
		p.addDetails(&c, e.Body.Entries())
	}
	var noted parse.Content
	for spanEvent := range e.SpanEvents() {
		p.addSpanEvent(&noted, spanEvent)
	}
	if !holdsDialogue(c.Input) && noted.Input != nil {
		c.Input = withSystem(c.Input, noted.Input)
	}
	if c.Output == nil {
		c.Output = noted.Output
	}
	c.Redacted = c.Redacted || noted.Redacted
	return c
}

func holdsDialogue(prompt []parse.Message) bool {
	return len(prompt) > 0 && prompt[len(prompt)-1].Role != parse.RoleSystem
}

// withSystem puts a system prompt before the messages, unless they start with it.
func withSystem(system, messages []parse.Message) []parse.Message {
	if len(system) == 0 || len(messages) > 0 && messages[0].Role == parse.RoleSystem &&
		parse.Readable(messages[0].Text) == parse.Readable(system[0].Text) {
		return messages
	}
	return append(system, messages...)
}

// addDetails reads the attributes of today's conventions.
func (p Parser) addDetails(c *parse.Content, attrs event.Attrs) {
	instructions := shown(c, attrs.String("gen_ai.system_instructions"))
	system := parse.TextOrBlocks(nil, parse.Message{Role: parse.RoleSystem}, instructions)
	prompt, _ := p.Memo.Prompt(shown(c, attrs.String("gen_ai.input.messages")))
	if c.Input != nil {
		prompt = append(c.Input, prompt...)
	}
	c.Input = withSystem(system, prompt)
	c.Output = append(c.Output, parse.Reply(shown(c, attrs.String("gen_ai.output.messages")))...)
}

func (p Parser) addSpanEvent(c *parse.Content, noted event.SpanEvent) {
	switch noted.Name {
	case detailsEvent:
		p.addDetails(c, noted.Attrs)
	case "gen_ai.content.prompt":
		prompt, _ := p.Memo.Prompt(noted.Attrs.String("gen_ai.prompt"))
		c.Input = append(c.Input, prompt...)
	case "gen_ai.content.completion":
		c.Output = append(c.Output, parse.Reply(noted.Attrs.String("gen_ai.completion"))...)
	default:
		addMessageEvent(c, noted.Name, nil, noted.Attrs)
	}
}

// addMessageEvent reads gen_ai.<role>.message or gen_ai.choice. The message is the body of a log record, or one
// attribute, or has an attribute for each field.
func addMessageEvent(c *parse.Content, name string, body event.Value, attrs event.Attrs) {
	role, isMessage := strings.CutSuffix(strings.TrimPrefix(name, "gen_ai."), ".message")
	to := &c.Input
	if name == choiceEvent {
		role, to = parse.RoleAssistant, &c.Output
	} else if !isMessage {
		return
	}
	m := parse.Message{Role: parse.Role(role)}
	whole := cmp.Or(body.String(), attrs.String("gen_ai.event.content"))
	if message := gjson.Parse(whole); message.IsObject() {
		if inner := message.Get("message"); inner.Exists() {
			message = inner
		}
		*to = parse.AppendMessage(*to, m.Role, message)
		return
	}
	text := shown(c, cmp.Or(attrs.String("content", "message", "message.content"), whole))
	if m.Role == parse.RoleAssistant && name == choiceEvent && strings.HasPrefix(text, "{") {
		*to = append(*to, parse.Reply(text)...)
		return
	}
	if m.Role == parse.RoleTool {
		m.CallID = attrs.String("id", "tool_call_id")
	}
	for _, call := range gjson.Parse(attrs.String("tool_calls", "message.tool_calls")).Array() {
		m.ToolCalls = append(m.ToolCalls, parse.Request(call))
	}
	*to = parse.TextOrBlocks(*to, m, text)
}

// flattenedMessages reads messages that are spread over attributes, by OpenInference or the first conventions.
func flattenedMessages(attrs event.Attrs, role string, prefixes ...string) (all []parse.Message) {
	for _, prefix := range prefixes {
		for _, m := range parse.Flattened(attrs, prefix) {
			all = appendFlattened(all, m, role)
		}
		if all != nil {
			break
		}
	}
	return all
}

func appendFlattened(all []parse.Message, m event.Attrs, role string) []parse.Message {
	role = cmp.Or(m.String("message.role", "role"), role)
	message := parse.Message{
		Role: parse.Role(role), Name: m.String("message.name", "name"),
		CallID: m.String("message.tool_call_id", "tool_call_id"), Reasoning: m.String("reasoning"),
	}
	// A list of texts has no key after the number.
	text := m.String("message.content", "content", "prompt.text", "completion.text", "user", "")
	if role == "thinking" { // OpenLLMetry's role for Anthropic's blocks
		return parse.AppendSaid(all, parse.Message{Role: parse.RoleAssistant, Reasoning: text})
	}
	for _, part := range parse.Flattened(m, "message.contents") {
		addFlattenedPart(&message, part, text == "")
	}
	for _, call := range append(parse.Flattened(m, "message.tool_calls"), parse.Flattened(m, "tool_calls")...) {
		message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{
			ID: call.String("tool_call.id", "id"), Name: call.String("tool_call.function.name", "name"),
			Arguments: call.String("tool_call.function.arguments", "arguments"),
		})
	}
	if name := m.String("message.function_call_name"); name != "" {
		arguments := m.String("message.function_call_arguments_json")
		message.ToolCalls = append(message.ToolCalls, parse.ToolRequest{Name: name, Arguments: arguments})
	}
	if message.Role == parse.RoleUser && message.CallID != "" { // as Anthropic sends a result
		message.Role = parse.RoleTool
	}
	return parse.TextOrBlocks(all, message, text)
}

// addFlattenedPart reads one of OpenInference's message contents. Its texts count unless the message has them whole.
func addFlattenedPart(m *parse.Message, part event.Attrs, withText bool) {
	text := part.String("message_content.text")
	switch kind := part.String("message_content.type"); kind {
	case "reasoning", "thinking":
		m.Reasoning = parse.JoinLines(m.Reasoning, text)
	case "image", "audio", "video", "document", "file":
		field := func(name string) string {
			prefix := "message_content." + kind + "."
			return part.String(prefix+kind+"."+name, prefix+name)
		}
		mark := parse.Mark(kind, field("mime_type"), cmp.Or(field("name"), field("url")))
		m.Text, m.Opaque = parse.JoinLines(parse.JoinLines(m.Text, mark), field("transcript")), true
		m.Images = parse.AppendImage(m.Images, mark, field("url"))
	default:
		if withText {
			m.Text = parse.JoinLines(m.Text, text)
		}
	}
}

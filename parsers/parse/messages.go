package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// AnyMessage reads a list of messages in the form of the GenAI conventions, OpenAI (Chat Completions and Responses),
// Anthropic, Bedrock, Gemini or the AI SDK.
var AnyMessage = &MessageFormat{Append: func(to []Message, item gjson.Result) []Message {
	return AppendMessage(to, RoleUser, item)
}}

// AppendMessage adds one message in any form that AnyMessage reads: its text, reasoning and requests as one Message,
// after each tool result that it holds. role applies if the message names none.
func AppendMessage(to []Message, role string, item gjson.Result) []Message {
	if item.Type == gjson.String { // an attribute's array has one JSON text for each message
		if inner := gjson.Parse(item.Str); isMessage(inner) {
			return AppendMessage(to, role, inner)
		}
		return AppendBlocks(to, Message{Role: role}, item)
	}
	m := Message{Role: role}
	var content, calls gjson.Result
	var typeName, id string
	hasRole := false
	item.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "role":
			if value.Str != "" {
				m.Role, hasRole = Role(value.Str), true
			}
		case "type":
			typeName = value.Str
		case "name":
			m.Name = value.Str
		case "parts", "content", "blocks", "refusal":
			if content.Type == gjson.Null || content.Raw == `""` || content.Raw == "[]" {
				content = value
			}
		case "tool_calls", "toolCalls", "function_call":
			if value.Type == gjson.JSON {
				calls = value
			}
		case "tool_call_id", "toolCallId":
			m.CallID = value.Str
		case "id":
			id = value.Str
		case "reasoning", "reasoning_content":
			m.Reasoning = cmp.Or(m.Reasoning, value.Str)
		case "audio":
			if transcript := value.Get("transcript"); transcript.Exists() {
				m.Text = JoinLines(Mark("audio", "", ""), transcript.Str)
			}
		}
		return true
	})
	if content.IsObject() && content.Get("parts").IsArray() { // a log record wraps a message of Gemini's
		return AppendMessage(to, m.Role, content)
	}
	switch {
	case hasRole:
	case typeName == "human" || typeName == "ai" || typeName == "system" || typeName == "tool":
		m.Role = Role(typeName)
	case typeName != "message" && calls.Type == gjson.Null && (typeName != "" || !content.Exists()),
		calls.IsObject() && !content.Exists():
		return appendItem(to, role, item)
	}
	if m.Role == RoleTool {
		m.CallID = cmp.Or(m.CallID, id)
	}
	for _, call := range calls.Array() {
		m.request(Request(call))
	}
	return AppendBlocks(to, m, content)
}

// Request reads a model's request to call a tool, in any provider's form.
func Request(call gjson.Result) ToolRequest { return block{kind: callBlock, body: call}.request() }

// appendItem adds a block that stands for itself in a list of messages, as those of OpenAI's Responses do.
func appendItem(to []Message, role string, item gjson.Result) []Message {
	b, m := readBlock(item), Message{Role: role}
	if b.kind == reasoningBlock || b.kind == callBlock || b.kind == hostedCallBlock || b.kind == hostedResultBlock {
		m.Role = RoleAssistant
	}
	if result, apart := m.add(b); apart {
		return append(to, result)
	}
	return AppendSaid(to, m)
}

// AppendBlocks adds m with some content, which is text, a block or a list of blocks. Tool results come before it.
func AppendBlocks(to []Message, m Message, content gjson.Result) []Message {
	results := len(to)
	if m.Role == RoleTool && !holdsCalls(content) {
		result := Result(content)
		m.Text, m.Images, m.Opaque = JoinLines(result.Text, m.Text), result.Images, m.Opaque || result.Opaque
		return append(to, m)
	}
	if content.Type == gjson.String { // as most are
		m.Text, content = JoinLines(m.Text, content.Str), gjson.Result{}
	}
	for _, item := range content.Array() {
		b := readBlock(item)
		if b.kind == unknownBlock && b.typeName == "" && !content.IsArray() { // structured output
			b = block{kind: textBlock, text: gjson.Result{Type: gjson.String, Str: item.Raw}}
		}
		if result, apart := m.add(b); apart {
			to = append(to, result)
		}
	}
	if m.Role == RoleTool && len(to) == results+1 {
		to[results].CallID, to[results].Name = cmp.Or(to[results].CallID, m.CallID), cmp.Or(to[results].Name, m.Name)
	}
	m.SplitThinking()
	return AppendSaid(to, m)
}

func holdsCalls(content gjson.Result) bool {
	if !content.IsArray() {
		return false
	}
	kind := readBlock(content.Get("0")).kind
	return kind == resultBlock || kind == hostedResultBlock || kind == callBlock
}

// SplitThinking moves the reasoning that some models write at the start of their text, between tags, to Reasoning.
func (m *Message) SplitThinking() {
	text := strings.TrimLeft(m.Text, " \n")
	if m.Role != RoleAssistant || !strings.HasPrefix(text, "<") {
		return
	}
	for _, tag := range []string{"think>", "thinking>", "reasoning>"} {
		if rest, opens := strings.CutPrefix(text[1:], tag); opens {
			thought, answer, _ := strings.Cut(rest, "</"+tag)
			m.Reasoning, m.Text = JoinLines(m.Reasoning, strings.TrimSpace(thought)), strings.TrimSpace(answer)
			return
		}
	}
}

var contentKeys = []string{"content", "parts", "blocks", "tool_calls", "toolCalls", "function_call"}

// isMessage tells a message from other JSON, such as a model's structured output.
func isMessage(json gjson.Result) bool {
	if !json.IsObject() {
		return false
	}
	if json.Get("role").Type == gjson.String {
		return slices.ContainsFunc(contentKeys, func(key string) bool { return json.Get(key).Exists() })
	}
	switch name := json.Get("type").Str; name {
	case "human", "ai", "system", "tool": // LangChain
		return json.Get("content").Exists() && json.Get("additional_kwargs").Exists()
	case "":
		return json.Get("parts.0").IsObject() && len(json.Map()) == 1 || json.Get("tool_calls.0").IsObject()
	default:
		return readBlock(json).isStep()
	}
}

// isMessageList goes by the first item, of which a role is enough: its content may be hidden or cut off.
func isMessageList(list gjson.Result) bool {
	first := list.Get("0")
	if first.Type == gjson.String {
		first = gjson.Parse(first.Str)
	}
	return list.IsArray() && (isMessage(first) || roles[strings.ToLower(first.Get("role").Str)] != "")
}

// isBlockList goes by the first item.
func isBlockList(list gjson.Result) bool {
	first := list.Get("0")
	if !list.IsArray() || !first.IsObject() {
		return false
	}
	b := readBlock(first)
	return b.isOnlyContent() || b.isStep()
}

// TextOrBlocks reads a value that is a list of content blocks, or else plain text, as what one role said.
func TextOrBlocks(to []Message, m Message, value string) []Message {
	if strings.HasPrefix(value, "[") && isBlockList(gjson.Parse(value)) {
		return AppendBlocks(to, m, gjson.Parse(value))
	}
	return AppendBlocks(to, m, gjson.Result{Type: gjson.String, Str: value})
}

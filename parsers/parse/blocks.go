package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// blockKind is what one block of a message's content is.
type blockKind int

const (
	unknownBlock blockKind = iota
	textBlock
	reasoningBlock
	attachmentBlock
	callBlock
	resultBlock
	// hostedCallBlock and hostedResultBlock are of a tool that the provider runs while the model answers.
	hostedCallBlock
	hostedResultBlock
)

// blockKinds has the types of block of the GenAI conventions, OpenAI, Anthropic, Bedrock, Gemini, LangChain and the
// AI SDK. Bedrock and Gemini name the type by a key.
var blockKinds = index(map[blockKind][]string{
	textBlock: {
		"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal", "json", "compaction",
		"search_result", "citationsContent", "guardContent", "injected", "interrupt_response", "interruptResponse",
	},
	reasoningBlock: {
		"reasoning", "thinking", "redacted_thinking", "redacted-reasoning", "reasoningContent", "reasoning_content",
	},
	attachmentBlock: {
		"image", "image_url", "image-url", "image-data", "input_image", "computer_screenshot", "audio", "audio-url",
		"input_audio", "video", "video-url", "file", "file-data", "input_file", "hosted_file", "container_upload",
		"document", "document-url", "uri", "blob", "binary", "media", "resource_link",
		"inlineData", "inline_data", "fileData", "file_data",
	},
	callBlock: {
		"tool_call", "tool-call", "tool_use", "toolUse", "function", "function_call", "functionCall",
		"custom_tool_call", "computer_call", "local_shell_call", "shell_call", "apply_patch_call",
	},
	resultBlock: {
		"tool_call_response", "tool-result", "tool_result", "toolResult", "function_response", "functionResponse",
		"function_call_result",
	},
	hostedCallBlock: {"server_tool_use", "mcp_tool_use", "executableCode", "executable_code"},
	hostedResultBlock: {
		"server_tool_call_response", "codeExecutionResult", "code_execution_result",
	},
})

func index(names map[blockKind][]string) map[string]blockKind {
	kinds := map[string]blockKind{}
	for kind, list := range names {
		for _, name := range list {
			kinds[name] = kind
		}
	}
	return kinds
}

// kindOfBlock also knows the families to which providers keep adding, such as web_search_call.
func kindOfBlock(name string) blockKind {
	switch kind := blockKinds[name]; {
	case kind != unknownBlock:
		return kind
	case strings.HasSuffix(name, "_call_output"):
		return resultBlock
	case strings.HasSuffix(name, "_tool_result"):
		return hostedResultBlock
	case strings.HasSuffix(name, "_call"):
		return hostedCallBlock
	}
	return unknownBlock
}

// block is one piece of a message's content.
type block struct {
	kind     blockKind
	typeName string
	// body holds the fields: the block itself, or what stands under the key that names its type.
	body gjson.Result
	text gjson.Result
	keys int
}

// readBlock passes over the block once, since it may be long.
func readBlock(json gjson.Result) (b block) {
	if json.Type == gjson.String {
		return block{kind: textBlock, text: json}
	}
	var thought bool
	var keyed block
	json.ForEach(func(key, value gjson.Result) bool {
		if value.Type == gjson.Null {
			return true
		}
		b.keys++
		switch key.Str {
		case "type", "block_type":
			b.typeName = value.Str
		case "text", "json":
			b.text = value
		case "content":
			if !b.text.Exists() {
				b.text = value
			}
		case "thought":
			thought = value.Bool()
		default:
			if value.IsObject() && blockKinds[key.Str] != unknownBlock {
				keyed = block{kind: blockKinds[key.Str], typeName: key.Str, body: value}
			}
		}
		return true
	})
	b.body = json
	switch {
	case b.typeName != "":
		b.kind = kindOfBlock(b.typeName)
	case keyed.kind != unknownBlock:
		keyed.keys = b.keys
		return keyed
	case b.text.Exists() && thought:
		b.kind = reasoningBlock
	case b.text.Exists():
		b.kind = textBlock
	}
	return b
}

// words gives the text of a block of text or of reasoning.
func (b block) words() string {
	words := b.text
	if words.Type == gjson.String {
		return words.Str
	}
	if !words.Exists() || words.Raw == "[]" {
		words = Field(b.body, "thinking", "reasoning", "summary", "refusal", "reasoningText.text",
			"reasoning_content.text", "text.text", "text", "content", "response")
	}
	if words.IsArray() && words.Raw != "[]" {
		return ResultText(words)
	}
	if words.Raw == "[]" {
		return ""
	}
	return cmp.Or(words.Get("value").Str, words.String())
}

func (b block) callID() string {
	return Field(b.body, "call_id", "callId", "toolCallId", "toolUseId", "tool_use_id", "tool_call_id", "id").String()
}

func (b block) request() ToolRequest {
	request := ToolRequest{
		ID:   b.callID(),
		Name: Field(b.body, "name", "function.name", "toolName", "tool_name").Str,
		Arguments: Field(b.body, "arguments", "function.arguments", "input", "args", "server_tool_call", "action",
			"operation", "queries", "code", "inputs").String(),
		Hosted: b.kind == hostedCallBlock || Field(b.body, "builtin", "providerExecuted").Bool(),
	}
	if request.Name == "" {
		request.Name = b.toolOfType()
	}
	if request.Hosted {
		request.Result = ResultText(Field(b.body, "results", "outputs", "output", "error"))
	}
	return request
}

// toolOfType names the tool of a block that has only a type, such as web_search_call.
func (b block) toolOfType() string {
	if strings.HasPrefix(b.typeName, "executable") || strings.HasPrefix(b.typeName, "code") &&
		b.kind == hostedResultBlock {
		return "code_execution"
	}
	name, _, _ := strings.Cut(b.typeName, "_tool_")
	return strings.TrimSuffix(name, "_call")
}

// result reads a tool's result as a message of its own.
func (b block) result() Message {
	value := Field(b.body, "response", "result", "output.value", "output.text", "output", "outputs",
		"server_tool_call_response", "content")
	m := Result(value)
	m.Role, m.Name, m.CallID = RoleTool, Field(b.body, "name", "toolName").Str, b.callID()
	m.Failed = Field(b.body, "is_error", "isError").Bool() || b.body.Get("status").Str == "error"
	return m
}

// ResultText is the text of Result.
func ResultText(value gjson.Result) string { return Result(value).Text }

// Result reads what a tool returned: a list of content blocks becomes text and images, and other JSON stays as it is.
func Result(value gjson.Result) Message {
	if !value.IsArray() {
		return Message{Text: value.String()}
	}
	var m Message
	blocks := true
	value.ForEach(func(_, item gjson.Result) bool {
		b := readBlock(item)
		blocks = item.IsObject() && b.isOnlyContent()
		if blocks {
			m.add(b)
		}
		return blocks
	})
	if !blocks || m.Text == "" {
		return Message{Text: value.Raw}
	}
	return m
}

// isOnlyContent tells a content block from a row of a tool's own data that happens to have a text or a type.
func (b block) isOnlyContent() bool {
	switch {
	case b.kind == textBlock && b.typeName == "":
		return b.keys == 1 && !b.body.Get("content").Exists()
	case b.kind == textBlock:
		return b.text.Exists()
	case b.kind == attachmentBlock:
		return Field(b.body, "source", "data", "image_url", "file_id", "file_data", "modality", "uri").Exists()
	}
	return false
}

// isStep tells reasoning, a tool's call or its result from other data whose type happens to end like one.
func (b block) isStep() bool {
	if b.kind == unknownBlock || b.kind == textBlock || b.kind == attachmentBlock {
		return false
	}
	return b.kind == reasoningBlock || b.callID() != "" || !b.body.Get("type").Exists() || b.body.Get("name").Exists()
}

// add takes in a block. It gives a tool's result that is no part of this message.
func (m *Message) add(b block) (result Message, apart bool) {
	switch b.kind {
	case textBlock:
		m.Text = JoinLines(m.Text, b.words())
	case reasoningBlock:
		m.Reasoning = JoinLines(m.Reasoning, b.words())
	case attachmentBlock:
		m.attach(b)
	case callBlock, hostedCallBlock:
		m.request(b.request())
	case resultBlock, hostedResultBlock:
		result = b.result()
		return result, !m.answerHosted(b, result)
	case unknownBlock:
		m.Text = JoinLines(m.Text, b.body.Get("text").Str)
	}
	return result, false
}

// request adds a tool request, unless the message has it already: LangChain lists some among the blocks too.
func (m *Message) request(r ToolRequest) {
	same := func(held ToolRequest) bool { return held.ID == r.ID && held.Name == r.Name }
	if r.ID == "" || !slices.ContainsFunc(m.ToolCalls[max(0, len(m.ToolCalls)-nearbyRequests):], same) {
		m.ToolCalls = append(m.ToolCalls, r)
	}
}

// nearbyRequests bounds how far back in one message a request is looked for.
const nearbyRequests = 256

// answerHosted takes a result in a model's own message for that of a tool that the provider ran.
func (m *Message) answerHosted(b block, result Message) bool {
	if m.Role != RoleAssistant {
		return false
	}
	for i := len(m.ToolCalls) - 1; i >= max(0, len(m.ToolCalls)-nearbyRequests); i-- {
		if call := &m.ToolCalls[i]; call.ID == result.CallID && call.Result == "" && (call.Hosted || call.ID != "") {
			call.Hosted, call.Result = true, result.Text
			return true
		}
	}
	if b.kind == hostedResultBlock {
		m.ToolCalls = append(m.ToolCalls, ToolRequest{
			ID: result.CallID, Name: cmp.Or(result.Name, b.toolOfType()), Hosted: true, Result: result.Text,
		})
	}
	return b.kind == hostedResultBlock
}

// JoinLines puts two texts on lines of their own. Either may be empty.
func JoinLines(a, b string) string {
	if a == "" || b == "" {
		return cmp.Or(a, b)
	}
	return a + "\n" + b
}

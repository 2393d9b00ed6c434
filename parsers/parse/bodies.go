package parse

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Prompt reads what a model was given, in whichever form a runtime kept it: the body of a request to OpenAI,
// Anthropic, Bedrock or Gemini, a list of messages or of blocks, one message, or else the user's plain text.
// Only a body gives tools.
func (m *Memo) Prompt(value string) ([]Message, []Tool) {
	json := gjson.Parse(value)
	switch {
	case value == "" || value == "[]":
		return nil, nil
	case isMessageList(json):
		return m.AppendMessages(nil, json, AnyMessage), nil
	case json.IsObject():
		if messages, tools, isBody := m.request(json); isBody {
			return messages, tools
		}
		if isMessage(json) {
			return AppendMessage(nil, RoleUser, json), nil
		}
	}
	return TextOrBlocks(nil, Message{Role: RoleUser}, Unquote(value)), nil
}

func (m *Memo) request(body gjson.Result) (messages []Message, tools []Tool, isBody bool) {
	var history, system, declared gjson.Result
	var read func(key, value gjson.Result) bool
	read = func(key, value gjson.Result) bool { // one pass, since the history is long
		switch key.Str {
		case "messages", "contents", "input", "prompt":
			if value.IsArray() || value.Type == gjson.String && !history.Exists() {
				history = value
			}
		case "system", "instructions", "systemInstruction", "system_instruction":
			system = value
		case "tools", "functions":
			declared = value
		case "config", "toolConfig":
			value.ForEach(read)
		}
		return true
	}
	body.ForEach(read)
	if !history.Exists() {
		return nil, nil, false
	}
	return m.AppendMessages(SystemPrompt(system), history, AnyMessage), m.Tools(declared), true
}

// SystemPrompt reads a system prompt that is given apart from the history: text, blocks, or a message of Gemini's.
func SystemPrompt(system gjson.Result) []Message {
	if parts := system.Get("parts"); system.IsObject() && parts.Exists() {
		system = parts
	}
	return AppendBlocks(nil, Message{Role: RoleSystem}, system)
}

// Reply reads what a model answered, in whichever form a runtime kept it: the body of a response of OpenAI,
// Anthropic, Bedrock or Gemini, the pieces of Gemini's stream, a list of messages or of blocks, one message, or else
// plain text. Other JSON is structured output, and so is text.
func Reply(value string) (reply []Message) {
	json := gjson.Parse(value)
	switch {
	case value == "" || value == "[]":
		return nil
	case json.IsObject():
		if reply, isBody := response(json); isBody {
			return reply
		}
	case json.IsArray() && json.Get("0.candidates").IsArray():
		return streamed(json)
	case isMessageList(json) && (json.Get("0").Type == gjson.String || json.Get("#(role)").Exists() ||
		!isBlockList(json)):
		return appendReplies(nil, json)
	}
	return TextOrBlocks(nil, Message{Role: RoleAssistant}, Unquote(value))
}

func appendReplies(to []Message, list gjson.Result) []Message {
	for _, item := range list.Array() {
		to = AppendMessage(to, RoleAssistant, item)
	}
	return to
}

func response(body gjson.Result) (reply []Message, isBody bool) {
	switch output := body.Get("output"); {
	case isMessageList(output):
		return appendReplies(nil, output), true
	case isMessage(output.Get("message")):
		return appendReplies(nil, output.Get("message")), true
	case isMessage(body):
		return appendReplies(nil, body), true
	case isMessage(body.Get("message")):
		return appendReplies(nil, body.Get("message")), true
	}
	for _, choice := range body.Get("choices").Array() {
		if message := Field(choice, "message", "delta", "text"); message.Exists() {
			reply, isBody = AppendMessage(reply, RoleAssistant, message), true
		}
	}
	for _, candidate := range body.Get("candidates").Array() {
		if Field(candidate, "content.parts", "finishReason", "finish_reason").Exists() {
			reply, isBody = AppendCandidate(reply, candidate), true
		}
	}
	return reply, isBody
}

// AppendCandidate adds a reply of Gemini's, after the search that it is grounded in, if any.
func AppendCandidate(to []Message, candidate gjson.Result) []Message {
	grounding := Field(candidate, "groundingMetadata", "grounding_metadata")
	queries := Field(grounding, "webSearchQueries", "web_search_queries", "retrievalQueries", "retrieval_queries")
	sources := Field(grounding, "groundingChunks", "grounding_chunks")
	if queries.Exists() || sources.Exists() {
		to = append(to, Message{Role: RoleAssistant, ToolCalls: []ToolRequest{
			{Name: "grounding_search", Arguments: queries.Raw, Hosted: true, Result: sources.Raw},
		}})
	}
	return AppendBlocks(to, Message{Role: RoleAssistant}, candidate.Get("content.parts"))
}

// streamed joins the pieces of a stream into one message.
func streamed(pieces gjson.Result) []Message {
	whole := Message{Role: RoleAssistant}
	var text, reasoning strings.Builder
	for _, piece := range pieces.Array() {
		for _, m := range AppendCandidate(nil, piece.Get("candidates.0")) {
			text.WriteString(m.Text)
			reasoning.WriteString(m.Reasoning)
			whole.ToolCalls = append(whole.ToolCalls, m.ToolCalls...)
			whole.Images = append(whole.Images, m.Images...)
			whole.Opaque = cmp.Or(whole.Opaque, m.Opaque)
		}
	}
	whole.Text, whole.Reasoning = text.String(), reasoning.String()
	return AppendSaid(nil, whole)
}

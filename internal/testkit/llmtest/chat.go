package llmtest

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/synapsee/synapsee/internal/engine/llm"
)

// chat is the Chat Completions API. It passes reasoning as DeepSeek does.
type chat struct{}

func (chat) key(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (chat) read(body request) (r llm.Request, err error) {
	r.MaxTokens = cmp.Or(body.Get("max_completion_tokens").Int(), body.Get("max_tokens").Int())
	r.Schema, _ = body.Get("response_format.json_schema.schema").Value().(object)
	for _, tool := range body.Get("tools.#.function").Array() {
		r.Tools = append(r.Tools, llm.Tool{
			Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: tool.Get("parameters").Value(),
		})
	}
	for _, message := range body.Get("messages").Array() {
		m := llm.Message{
			Role: llm.Role(message.Get("role").Str), Text: textOf(message.Get("content")),
			CallID: message.Get("tool_call_id").Str,
		}
		for _, call := range message.Get("tool_calls").Array() {
			m.Calls = append(m.Calls, llm.Call{
				ID: call.Get("id").Str, Name: call.Get("function.name").Str,
				Arguments: []byte(call.Get("function.arguments").Str),
			})
		}
		if message.Get("reasoning_content").Str == thinking {
			m.Thought = new(llm.Thought)
		}
		switch {
		case !message.Get("content").Exists() && len(m.Calls) == 0:
			return r, errors.New("a message needs content or tool_calls")
		case m.Role == "system", m.Role == "developer":
			r.System += m.Text
		default:
			r.Messages = append(r.Messages, m)
		}
	}
	return r, nil
}

func (chat) problem(status int, message string) object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"type": kind, "message": message, "param": nil, "code": nil}}
}

func chunk(usage any, choices ...object) object {
	return object{
		"id": "chatcmpl-scripted", "object": "chat.completion.chunk", "created": 1, "model": "scripted",
		"choices": append([]object{}, choices...), "usage": usage,
	}
}

func (send sender) delta(delta object, reason any) {
	send("", chunk(nil, object{"index": 0, "delta": delta, "finish_reason": reason}))
}

func (chat) begin(send sender, a Answer, _ request) {
	send.delta(object{"role": "assistant", "content": ""}, nil)
	if a.Thinks {
		send.delta(object{"reasoning_content": thinking}, nil)
	}
	for _, piece := range pieces(a.Text) {
		send.delta(object{"content": piece}, nil)
	}
}

func (chat) end(send sender, a Answer, body request) {
	for i, call := range a.Calls {
		send.delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function",
			"function": object{"name": call.Name, "arguments": ""}}}}, nil)
		for _, piece := range pieces(string(call.Arguments)) {
			send.delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	send.delta(object{}, map[llm.Stop]string{llm.Done: "stop", llm.WantsTools: "tool_calls", llm.OutOfRoom: "length",
		llm.Refused: "content_filter"}[a.Stop])
	if u := a.Usage; body.Get("stream_options.include_usage").Bool() {
		send("", chunk(object{
			"prompt_tokens": u.Input(), "completion_tokens": u.Generated(), "total_tokens": u.Input() + u.Generated(),
			"prompt_tokens_details":     object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
			"completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
		}))
	}
	send("", "[DONE]")
}

func (api chat) fail(send sender) {
	send("", api.problem(http.StatusInternalServerError, "Overloaded"))
}

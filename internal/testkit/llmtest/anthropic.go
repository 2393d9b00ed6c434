package llmtest

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/synapsee/synapsee/internal/engine/llm"
)

type anthropic struct{}

func (anthropic) key(r *http.Request) string { return r.Header.Get("X-Api-Key") }

func (anthropic) read(body request) (r llm.Request, err error) {
	r.System, r.MaxTokens = textOf(body.Get("system")), body.Get("max_tokens").Int()
	r.Schema, _ = body.Get("output_config.format.schema").Value().(object)
	if body.header.Get("Anthropic-Version") == "" || r.MaxTokens < 1 {
		return r, errors.New("anthropic-version and max_tokens are required")
	}
	for _, tool := range body.Get("tools").Array() {
		r.Tools = append(r.Tools, llm.Tool{
			Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: tool.Get("input_schema").Value(),
		})
	}
	for i, message := range body.Get("messages").Array() {
		m, blocks := llm.Message{Role: llm.Role(message.Get("role").Str)}, message.Get("content").Array()
		if len(blocks) == 0 || m.Role != llm.User && m.Role != llm.Assistant {
			return r, errors.New("a message needs content, and the role user or assistant")
		}
		for _, block := range blocks {
			switch kind := block.Get("type").Str; {
			case kind == "thinking" &&
				(block.Get("signature").Str != signature(body, i) || block.Get("thinking").Str != thinking):
				return r, errors.New("invalid signature in thinking block: the block is bound to a different conversation")
			case kind == "thinking":
				m.Thought = new(llm.Thought)
			case kind == "tool_use" && block.Get("input").IsObject():
				m.Calls = append(m.Calls, llm.Call{
					ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: []byte(block.Get("input").Raw),
				})
			case kind == "tool_result" && m.Text == "":
				r.Messages = append(r.Messages, llm.Message{
					Role: llm.ToolResult, CallID: block.Get("tool_use_id").Str, Text: textOf(block.Get("content")),
					Failed: block.Get("is_error").Bool(),
				})
			case strings.TrimSpace(textOf(block)) != "":
				m.Text += textOf(block)
			default:
				return r, errors.New("text must not be blank, a tool's input must be an object, and results must come " +
					"before text")
			}
		}
		if m.Text != "" || len(m.Calls) > 0 {
			r.Messages = append(r.Messages, m)
		}
	}
	return r, nil
}

func (anthropic) problem(status int, message string) object {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}[status]
	return object{"type": "error", "error": object{"type": cmp.Or(kind, "api_error"), "message": message}}
}

// signature binds a thinking block to the system prompt, the tools and the first messages of a request, cache marks
// aside.
func signature(body request, messages int) string {
	before := body.Get("system").Raw + body.Get("tools").Raw
	for _, message := range body.Get("messages").Array()[:messages] {
		before += strings.ReplaceAll(message.Raw, `,"cache_control":{"type":"ephemeral"}`, "")
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(before)))
}

// textIndex is that of the block after any thinking.
func textIndex(a Answer) int {
	if a.Thinks {
		return 1
	}
	return 0
}

func (anthropic) begin(send sender, a Answer, body request) {
	send.event("message_start", object{"message": object{
		"id": "msg_scripted", "type": "message", "role": "assistant", "model": "scripted", "content": []any{},
		"stop_reason": nil,
		"usage": object{
			"input_tokens": a.Usage.Fresh, "cache_read_input_tokens": a.Usage.CacheRead,
			"cache_creation_input_tokens": a.Usage.CacheWrite, "output_tokens": 1,
		},
	}})
	send.event("ping", object{})
	if a.Thinks {
		send.event("content_block_start", object{
			"index": 0, "content_block": object{"type": "thinking", "thinking": "", "signature": ""},
		})
		send.event("content_block_delta", object{
			"index": 0, "delta": object{"type": "thinking_delta", "thinking": thinking},
		})
		send.event("content_block_delta", object{
			"index": 0, "delta": object{
				"type": "signature_delta", "signature": signature(body, int(body.Get("messages.#").Int())),
			},
		})
		send.event("content_block_stop", object{"index": 0})
	}
	if a.Text != "" {
		send.event("content_block_start", object{
			"index": textIndex(a), "content_block": object{"type": "text", "text": ""},
		})
	}
	for _, piece := range pieces(a.Text) {
		send.event("content_block_delta", object{
			"index": textIndex(a), "delta": object{"type": "text_delta", "text": piece},
		})
	}
}

func (anthropic) end(send sender, a Answer, _ request) {
	index := textIndex(a)
	if a.Text != "" {
		send.event("content_block_stop", object{"index": index})
		index++
	}
	for _, call := range a.Calls {
		send.event("content_block_start", object{
			"index": index, "content_block": object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}},
		})
		for _, piece := range pieces(string(call.Arguments)) {
			send.event("content_block_delta", object{
				"index": index, "delta": object{"type": "input_json_delta", "partial_json": piece},
			})
		}
		send.event("content_block_stop", object{"index": index})
		index++
	}
	reason := map[llm.Stop]string{llm.Done: "end_turn", llm.WantsTools: "tool_use", llm.OutOfRoom: "max_tokens",
		llm.Refused: "refusal"}[a.Stop]
	send.event("message_delta", object{"delta": object{"stop_reason": reason, "stop_sequence": nil}, "usage": object{
		"output_tokens": a.Usage.Generated(), "output_tokens_details": object{"thinking_tokens": a.Usage.Reasoning},
	}})
	send.event("message_stop", object{})
}

func (api anthropic) fail(send sender) { send("error", api.problem(529, "Overloaded")) }

package llmtest

import (
	"errors"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/engine/llm"
)

// responses is OpenAI's Responses API, which has the keys and the errors of the older one.
type responses struct{ chat }

func (responses) read(body request) (r llm.Request, err error) {
	r.System, r.MaxTokens = body.Get("instructions").Str, body.Get("max_output_tokens").Int()
	r.Schema, _ = body.Get("text.format.schema").Value().(object)
	if body.Get("store").Type != gjson.False {
		return r, errors.New("this server stores no response")
	}
	for _, tool := range body.Get("tools").Array() {
		if tool.Get("strict").Type != gjson.False {
			return r, errors.New("a strict tool must require all its arguments")
		}
		r.Tools = append(r.Tools, llm.Tool{
			Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: tool.Get("parameters").Value(),
		})
	}
	reply := func() *llm.Message {
		if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != llm.Assistant {
			r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant})
		}
		return &r.Messages[len(r.Messages)-1]
	}
	for _, item := range body.Get("input").Array() {
		switch kind := item.Get("type").Str; {
		case kind == "reasoning" && item.Get("encrypted_content").Str != thinking:
			return r, errors.New("the item was not found: items are not kept when store is false")
		case kind == "reasoning":
			reply().Thought = new(llm.Thought)
		case kind == "function_call":
			m := reply()
			m.Calls = append(m.Calls, llm.Call{
				ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: []byte(item.Get("arguments").Str),
			})
		case kind == "function_call_output":
			r.Messages = append(r.Messages, llm.Message{
				Role: llm.ToolResult, CallID: item.Get("call_id").Str, Text: item.Get("output").Str,
			})
		case item.Get("role").Str == "assistant":
			reply().Text += textOf(item.Get("content"))
		default:
			r.Messages = append(r.Messages, llm.Message{Role: llm.User, Text: textOf(item.Get("content"))})
		}
	}
	return r, nil
}

func (responses) begin(send sender, a Answer, _ request) {
	send.event("response.created", object{
		"response": object{"id": "resp_scripted", "status": "in_progress", "output": []any{}, "error": nil},
	})
	for _, piece := range pieces(a.Text) {
		send.event("response.output_text.delta", object{"item_id": "msg_scripted", "delta": piece})
	}
}

func (responses) end(send sender, a Answer, _ request) {
	output := []object{}
	if a.Thinks {
		output = append(output, object{
			"type": "reasoning", "id": "rs_scripted", "summary": []any{}, "encrypted_content": thinking,
		})
	}
	if a.Text != "" {
		output = append(output, object{
			"type": "message", "id": "msg_scripted", "role": "assistant",
			"content": []object{{"type": "output_text", "text": a.Text}},
		})
	}
	for _, call := range a.Calls {
		output = append(output, object{
			"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name,
			"arguments": string(call.Arguments),
		})
	}
	for i, item := range output {
		send.event("response.output_item.done", object{"output_index": i, "item": item})
	}
	u := a.Usage
	response := object{"id": "resp_scripted", "status": "completed", "output": output, "usage": object{
		"input_tokens": u.Input(), "output_tokens": u.Generated(), "total_tokens": u.Input() + u.Generated(),
		"input_tokens_details":  object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": u.Reasoning},
	}}
	if reason := map[llm.Stop]string{llm.OutOfRoom: "max_output_tokens",
		llm.Refused: "content_filter"}[a.Stop]; reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	send.event("response."+response["status"].(string), object{"response": response})
}

func (responses) fail(send sender) {
	send.event("response.failed", object{
		"response": object{"status": "failed", "error": object{"code": "server_error", "message": "Overloaded"}},
	})
}

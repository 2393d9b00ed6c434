package llm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

func newAnthropic(cfg Config) api {
	options := []option.RequestOption{option.WithEnvironmentProduction(), option.WithHTTPClient(http.DefaultClient)}
	if cfg.URL != "" {
		// the SDK adds it
		options = append(options, option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(cfg.URL, "/"), "/v1")))
	}
	if cfg.Key != "" {
		options = append(options, option.WithAPIKey(cfg.Key))
	}
	service := anthropic.NewMessageService(options...) // unlike the client, a service reads no environment
	return func(ctx context.Context, request Request, out *Reply, onText func(string)) error {
		params, digest := anthropicParams(cfg.Name, request)
		stream := service.NewStreaming(ctx, params)
		defer stream.Close()
		var message anthropic.Message
		arguments := map[int64]string{} // the SDK's own copy is emptied if it is not JSON
		for stream.Next() {
			event := stream.Current()
			if err := message.Accumulate(event); err != nil {
				return err
			}
			arguments[event.Index] += event.Delta.PartialJSON
			onText(event.Delta.Text)
		}
		u := message.Usage
		thinking := u.OutputTokensDetails.ThinkingTokens
		out.Usage = resolve.Tokens{
			Fresh: u.InputTokens, CacheRead: u.CacheReadInputTokens, CacheWrite: u.CacheCreationInputTokens,
			Output: u.OutputTokens - thinking, Reasoning: thinking,
		}
		if refused, is := errors.AsType[*anthropic.Error](stream.Err()); is {
			return refusal{refused.StatusCode, refused.RawJSON()}
		} else if stream.Err() != nil || message.StopReason == "" {
			return stream.Err()
		}
		thought := &Thought{after: digest}
		for i, block := range message.Content {
			switch block.Type {
			case "tool_use":
				out.Calls = append(out.Calls,
					newCall(block.ID, block.Name, cmp.Or(arguments[int64(i)], string(block.Input))))
			case "thinking", "redacted_thinking":
				out.Thought = thought
			}
			if block.Type != "text" || strings.TrimSpace(block.Text) != "" {
				part, _ := json.Marshal(block.ToParam()) // it was decoded from JSON
				thought.parts = append(thought.parts, part)
			}
		}
		out.Stop = cmp.Or(anthropicStops[message.StopReason], Done)
		return nil
	}
}

var anthropicStops = map[anthropic.StopReason]Stop{
	"max_tokens": OutOfRoom, "model_context_window_exceeded": OutOfRoom, "refusal": Refused,
}

// anthropicParams also gives a digest of the conversation. A thinking block is bound to all that came before it, and is
// refused once any of that has changed.
// So a reply goes without its thinking unless its digest is that of what it follows.
func anthropicParams(name string, request Request) (params anthropic.MessageNewParams, digest string) {
	params = anthropic.MessageNewParams{Model: name, MaxTokens: request.MaxTokens}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System}}
	}
	if request.Schema != nil {
		params.OutputConfig.Format.Schema = request.Schema
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.schema()),
		}})
	}
	hash := sha256.New()
	sent := json.NewEncoder(hash)
	_ = sent.Encode(params) // what cannot be encoded cannot be sent either
	for _, m := range request.Messages {
		role, blocks := anthropic.MessageParamRoleUser, anthropicBlocks(m)
		if m.Thought != nil && m.Thought.after == string(hash.Sum(nil)) {
			blocks = nil
			for _, part := range m.Thought.parts {
				blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](part))
			}
		}
		_ = sent.Encode(blocks)
		if m.Role == Assistant {
			role = anthropic.MessageParamRoleAssistant
		}
		// The results of one message's calls must all be in the next.
		if n := len(params.Messages); n > 0 && params.Messages[n-1].Role == role {
			params.Messages[n-1].Content = append(params.Messages[n-1].Content, blocks...)
		} else if len(blocks) > 0 {
			params.Messages = append(params.Messages, anthropic.MessageParam{Role: role, Content: blocks})
		}
	}
	// A request with tools is sent again with their results, and nothing is cached unasked.
	if n := len(params.Messages); n > 0 && len(params.Tools) > 0 {
		last := params.Messages[n-1].Content
		if mark := last[len(last)-1].GetCacheControl(); mark != nil {
			*mark = anthropic.NewCacheControlEphemeralParam()
		}
	}
	return params, string(hash.Sum(nil))
}

// anthropicBlocks leaves out blank text, which the API refuses.
func anthropicBlocks(m Message) (blocks []anthropic.ContentBlockParamUnion) {
	if m.Role == ToolResult {
		return append(blocks,
			anthropic.NewToolResultBlock(m.CallID, cmp.Or(strings.TrimSpace(m.Text), "(empty)"), m.Failed))
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, anthropic.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, call.object(), call.Name))
	}
	return blocks
}

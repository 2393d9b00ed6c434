package model

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/shared"

	"github.com/synapsee/synapsee/internal/resolve"
)

func newOpenAI(cfg Config) api {
	options := []option.RequestOption{option.WithEnvironmentProduction()}
	if cfg.URL != "" {
		options = append(options, option.WithBaseURL(cfg.URL))
	}
	if cfg.Key != "" {
		options = append(options, option.WithAPIKey(cfg.Key))
	}
	service := openai.NewChatCompletionService(options...) // unlike the client, a service reads no environment
	return func(ctx context.Context, request Request, out *Reply, onText func(string)) error {
		stream := service.NewStreaming(ctx, openAIParams(cfg, request))
		defer stream.Close()
		// The SDK's accumulator drops chunks whose id changes and adds up usage, and compatible servers do both.
		calls := map[int64]struct{ id, name, arguments string }{}
		var stop Stop
		for stream.Next() {
			chunk := stream.Current()
			if u := chunk.Usage; u.PromptTokens+u.CompletionTokens > 0 {
				cached, reasoning := u.PromptTokensDetails.CachedTokens, u.CompletionTokensDetails.ReasoningTokens
				out.Usage = resolve.Tokens{Fresh: u.PromptTokens - cached, CacheRead: cached, Output: u.CompletionTokens - reasoning, Reasoning: reasoning}
			}
			for _, choice := range chunk.Choices {
				onText(choice.Delta.Content + choice.Delta.Refusal)
				for _, piece := range choice.Delta.ToolCalls {
					call := calls[piece.Index]
					call.id, call.name, call.arguments = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name), call.arguments+piece.Function.Arguments
					calls[piece.Index] = call
				}
				if choice.FinishReason != "" {
					stop = cmp.Or(openAIStops[choice.FinishReason], Done)
				}
			}
		}
		if refused, is := errors.AsType[*openai.Error](stream.Err()); is {
			return refusal{refused.StatusCode, refused.RawJSON()}
		} else if broken, is := errors.AsType[*ssestream.StreamError](stream.Err()); is {
			return refusal{body: string(broken.Event.Data)}
		} else if stream.Err() != nil || stop == "" {
			return stream.Err()
		}
		for _, i := range slices.Sorted(maps.Keys(calls)) {
			out.Calls = append(out.Calls, newCall(calls[i].id, calls[i].name, calls[i].arguments))
		}
		out.Stop = stop
		return nil
	}
}

var openAIStops = map[string]Stop{"length": OutOfRoom, "content_filter": Refused}

func openAIParams(cfg Config, request Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: cfg.Name, StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)}}
	// OpenAI's reasoning models refuse the older field, and many compatible servers ignore the newer.
	if cfg.URL == "" || strings.Contains(cfg.URL, ".openai.") {
		params.MaxCompletionTokens = openai.Int(request.MaxTokens)
	} else {
		params.MaxTokens = openai.Int(request.MaxTokens)
	}
	if request.Schema != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Strict: openai.Bool(true), Schema: request.Schema},
		}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: tool.schema(),
		}))
	}
	if request.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	for _, m := range request.Messages {
		params.Messages = append(params.Messages, openAIMessage(m))
	}
	return params
}

func openAIMessage(m Message) openai.ChatCompletionMessageParamUnion {
	switch {
	case m.Role == ToolResult && m.Failed:
		return openai.ToolMessage("Error: "+m.Text, m.CallID)
	case m.Role == ToolResult:
		return openai.ToolMessage(m.Text, m.CallID)
	case m.Role != Assistant:
		return openai.UserMessage(m.Text)
	}
	message := openai.AssistantMessage(m.Text)
	for _, call := range m.Calls {
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.object())},
			},
		})
	}
	return message
}

package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"
)

// newChat speaks OpenAI's Chat Completions API, as compatible servers have it.
func newChat(cfg Config) api {
	service := openai.NewChatCompletionService(openAIOptions(cfg)...)
	return func(ctx context.Context, request Request, out *Reply, onText func(string)) error {
		var response *http.Response
		stream := service.NewStreaming(ctx, chatParams(cfg.Name, request), option.WithResponseInto(&response))
		defer stream.Close()
		// The SDK's accumulator drops chunks whose id changes and adds up usage, and compatible servers do both.
		var calls chatCalls
		var reasoning strings.Builder
		var stop Stop
		finished := Done
		for stream.Next() {
			chunk := stream.Current()
			if u := chunk.Usage; u.PromptTokens+u.CompletionTokens > 0 {
				// some count reasoning only in the total
				generated := max(u.CompletionTokens, u.TotalTokens-u.PromptTokens)
				out.Usage = openAITokens(u.PromptTokens, u.PromptTokensDetails.CachedTokens,
					u.PromptTokensDetails.CacheWriteTokens, generated, u.CompletionTokensDetails.ReasoningTokens)
			}
			for _, choice := range chunk.Choices {
				onText(choice.Delta.Content + choice.Delta.Refusal)
				if choice.Delta.Refusal != "" {
					finished = Refused
				}
				reasoning.WriteString(gjson.Get(choice.Delta.RawJSON(), "reasoning_content").Str)
				for _, piece := range choice.Delta.ToolCalls {
					calls.add(piece)
				}
				if choice.FinishReason != "" {
					stop = cmp.Or(chatStops[choice.FinishReason], finished)
				}
			}
		}
		if stream.Err() != nil || stop == "" {
			return openAIRefusal(stream.Err(), response)
		}
		thought := Thought{reasoning: reasoning.String(), signatures: map[string]json.RawMessage{}}
		for _, c := range calls {
			call := newCall(c.id, c.name, c.arguments)
			out.Calls = append(out.Calls, call)
			if c.signature != "" {
				thought.signatures[call.ID] = json.RawMessage(c.signature)
			}
		}
		if thought.reasoning != "" || len(thought.signatures) > 0 {
			out.Thought = &thought
		}
		out.Stop = stop
		return nil
	}
}

var chatStops = map[string]Stop{"length": OutOfRoom, "content_filter": Refused}

type chatCall struct {
	index                          int64
	id, name, arguments, signature string
}

type chatCalls []*chatCall

// add goes by the id too, since Gemini gives its calls no index.
func (calls *chatCalls) add(piece openai.ChatCompletionChunkChoiceDeltaToolCall) {
	var call *chatCall
	for _, c := range *calls {
		if c.index == piece.Index {
			call = c
		}
	}
	if call == nil || piece.ID != call.id && piece.ID != "" && piece.Function.Name != "" {
		call = &chatCall{index: piece.Index}
		*calls = append(*calls, call)
	}
	call.id = cmp.Or(call.id, piece.ID)
	call.name = cmp.Or(call.name, piece.Function.Name)
	call.arguments += piece.Function.Arguments
	if extra := gjson.Get(piece.RawJSON(), "extra_content"); extra.IsObject() {
		call.signature = extra.Raw
	}
}

func chatParams(name string, request Request) openai.ChatCompletionNewParams {
	// Many compatible servers ignore the newer max_completion_tokens.
	params := openai.ChatCompletionNewParams{
		Model: name, MaxTokens: openai.Int(request.MaxTokens),
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	if request.Schema != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: "reply", Strict: openai.Bool(true), Schema: request.Schema,
			},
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
		switch m.Role {
		case Assistant:
			params.Messages = append(params.Messages, chatReply(strings.ToLower(name), m))
		case ToolResult:
			params.Messages = append(params.Messages, openai.ToolMessage(openAIResult(m), m.CallID))
		default:
			params.Messages = append(params.Messages, openai.UserMessage(m.Text))
		}
	}
	return params
}

// unsigned is Google's stand-in for a signature that is not at hand.
var unsigned = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// chatReply has the fields without which DeepSeek and Gemini refuse calls in a history.
// Others refuse fields that they do not know.
func chatReply(name string, m Message) openai.ChatCompletionMessageParamUnion {
	message, thought := openai.AssistantMessage(m.Text), cmp.Or(m.Thought, new(Thought))
	if thought.reasoning != "" || strings.Contains(name, "deepseek") {
		message.OfAssistant.SetExtraFields(map[string]any{"reasoning_content": thought.reasoning})
	}
	for _, call := range m.Calls {
		sent := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name,
				Arguments: string(call.object())},
		}
		if signature := thought.signatures[call.ID]; signature != nil {
			sent.SetExtraFields(map[string]any{"extra_content": signature})
		} else if m.Thought == nil && strings.Contains(name, "gemini") {
			sent.SetExtraFields(map[string]any{"extra_content": unsigned})
		}
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls,
			openai.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
	}
	return message
}

package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

// newResponses speaks OpenAI's Responses API.
func newResponses(cfg Config) api {
	service := responses.NewResponseService(openAIOptions(cfg)...)
	return func(ctx context.Context, request Request, out *Reply, onText func(string)) error {
		var response *http.Response
		stream := service.NewStreaming(ctx, responsesParams(cfg.Name, request), option.WithResponseInto(&response))
		defer stream.Close()
		var items []responses.ResponseOutputItemUnion
		finished := Done
		for stream.Next() {
			switch event := stream.Current(); event.Type {
			case "response.output_text.delta":
				onText(event.Delta)
			case "response.refusal.delta":
				onText(event.Delta)
				finished = Refused
			case "response.output_item.done":
				items = append(items, event.Item)
			case "error":
				return refusal{body: event.RawJSON()}
			case "response.failed":
				return refusal{body: event.Response.Error.RawJSON()}
			case "response.completed":
				takeResponse(out, items, event.Response.Usage, finished)
			case "response.incomplete":
				takeResponse(out, items, event.Response.Usage,
					cmp.Or(chatStops[event.Response.IncompleteDetails.Reason], OutOfRoom))
			}
		}
		return openAIRefusal(stream.Err(), response)
	}
}

func takeResponse(out *Reply, items []responses.ResponseOutputItemUnion, u responses.ResponseUsage, stop Stop) {
	out.Stop = stop
	out.Usage = openAITokens(u.InputTokens, u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens,
		u.OutputTokens, u.OutputTokensDetails.ReasoningTokens)
	thought := new(Thought)
	for _, item := range items {
		thought.parts = append(thought.parts, json.RawMessage(item.RawJSON()))
		if item.Type == "function_call" {
			call := item.AsFunctionCall()
			out.Calls = append(out.Calls, newCall(call.CallID, call.Name, call.Arguments))
		} else if item.Type == "reasoning" && item.EncryptedContent != "" { // without that, only a stored response could resolve it
			out.Thought = thought
		}
	}
}

func responsesParams(name string, request Request) responses.ResponseNewParams {
	// By default OpenAI would keep each response for 30 days.
	params := responses.ResponseNewParams{
		Model: name, MaxOutputTokens: openai.Int(request.MaxTokens), Store: openai.Bool(false),
	}
	if request.System != "" {
		params.Instructions = openai.String(request.System)
	}
	if request.Schema != nil {
		params.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{
			Name: "reply", Strict: openai.Bool(true), Schema: request.Schema,
		}
	}
	for _, tool := range request.Tools {
		// A strict tool has no optional arguments.
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: tool.schema(),
			Strict: openai.Bool(false),
		}})
	}
	for _, m := range request.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, responsesItems(m)...)
	}
	return params
}

func responsesItems(m Message) (items []responses.ResponseInputItemUnionParam) {
	switch {
	case m.Role == ToolResult:
		result := responses.ResponseInputItemParamOfFunctionCallOutput(openAIResult(m))
		result.OfFunctionCallOutput.CallID = openai.String(m.CallID)
		return append(items, result)
	case m.Thought != nil:
		for _, part := range m.Thought.parts {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](part))
		}
		return items
	case m.Text != "":
		items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRole(m.Role)))
	}
	for _, call := range m.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(call.object()), call.ID, call.Name))
	}
	return items
}

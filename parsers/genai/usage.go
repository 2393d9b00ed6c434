package genai

import (
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// ModelCall reads a call's model, tokens, cost and response id.
func ModelCall(e *event.Event) *pb.ModelCall {
	call := &pb.ModelCall{Tokens: Usage(e.Attrs).Tokens()}
	for _, a := range e.Attrs {
		switch a.Key {
		case "gen_ai.request.model":
			call.Model = cmp.Or(a.Value.String(), call.Model)
		case "gen_ai.response.model", "llm.model_name", "embedding.model_name":
			call.Model = cmp.Or(call.Model, a.Value.String())
		case "gen_ai.response.id":
			call.Key = parse.Key(a.Value.String())
		case "operation.cost", "llm.cost.total", "gen_ai.usage.cost":
			// Instrumentations write 0 for a model that they have no price for.
			if cost, given := a.Value.Float(); given && cost > 0 {
				call.CostUsd = &cost
			}
		}
	}
	return call
}

// Usage reads token counts under every name that the two conventions have had.
// A span that has a count under two names gives it once.
func Usage(attrs event.Attrs) (u parse.Usage) {
	for _, a := range attrs {
		if count := countNamed(&u, a.Key); count != nil {
			*count = max(*count, a.Value.Int())
		}
	}
	return u
}

func countNamed(u *parse.Usage, key string) *int64 {
	name, known := strings.CutPrefix(key, "gen_ai.usage.")
	if !known {
		name, known = strings.CutPrefix(key, "llm.token_count.")
		if !known && key != "llm.usage.total_tokens" {
			return nil
		}
	}
	switch name {
	case "input_tokens", "prompt_tokens", "prompt":
		return &u.Input
	case "output_tokens", "completion_tokens", "completion":
		return &u.Output
	case "total_tokens", "total", "llm.usage.total_tokens":
		return &u.Total
	case "cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached", "details.cache_read_tokens",
		"prompt_details.cache_read":
		return &u.CacheRead
	case "cache_creation.input_tokens", "cache_creation_input_tokens", "cache_write.input_tokens",
		"cache_write_input_tokens",
		"details.cache_write_tokens", "prompt_details.cache_write":
		return &u.CacheWrite
	case "reasoning.output_tokens", "reasoning_tokens", "output_tokens.reasoning", "details.reasoning_tokens",
		"details.thoughts_tokens",
		"completion_details.reasoning":
		return &u.Reasoning
	}
	return nil
}

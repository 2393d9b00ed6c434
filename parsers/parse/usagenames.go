package parse

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Count takes a token count by its name. Every provider and instrumentation has its own names, made of the same few
// words. A count that comes under two names counts once.
func (u *Usage) Count(name string, count int64) {
	if count <= 0 {
		return
	}
	to := u.countNamed(name)
	if to != nil {
		*to = max(*to, count)
	}
}

func (u *Usage) countNamed(name string) *int64 {
	switch name {
	case "input_tokens", "prompt_tokens", "prompt", "inputTokens", "promptTokens", "promptTokenCount",
		"prompt_token_count":
		return &u.Input
	case "output_tokens", "completion_tokens", "completion", "outputTokens", "completionTokens", "candidatesTokenCount",
		"candidates_token_count":
		return &u.Output
	case "total_tokens", "total", "totalTokens", "totalTokenCount", "total_token_count":
		return &u.Total
	case "cache_read.input_tokens", "prompt_details.cache_read": // the commonest of the rest
		return &u.CacheRead
	}
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	writes := has("cache") && (has("creation") || has("write"))
	switch {
	case has("cost") || has("uncached") || has("non_cached") || has("noncached") || has("miss"):
	case writes && has("1h"):
		return &u.CacheWriteHour
	case writes && has("5m"):
		return &u.CacheWriteMinutes
	case writes:
		return &u.CacheWrite
	case has("audio") && has("cache"):
		return &u.AudioCacheRead
	case has("audio") && (has("input") || has("prompt")):
		return &u.AudioInput
	case has("audio") && (has("output") || has("completion") || has("candidates")):
		return &u.AudioOutput
	case has("cached") || has("cache") && (has("read") || has("hit")):
		return &u.CacheRead
	case has("reasoning") || has("thoughts") || has("thinking"):
		return &u.Reasoning
	}
	return nil
}

// Read adds what a provider's or LangChain's object of usage says.
func (u *Usage) Read(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	usage.ForEach(func(key, value gjson.Result) bool {
		u.ReadField(key.Str, value)
		return true
	})
	// Anthropic's and Bedrock's input leaves out the cache, but an instrumentation may have added it in.
	if Field(usage, "cache_read_input_tokens", "cache_creation_input_tokens", "cacheReadInputTokens",
		"cacheWriteInputTokens").Exists() {
		fresh := Field(usage, "input_tokens", "inputTokens")
		u.CacheBesideInput = u.CacheBesideInput || fresh.Exists() && fresh.Int() == u.Input
	}
	if usage.Get("is_byok").Bool() { // OpenRouter's cost is then only its fee
		u.CostUSD = usage.Get("cost").Float() + usage.Get("cost_details.upstream_inference_cost").Float()
	}
}

// maxUsageName ends the descent into an object that is nested without end.
const maxUsageName = 100

// ReadField adds one field of such an object. A nested one goes by its whole path.
func (u *Usage) ReadField(name string, value gjson.Result) {
	switch name {
	case "service_tier", "serviceTier", "traffic_type", "trafficType":
		if value.Str != "" {
			u.ServiceTier = value.Str
		}
	case "speed":
		u.Fast = value.Str == "fast"
	case "inference_geo", "inferenceGeo":
		u.Regional = value.Str != "" && value.Str != "global" && value.Str != "not_available"
	case "cost":
		u.CostUSD = value.Float()
	case "cost_in_usd_ticks": // xAI
		u.CostUSD = value.Float() / 1e10
	case "input_token_details.priority", "input_token_details.flex": // LangChain's only word of the tier
		_, u.ServiceTier, _ = strings.Cut(name, ".")
	default:
		u.readCounts(name, value)
	}
}

func (u *Usage) readCounts(name string, value gjson.Result) {
	switch {
	case value.Type == gjson.Number:
		u.Count(name, value.Int())
	case value.IsObject() && len(name) < maxUsageName:
		value.ForEach(func(key, inner gjson.Result) bool {
			u.ReadField(name+"."+key.Str, inner)
			return true
		})
	case value.IsArray() && strings.Contains(value.Raw, "AUDIO"): // Gemini lists counts by modality
		u.Count(name+".audio", Field(value.Get(`#(modality=="AUDIO")`), "tokenCount", "token_count").Int())
	}
}

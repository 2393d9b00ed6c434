package langfuse

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
)

// usage reads usage_details. That is either OpenAI's own object, whose details lie within its counts, or Langfuse's
// flat one with keys of the sender's choice, each of which has tokens that no other has.
func usage(details gjson.Result) (u parse.Usage) {
	if parse.Field(details, "prompt_tokens", "input_tokens_details").Exists() {
		count := func(paths ...string) int64 { return parse.Field(details, paths...).Int() }
		return parse.Usage{
			Input: count("prompt_tokens", "input_tokens"), Output: count("completion_tokens", "output_tokens"),
			Total:      count("total_tokens"),
			CacheRead:  count("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
			CacheWrite: count("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens"),
			Reasoning:  count("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"),
		}
	}
	var total, otherInput, otherOutput, timedWrites int64
	details.ForEach(func(key, value gjson.Result) bool {
		has := func(part string) bool { return strings.Contains(key.Str, part) }
		switch n := min(max(value.Int(), 0), maxCount); {
		case key.Str == "input" || key.Str == "input_tokens" || key.Str == "promptTokens":
			u.Input = n
		case key.Str == "output" || key.Str == "output_tokens" || key.Str == "completionTokens":
			u.Output = n
		case has("total"):
			total = n
		case has("priority") || has("flex"): // a service tier's share of the others
		case has("ephemeral"): // cache writes, by how long they last
			timedWrites += n
		case has("cache_creation") || has("cache_write"):
			u.CacheWrite = max(u.CacheWrite, n)
		case has("cache"):
			u.CacheRead = max(u.CacheRead, n)
		case has("reasoning") || has("thoughts"):
			u.Reasoning = max(u.Reasoning, n)
		case has("input"):
			otherInput += n
		case has("output"):
			otherOutput += n
		}
		return true
	})
	u.CacheWrite = max(u.CacheWrite, timedWrites)
	// Earlier SDKs left the parts within the two main counts, as the total then shows.
	if total > 0 && total == u.Input+u.Output {
		return u
	}
	u.Input += otherInput + u.CacheRead + u.CacheWrite
	u.Output += otherOutput + u.Reasoning
	return u
}

// maxCount keeps the sums from overflowing.
const maxCount = 1 << 36

// costOf reads cost_details, in dollars. Its total may be left out.
func costOf(details gjson.Result) (sum float64) {
	details.ForEach(func(_, value gjson.Result) bool {
		sum += value.Num
		return true
	})
	return cmp.Or(details.Get("total").Num, sum)
}

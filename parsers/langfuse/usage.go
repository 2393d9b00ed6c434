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
		u.Read(details)
		return u
	}
	var total, otherInput, otherOutput, timedWrites int64
	var priority parse.Usage
	details.ForEach(func(key, value gjson.Result) bool {
		has := func(part string) bool { return strings.Contains(key.Str, part) }
		if has("flex") {
			u.ServiceTier = "flex"
		}
		switch n := min(max(value.Int(), 0), maxCount); {
		case key.Str == "input" || key.Str == "input_tokens" || key.Str == "promptTokens":
			u.Input = n
		case key.Str == "output" || key.Str == "output_tokens" || key.Str == "completionTokens":
			u.Output = n
		case has("total"):
			total = n
		case has("priority"): // which alone the SDK leaves within the two main counts
			u.ServiceTier = "priority"
			priority.Count(key.Str, n)
		case has("ephemeral"): // cache writes, by how long they last
			timedWrites += n
			u.Count("cache_write_"+key.Str, n)
		case has("cache_creation") || has("cache_write"):
			u.CacheWrite = max(u.CacheWrite, n)
		case has("cache"):
			u.CacheRead = max(u.CacheRead, n)
		case has("reasoning") || has("thoughts"):
			u.Reasoning = max(u.Reasoning, n)
		case has("input"):
			otherInput += n
			u.Count(key.Str, n) // audio
		case has("output"):
			otherOutput += n
			u.Count(key.Str, n)
		}
		return true
	})
	u.CacheWrite = max(u.CacheWrite, timedWrites)
	// Earlier SDKs left the parts within the two main counts, as the total then shows.
	if total == 0 || total != u.Input+u.Output {
		u.Input += otherInput + u.CacheRead + u.CacheWrite
		u.Output += otherOutput + u.Reasoning
	}
	u.CacheRead += priority.CacheRead
	u.CacheWrite += priority.CacheWrite
	u.Reasoning += priority.Reasoning
	return u
}

// maxCount keeps the sums from overflowing.
const maxCount = 1 << 36

// costOf reads cost_details, in dollars. Its total may be left out.
func costOf(details gjson.Result) (sum float64) {
	details.ForEach(func(_, value gjson.Result) bool {
		sum += value.Float()
		return true
	})
	return cmp.Or(details.Get("total").Float(), sum)
}

package parsers_test

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func TestCostFollowsWhatEachDialectStates(t *testing.T) {
	type attrs = parsertest.Attrs
	with := func(base, more attrs) attrs {
		maps.Copy(base, more)
		return base
	}
	// Each call has 10,000 tokens of input and 1,000 of output.
	chat := func(model string, more attrs) attrs {
		return with(attrs{
			"gen_ai.operation.name": "chat", "gen_ai.request.model": model,
			"gen_ai.usage.input_tokens": 10_000, "gen_ai.usage.output_tokens": 1000,
		}, more)
	}
	llm := func(model string, more attrs) attrs {
		return with(attrs{
			"openinference.span.kind": "LLM", "llm.model_name": model,
			"llm.token_count.prompt": 10_000, "llm.token_count.completion": 1000,
		}, more)
	}
	vercel := func(provider, model, metadata string, more attrs) attrs {
		return with(attrs{
			"ai.operationId": "ai.generateText.doGenerate", "ai.model.provider": provider, "ai.model.id": model,
			"ai.usage.promptTokens": 10_000, "ai.usage.completionTokens": 1000, "ai.response.providerMetadata": metadata,
		}, more)
	}
	langfuse := func(model, usage string) attrs {
		return attrs{
			"langfuse.observation.type": "generation", "langfuse.observation.model.name": model,
			"langfuse.observation.usage_details": usage,
		}
	}
	const gpt5, gpt5Cached, sonnet = 0.0225, 0.0135, 0.045 // 8,000 are cached
	prices := must.Get(pricing.Load(pricing.Config{}))
	for name, c := range map[string]struct {
		attrs attrs
		usd   float64
	}{
		"cached_tokens":     {chat("gpt-5", attrs{"gen_ai.usage.cached_tokens": 8000}), gpt5Cached},
		"nested details":    {chat("gpt-5", attrs{"gen_ai.usage.prompt_tokens_details.cached_tokens": 8000}), gpt5Cached},
		"hits, not misses":  {chat("gpt-5", attrs{"gen_ai.usage.prompt_cache_hit_tokens": 8000, "gen_ai.usage.prompt_cache_miss_tokens": 9000}), gpt5Cached},
		"uncached tokens":   {chat("gpt-5", attrs{"gen_ai.usage.non_cached_input_tokens": 8000}), gpt5},
		"the tier asked":    {chat("gpt-5", attrs{"gen_ai.openai.request.service_tier": "priority"}), 2 * gpt5},
		"the tier served":   {chat("gpt-5", attrs{"openai.request.service_tier": "priority", "openai.response.service_tier": "default"}), gpt5},
		"any tier":          {chat("gpt-5", attrs{"openai.request.service_tier": "auto"}), gpt5},
		"a regional host":   {chat("gpt-5.4", attrs{"server.address": "eu.api.openai.com"}), 0.044},
		"another host":      {chat("openai/gpt-oss-20b", attrs{"gen_ai.system": "openai", "server.address": "api.groq.com"}), 0.00206},
		"a total cost":      {chat("m", attrs{"litellm.cost.total": 0.5}), 0.5},
		"a cost in parts":   {llm("m", attrs{"llm.cost.prompt": 0.25, "llm.cost.completion": 0.5}), 0.75},
		"half a cost":       {llm("gpt-5", attrs{"llm.cost.prompt": 0.25}), gpt5},
		"a cost of 0":       {chat("gpt-5", attrs{"gen_ai.cost.total_cost": 0.0}), gpt5},
		"audio both ways":   {llm("gpt-audio", attrs{"llm.token_count.prompt_details.audio": 5000, "llm.token_count.completion_details.audio": 500}), 0.2095},
		"too much audio":    {llm("gemini-2.5-flash", attrs{"llm.token_count.prompt_details.audio": 99_000}), 0.0125},
		"asked in the call": {llm("gpt-5", attrs{"llm.invocation_parameters": `{"service_tier": "flex"}`}), gpt5 / 2},
		"downgraded": {llm("gpt-5", attrs{
			"llm.invocation_parameters": `{"service_tier": "priority"}`, "output.value": `{"service_tier":"default","usage":{}}`,
		}), gpt5},
		"a reply about tiers": {llm("gpt-5", attrs{"output.value": `{"service_tier":"gold"}`}), gpt5},
		"a router's cost":     {llm("acme/m", attrs{"output.value": `{"usage":{"cost":0.5}}`}), 0.5},
		"a router's fee": {llm("acme/m", attrs{
			"output.value": `{"usage":{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}}}`,
		}), 0.75},
		"Anthropic's response": {llm("claude-opus-5", attrs{"output.value": `{"usage":{"input_tokens":2000,
			"cache_creation_input_tokens":8000,"cache_creation":{"ephemeral_5m_input_tokens":0,"ephemeral_1h_input_tokens":8000},
			"service_tier":"standard","speed":"fast","inference_geo":"us"}}`}), 0.115 * 2 * 1.1},
		"LangChain's response": {llm("gpt-5", attrs{"output.value": `{"generations":[[{"message":{"kwargs":{
			"response_metadata":{"service_tier":"flex"},
			"usage_metadata":{"input_token_details":{"flex":2000,"flex_cache_read":8000}}}}}]]}`}), gpt5Cached / 2},

		"Langfuse, a tier": {langfuse("gpt-5",
			`{"input":0,"input_flex":2000,"input_flex_cache_read":8000,"output":0,"output_flex":1000}`), gpt5Cached / 2},
		"Langfuse, priority": {langfuse("gpt-5",
			`{"input":10000,"input_priority":2000,"input_priority_cache_read":8000,"output":1000}`), 2 * gpt5Cached},
		"Langfuse, an hour": {langfuse("claude-sonnet-4-5", `{"input":2000,"input_ephemeral_1h_input_tokens":8000,"output":1000}`), 0.069},
		"Langfuse, audio":   {langfuse("gemini-2.5-flash", `{"input":1000,"input_audio_tokens":9000,"output":1000}`), 0.0118},

		"AI SDK 4, OpenAI":    {vercel("openai.chat", "gpt-5", `{"openai":{"cachedPromptTokens":8000}}`, nil), gpt5Cached},
		"AI SDK 4, Anthropic": {vercel("anthropic.messages", "claude-sonnet-4-5", `{"anthropic":{"cacheCreationInputTokens":4000,"cacheReadInputTokens":2000}}`, nil), sonnet + 0.0156},
		"AI SDK 5, Bedrock":   {vercel("amazon-bedrock", "anthropic.claude-sonnet-4-6", `{"bedrock":{"usage":{"cacheWriteInputTokens":4000}}}`, nil), sonnet + 0.015},
		"AI SDK 6, Anthropic": {vercel("anthropic.messages", "claude-sonnet-4-5", `{"anthropic":{"usage":{"input_tokens":6000,"cache_creation_input_tokens":4000}}}`,
			attrs{"ai.usage.inputTokenDetails.cacheWriteTokens": 4000, "ai.usage.inputTokenDetails.noCacheTokens": 6000}), sonnet + 0.003},
		"AI SDK, a tier":       {vercel("openai.responses", "gpt-5", `{"openai":{"serviceTier":"flex"}}`, nil), gpt5 / 2},
		"AI SDK, its gateway":  {vercel("gateway", "m", `{"gateway":{"cost":"0.5"}}`, nil), 0.5},
		"AI SDK, a deployment": {vercel("azure.chat", "prod", "", attrs{"ai.response.model": "gpt-5-2025-08-07"}), gpt5},
		"AI SDK, Gemini's audio": {vercel("google.generative-ai", "gemini-2.5-flash", `{"google":{"usageMetadata":{"promptTokensDetails":[
			{"modality":"TEXT","tokenCount":1000},{"modality":"AUDIO","tokenCount":9000}]}}}`, nil), 0.0118},
	} {
		recorded := parsertest.Case{Dir: t.TempDir()}
		span := parsertest.Event{Scope: "runtime", Name: "call", ID: 1, End: 1, Attrs: c.attrs}
		if strings.HasPrefix(name, "Langfuse") {
			span.Scope = "langfuse-sdk"
		}
		request := parsertest.Requests(t, span)[0]
		must.Succeed(os.WriteFile(filepath.Join(recorded.Dir, "001.traces.pb"), request.Body, 0o600))
		var bill pricing.Bill
		for _, use := range recorded.Conversation(t).Units[0].Summary.Models {
			bill.Add(prices, &use)
		}
		if cost := bill.Cost(); cost.USD == nil {
			t.Errorf("%s: no price", name)
		} else if math.Abs(*cost.USD-c.usd) > 1e-9 {
			t.Errorf("%s: $%v, want $%v", name, *cost.USD, c.usd)
		}
	}
}

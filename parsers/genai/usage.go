package genai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// ModelCall reads a call's model, tokens, cost and response id.
func ModelCall(e *event.Event) *pb.ModelCall { return ModelCallWith(e, Usage(e.Attrs)) }

// ModelCallWith is ModelCall for a runtime that says more of its usage than the conventions do.
func ModelCallWith(e *event.Event, usage parse.Usage) *pb.ModelCall {
	call := &pb.ModelCall{}
	var address, askedTier string
	var cost reportedCost
	var parameters, response event.Value
	for _, a := range e.Attrs {
		switch a.Key {
		case "gen_ai.request.model", "llm.request.model_name":
			call.Model = cmp.Or(a.Value.String(), call.Model)
		case "gen_ai.response.model", "llm.response.model_name":
			call.AnsweredBy = cmp.Or(a.Value.String(), call.AnsweredBy)
		case "llm.model_name", "embedding.model_name":
			call.Model = cmp.Or(call.Model, a.Value.String())
		case "gen_ai.response.id":
			call.Key = parse.Key(a.Value.String())
		case "gen_ai.provider.name", "llm.provider":
			call.Provider = cmp.Or(a.Value.String(), call.Provider)
		case "gen_ai.system":
			call.Provider = cmp.Or(call.Provider, a.Value.String())
		case "server.address":
			address = a.Value.String()
		case "openai.response.service_tier", "gen_ai.openai.response.service_tier", "gen_ai.response.service_tier",
			"anthropic.response.service_tier":
			usage.ServiceTier = cmp.Or(a.Value.String(), usage.ServiceTier)
		case "openai.request.service_tier", "gen_ai.openai.request.service_tier", "gen_ai.request.service_tier",
			"anthropic.request.service_tier":
			askedTier = a.Value.String()
		case "llm.invocation_parameters":
			parameters = a.Value
		case "output.value":
			response = a.Value
		case "operation.cost", "llm.cost.total", "gen_ai.usage.cost", "gen_ai.usage.total_cost",
			"gen_ai.cost.total_cost", "gen_ai.cost.total", "litellm.cost.total":
			cost.total = greater(cost.total, a.Value)
		case "llm.cost.prompt", "gen_ai.usage.input_cost", "gen_ai.cost.input_cost", "litellm.cost.input":
			cost.input = greater(cost.input, a.Value)
		case "llm.cost.completion", "gen_ai.usage.output_cost", "gen_ai.cost.output_cost", "litellm.cost.output":
			cost.output = greater(cost.output, a.Value)
		}
	}
	if text := parameters.String(); strings.Contains(text, tierKey) {
		askedTier = cmp.Or(askedTier, gjson.Get(text, "service_tier").Str)
	}
	if usage.Input > 0 {
		readResponse(&usage, response.String(), askedTier != "" || strings.Contains(call.Model, "/"))
	}
	usage.ServiceTier = cmp.Or(usage.ServiceTier, askedTier)
	usage.CostUSD = cmp.Or(cost.sum(), usage.CostUSD)
	usage.Regional = usage.Regional || isRegional(address)
	if call.Provider == "openai" && strings.HasPrefix(address, "api.") { // its client serves for many others
		call.Provider = address
	}
	if call.AnsweredBy == call.Model {
		call.AnsweredBy = ""
	}
	call.Model = cmp.Or(call.Model, call.AnsweredBy)
	return usage.Describe(call)
}

type reportedCost struct{ total, input, output float64 }

// sum takes no half of a cost for the whole.
func (c reportedCost) sum() float64 {
	if c.total == 0 && c.input > 0 && c.output > 0 {
		return c.input + c.output
	}
	return c.total
}

func greater(cost float64, other event.Value) float64 {
	given, _ := other.Float()
	return max(cost, given)
}

// isRegional knows OpenAI's and Vertex AI's endpoints that keep a call within a region.
func isRegional(address string) bool {
	return strings.HasSuffix(address, ".api.openai.com") || strings.HasSuffix(address, "-aiplatform.googleapis.com")
}

const tierKey = `service_tier"`

// readResponse takes from the provider's whole response, or LangChain's, what OpenInference has no attribute for.
// Most responses say nothing new, so one is parsed only if it has an unusual tier, or the caller expects something:
// the tier that served, or a router's cost.
func readResponse(usage *parse.Usage, text string, expected bool) {
	_, tier, stated := strings.Cut(text, tierKey)
	tier = strings.TrimLeft(tier, ": ")
	if !expected && (!stated || strings.HasPrefix(tier, `"default"`) || strings.HasPrefix(tier, "null")) {
		return
	}
	response := gjson.Parse(text)
	message := response.Get("generations.0.0.message.kwargs")
	if message.Exists() {
		usage.Read(message.Get("usage_metadata"))
		response = message.Get("response_metadata")
	}
	if reported := parse.Field(response, "usage", "token_usage"); reported.IsObject() || message.Exists() {
		usage.Read(reported)
		usage.ReadField("service_tier", response.Get("service_tier"))
	}
}

// Usage reads token counts under every name that the two conventions have had.
func Usage(attrs event.Attrs) (u parse.Usage) {
	for _, a := range attrs {
		for _, prefix := range [...]string{"gen_ai.usage.", "llm.token_count.", "llm.usage.", "anthropic.usage."} {
			name, known := strings.CutPrefix(a.Key, prefix)
			if known && !strings.HasPrefix(name, "compaction.") { // Anthropic counts that apart from the call
				u.Count(name, a.Value.Int())
			}
		}
	}
	return u
}

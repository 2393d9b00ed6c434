package vercelai

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

func legacyModelCall(e *event.Event) *pb.ModelCall {
	usage := parse.Usage{Input: e.Attrs.Int("ai.usage.tokens")} // of an embedding
	detailed := false
	for _, a := range e.Attrs {
		if name, isUsage := strings.CutPrefix(a.Key, "ai.usage."); isUsage {
			usage.Count(name, a.Value.Int())
			detailed = detailed || strings.HasPrefix(name, "inputTokenDetails.")
		}
	}
	// Before version 6, which brought the details, the input is as the provider counts it.
	provider := e.Attrs.String("ai.model.provider")
	usage.CacheBesideInput = !detailed &&
		(strings.Contains(provider, "anthropic") || strings.Contains(provider, "bedrock"))
	gjson.Parse(e.Attrs.String("ai.response.providerMetadata")).ForEach(func(_, metadata gjson.Result) bool {
		metadata.ForEach(func(key, value gjson.Result) bool {
			if key.Str == "usage" || key.Str == "usageMetadata" {
				usage.Read(value)
			} else if value.Type != gjson.JSON {
				usage.ReadField(key.Str, value)
			}
			return true
		})
		return true
	})
	return usage.Describe(&pb.ModelCall{
		Key: parse.Key(e.Attrs.String("ai.response.id")), Model: e.Attrs.String("ai.model.id"),
		AnsweredBy: e.Attrs.String("ai.response.model"), Provider: provider,
	})
}

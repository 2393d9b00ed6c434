package attributes_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers/attributes"
)

func TestLabelsAreFoundInEveryDialect(t *testing.T) {
	request := eventtest.From{Service: "shop", Resource: []any{"tenant", "outer"}}.Spans(eventtest.Span(1, 1, 0, "run", 0, 1,
		"tenant", "inner", "retries", 3, "beta", true, "gen_ai.prompt.name", "greeting",
		"metadata", `{"plan": {"tier": "gold"}, "none": null, "langgraph_step": 1, "tags": ["a"]}`,
		"langsmith.metadata.region", "eu", "langfuse.trace.metadata.shop", `"Zoë's"`,
		"ai.telemetry.metadata.locale", "de", "traceloop.association.properties.chat", "7",
		"input.value", "hi", "gen_ai.prompt.0.content", "hi", "gen_ai.usage.input_tokens", 5, "arguments", `{"a": 1}`,
		"long", strings.Repeat("x", attributes.MaxValue+1), strings.Repeat("k", attributes.MaxKey+1), "x", "empty", ""))
	var set attributes.Set
	for e := range event.InRequest(event.Span, "otlp_spans", request.Body) {
		set.Add(e)
	}
	want := map[string]string{
		"service.name": "shop", "tenant": "outer", "retries": "3", "beta": "true", "gen_ai.prompt.name": "greeting",
		"plan.tier": "gold", "tags": `["a"]`, "region": "eu", "shop": "Zoë's", "locale": "de", "chat": "7",
	}
	if diff := cmp.Diff(want, set.Values); diff != "" {
		t.Error(diff)
	}
}

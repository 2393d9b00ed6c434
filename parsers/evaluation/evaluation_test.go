package evaluation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/evaluation"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

var app = eventtest.From{Service: "shop"}

// span is span 2 of trace 1, within span 1.
func span(name string, attrs ...any) *trace.Span {
	return eventtest.Span(1, 2, 1, name, 0, 9, attrs...)
}

func evaluator(output string) otlp.Request {
	return app.Spans(span("judge", "openinference.span.kind", "EVALUATOR", "input.value", "private", "output.value", output))
}

// linked links a span to span 8 of trace 7.
func linked(s *trace.Span) otlp.Request {
	to := eventtest.Span(7, 8, 0, "", 0, 0)
	s.Links = []*trace.Span_Link{{TraceId: to.TraceId, SpanId: to.SpanId}}
	return app.Spans(s)
}

func describe(scores []evaluation.Score) string {
	var lines []string
	for _, s := range scores {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s=%v %s %s @%s/%d/%d %s", s.Name, s.Value, s.Label,
			s.Explanation, s.Session, s.TraceID[15], s.SpanID, s.Identifier)), " "))
	}
	return strings.Join(lines, "; ")
}

func TestRead(t *testing.T) {
	result := []any{
		"gen_ai.evaluation.name", "relevance", "gen_ai.evaluation.score.value", 0.25,
		"gen_ai.evaluation.score.label", "private", "gen_ai.evaluation.explanation", "A private matter.",
	}
	const said = "relevance=0.25 private A private matter. "
	named := append([]any{"event.name", "gen_ai.evaluation.result"}, result...)
	inBody := eventtest.In(1, 2, eventtest.Log(0, "", named[:2]...))
	inBody.Body = &common.AnyValue{Value: &common.AnyValue_KvlistValue{
		KvlistValue: &common.KeyValueList{Values: eventtest.Attrs(result...)},
	}}
	noting := span("chat", "gen_ai.operation.name", "chat")
	noting.Events = []*trace.Span_Event{{Name: "gen_ai.evaluation.result", Attributes: eventtest.Attrs(result...)}}
	annotation := []any{"annotations.0.annotation.name", "hallucination", "annotations.0.annotation.score", 1}

	for name, c := range map[string]struct {
		request otlp.Request
		want    string
	}{
		"a log record in a span": {app.Logs(eventtest.In(1, 2, eventtest.Log(0, "", named...))), said + "@/1/2"},
		"a log record of a conversation": {
			app.Logs(eventtest.Log(0, "", append(named, "gen_ai.conversation.id", "s")...)), said + "@s/0/0",
		},
		"a log record about nothing": {app.Logs(eventtest.Log(0, "", named...)), ""},
		"a log record's body":        {app.Logs(inBody), said + "@/1/2"},
		"a span's event":             {app.Spans(noting), said + "@/1/2"},
		"a span that is the result":  {app.Spans(span("gen_ai.evaluation.result", result...)), said + "@/1/1"},
		"an evaluation that failed":  {app.Spans(span("x", "gen_ai.evaluation.name", "n", "error.type", "timeout")), ""},
		"annotations of each scope": {app.Spans(span("chain", slices.Concat(annotation, []any{
			"annotations.0.annotation.identifier", "v2", "session.id", "s",
			"trace.evaluations.0.evaluation.name", "retrieval", "trace.evaluations.0.evaluation.score", 0,
			"session.annotations.11.annotation.label", "private", "session.annotations.11.annotation.name", "mood",
			"evaluations.1.evaluation.name", "no value", "evaluations.1.evaluation.explanation", "private",
		})...)), "hallucination=1 @s/1/2 v2; retrieval=0 @s/1/0; mood=<nil> private @s/0/0"},
		"a carrier with a link": {
			linked(span("judge", append(annotation, "openinference.span.kind", "EVALUATOR", "output.value", "0.1")...)),
			"hallucination=1 @/7/8",
		},
		"a step with a link": {
			linked(span("llm", append(annotation, "openinference.span.kind", "LLM")...)), "hallucination=1 @/1/2",
		},
		"an evaluator's number":  {evaluator("0.95"), "judge=0.95 @/1/1"},
		"an evaluator's boolean": {evaluator("False"), "judge=false @/1/1"},
		"an evaluator's word":    {evaluator("correct"), "judge=<nil> correct @/1/1"},
		"an evaluator's objects": {
			evaluator(`[{"name":"a","score":0,"label":"private"},{"score":true,"explanation":"private"},3,{}]`),
			"a=0 private @/1/1; judge=true private @/1/1",
		},
		"an evaluator's prose": {evaluator("It looks private to me."), ""},
	} {
		t.Run(name, func(t *testing.T) {
			var builder bundle.Builder
			for e := range event.InRequest(event.Kind(c.request.Signal), "otlp_spans", c.request.Body) {
				builder.Add("w", 1, e)
				scores := evaluation.Read(e)
				if got := describe(scores); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				dropped := redact.New(nil, parsers.Config{}).Drop(e)
				got, want := describe(evaluation.Read(dropped)), describe(evaluation.WithoutWords(scores))
				if got != want || strings.Contains(string(dropped.OTLP), "private") {
					t.Errorf("with its content dropped it is %q and has %q, want %q", dropped.OTLP, got, want)
				}
			}
			builder.Flush(func(b *pb.Bundle) {
				if c.want != "" && !evaluation.MayHold(b) {
					t.Error("its bundle would be passed over")
				}
			})
		})
	}
}

func BenchmarkMayHold(b *testing.B) {
	bundles, events := parsertest.Named(b, "adk/transfer").Bundles(b, "w"), 0
	for b.Loop() {
		for _, one := range bundles {
			if evaluation.MayHold(one) {
				b.Fatal("an ordinary bundle would be unpacked")
			}
			events += int(one.Events)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(events), "ns/event")
}

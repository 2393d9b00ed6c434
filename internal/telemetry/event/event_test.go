package event_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

var app = From{Service: "shop", Scope: "lib"}

func eventsOf(r otlp.Request) (events []event.Event) {
	for e := range event.InRequest(event.Kind(r.Signal), "topic", r.Body) {
		kept := *e
		kept.Attrs = slices.Clone(e.Attrs)
		events = append(events, kept)
	}
	return events
}

func TestSpansReadAsTheReferenceDecoderReadsThem(t *testing.T) {
	compared := 0
	for _, c := range parsertest.All(t) {
		for _, r := range c.Requests(t) {
			var data trace.TracesData
			if r.Signal != otlp.Traces || proto.Unmarshal(r.Body, &data) != nil {
				continue
			}
			got := eventsOf(r)
			for _, resource := range data.ResourceSpans {
				for _, scope := range resource.ScopeSpans {
					for _, span := range scope.Spans {
						e := got[0]
						got, compared = got[1:], compared+1
						if e.Scope == "gemini-cli" { // whose traces are disregarded
							span.TraceId = make([]byte, 16)
						}
						if e.Name != span.Name || e.Scope != scope.Scope.GetName() || !bytes.Equal(e.TraceID[:], span.TraceId) ||
							uint64(e.Start) != span.StartTimeUnixNano || uint64(e.End) != span.EndTimeUnixNano ||
							e.Failed != (span.Status.GetCode() == trace.Status_STATUS_CODE_ERROR) || len(e.Attrs) != len(span.Attributes) {
							t.Fatalf("%s: %s read as %+v", c.Name, span.Name, e)
						}
						for i, want := range span.Attributes {
							if text := want.Value.GetStringValue(); e.Attrs[i].Key != want.Key || (text != "" && e.Attrs[i].Value.String() != text) {
								t.Fatalf("%s: %s has %v for %v", c.Name, span.Name, e.Attrs[i], want)
							}
						}
					}
				}
			}
		}
	}
	if compared < 500 {
		t.Fatalf("compared only %d spans", compared)
	}
}

func TestValuesKeepTheirTypesAndConvert(t *testing.T) {
	e := eventsOf(app.Spans(Span(1, 2, 0, "s", 0, 1,
		"text", "12", "int", -7, "double", 2.5, "nan", math.NaN(), "flag", "true", "bytes", []byte("hi"), "binary", []byte{0xff},
		"list", []any{1, "a"}, "map", Attrs("k", false), "empty", "")))[0]
	want := map[string]any{
		"text": "12", "int": int64(-7), "double": 2.5, "nan": "NaN", "flag": "true", "bytes": "hi", "binary": []byte{0xff},
		"list": []any{int64(1), "a"}, "map": map[string]any{"k": false}, "empty": "",
	}
	if diff := cmp.Diff(want, e.Attrs.Map()); diff != "" {
		t.Error(diff)
	}
	flag, _ := e.Attrs.Get("flag").Bool()
	got := []any{e.Attrs.Int("text"), e.Attrs.Int("double"), e.Attrs.Int("nan"), e.Attrs.Int("missing", "empty", "int"), flag, e.Attrs.String("list"), e.Attrs.String("binary")}
	if diff := cmp.Diff([]any{int64(12), int64(2), int64(0), int64(-7), true, `[1,"a"]`, "\uFFFD"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestALogsIDIsItsContentWhateverTheEncoding(t *testing.T) {
	id := func(from From, record *logs.LogRecord) event.SpanID { return eventsOf(from.Logs(record))[0].ID }
	first := id(app, Log(1, "body", "a", 1, "b", []any{"x", "y"}))

	stamped := Log(1, "body", "b", []any{"x", "y"}, "a", 1)
	stamped.ObservedTimeUnixNano = At(99)
	fromJSON, err := otlp.FromJSON(otlp.Logs, []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"droppedAttributesCount":0,"severityText":"",
		"attributes":[{"value":{"intValue":"1"},"key":"a"},{"key":"b","value":{"arrayValue":{"values":[{"stringValue":"x"},{"stringValue":"y"}]}}}],
		"body":{"stringValue":"body"},"timeUnixNano":"1784192400001000000"}],"scope":{"name":"lib"}}],
		"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}],"droppedAttributesCount":0}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if again := eventsOf(otlp.Request{Signal: otlp.Logs, Body: fromJSON})[0].ID; again != first || id(app, stamped) != first {
		t.Errorf("the same record has the ids %s, %s and %s", first, again, id(app, stamped))
	}

	untimed := func(observed int) *logs.LogRecord {
		return &logs.LogRecord{ObservedTimeUnixNano: At(observed), Body: Value("x")}
	}
	seen := map[event.SpanID]bool{}
	for i, other := range []event.SpanID{
		first,
		id(app, Log(2, "body", "a", 1, "b", []any{"x", "y"})),
		id(app, Log(1, "body", "a", 1, "b", []any{"y", "x"})),
		id(app, Log(1, "body", "a", "1", "b", []any{"x", "y"})),
		id(app, Log(1, "body", "b", 1, "a", []any{"x", "y"})),
		id(From{Service: "other", Scope: "lib"}, Log(1, "body", "a", 1, "b", []any{"x", "y"})),
		id(app, Log(1, "", "a", 0)), id(app, Log(1, "", "a", false)), id(app, Log(1, "", "a", "")),
		id(app, untimed(1)), id(app, untimed(2)),
	} {
		if seen[other] {
			t.Errorf("record %d has the id of another", i)
		}
		seen[other] = true
	}
}

func TestEachDataPointIsAnEventWithItsMetric(t *testing.T) {
	point := func(n int) *metrics.NumberDataPoint {
		return &metrics.NumberDataPoint{TimeUnixNano: At(n), Value: &metrics.NumberDataPoint_AsInt{AsInt: int64(n)}, Attributes: Attrs("session.id", "s")}
	}
	metric := func(points ...*metrics.NumberDataPoint) *metrics.Metric {
		return &metrics.Metric{Name: "tokens", Unit: "1", Data: &metrics.Metric_Sum{Sum: &metrics.Sum{DataPoints: points, IsMonotonic: true, AggregationTemporality: 1}}}
	}
	events := eventsOf(Request(otlp.Metrics, &metrics.MetricsData{ResourceMetrics: []*metrics.ResourceMetrics{{
		ScopeMetrics: []*metrics.ScopeMetrics{{Metrics: []*metrics.Metric{metric(point(1), point(2))}}},
	}}}))
	if len(events) != 2 || events[0].ID == events[1].ID {
		t.Fatalf("got %+v", events)
	}
	for i, e := range events {
		var got metrics.Metric
		if err := proto.Unmarshal(e.OTLP, &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(metric(point(i+1)), &got, protocmp.Transform()); diff != "" || e.Session() != "s" || e.Name != "tokens" {
			t.Errorf("point %d of session %q: %s", i, e.Session(), diff)
		}
	}
}

func TestEditTextReachesEveryText(t *testing.T) {
	span := func(word string) *trace.Span {
		s := Failed(Span(1, 2, 3, word, 0, 1, "a", word, "n", 5, "deep", []any{Attrs("k", word), []byte(word)}), word)
		s.Events = []*trace.Span_Event{{Name: word, Attributes: Attrs("e", word)}}
		s.Links = []*trace.Span_Link{{Attributes: Attrs("l", word)}}
		return s
	}
	long := strings.Repeat("new", 100)
	edited := event.EditText(event.Span, eventsOf(app.Spans(span("old")))[0].OTLP, func(string, []byte) ([]byte, bool) { return []byte(long), true })
	var got trace.Span
	if err := proto.Unmarshal(edited, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(span(long), &got, protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
}

func TestClipKeepsLongNamesApart(t *testing.T) {
	long := strings.Repeat("名", event.MaxName)
	if a, b := event.Clip(long+"a"), event.Clip(long+"b"); a == b || len(a) > event.MaxName || event.Clip(a) != a || strings.ToValidUTF8(a, "") != a {
		t.Errorf("clipped to %q and %q", a, b)
	}
}

package otlp

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

const (
	langGraphFile  = "../../../parsers/langgraph/testdata/supervisor-openinference/002.traces.pb"
	claudeLogsFile = "../../../parsers/claudecode/testdata/errors/002.logs.pb"
	claudeJSONFile = "../../../parsers/claudecode/testdata/json/001.logs.json"
)

func newRequest(signal Signal) proto.Message {
	return [...]proto.Message{Traces: &tracepb.TracesData{}, Logs: &logspb.LogsData{}, Metrics: &metricspb.MetricsData{}}[signal]
}

func text(s string) *commonpb.AnyValue {
	return &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: s}}
}

func attribute(v *commonpb.AnyValue) []*commonpb.KeyValue {
	return []*commonpb.KeyValue{{Key: "k", Value: v}}
}

func nested(depth int) *commonpb.AnyValue {
	v := text("leaf")
	for range depth - 1 {
		v = &commonpb.AnyValue{Value: &commonpb.AnyValue_KvlistValue{KvlistValue: &commonpb.KeyValueList{Values: attribute(v)}}}
	}
	return v
}

func spanWith(v *commonpb.AnyValue) *tracepb.Span {
	return &tracepb.Span{TraceId: bytes.Repeat([]byte{1}, 16), SpanId: bytes.Repeat([]byte{2}, 8), Attributes: attribute(v)}
}

func traces(resource *commonpb.AnyValue, spans ...*tracepb.Span) []byte {
	return must.Get(proto.Marshal(&tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource:   &resourcepb.Resource{Attributes: attribute(resource)},
		ScopeSpans: []*tracepb.ScopeSpans{{Spans: spans, SchemaUrl: "scope"}},
	}}}))
}

func sameRequest(t *testing.T, signal Signal, got, want []byte) {
	t.Helper()
	a, b := newRequest(signal), newRequest(signal)
	must.Get(0, proto.Unmarshal(want, a))
	must.Get(0, proto.Unmarshal(got, b))
	if !proto.Equal(a, b) {
		t.Errorf("(-want +got):\n%.2000s", cmp.Diff(a, b, protocmp.Transform()))
	}
}

func TestCheckTakesEveryRecordingWithoutAllocating(t *testing.T) {
	for _, signal := range Signals {
		files := must.Get(filepath.Glob("../../../parsers/*/testdata/*/*." + signal.String() + ".pb"))
		if len(files) == 0 {
			t.Fatalf("no recordings of %s", signal)
		}
		for _, file := range files {
			body := must.Get(os.ReadFile(file))
			clean, report, err := Check(signal, body)
			if err != nil || report.Accepted == 0 || report.Refused > 0 || &clean[0] != &body[0] {
				t.Errorf("%s: %+v, %v", file, report, err)
			}
			if allocs := testing.AllocsPerRun(5, func() { _, _, _ = Check(signal, body) }); allocs > 0 {
				t.Errorf("%s: %v allocations", file, allocs)
			}
			for _, other := range Signals {
				if _, report, err := Check(other, body); other != signal && err == nil {
					t.Errorf("%s passes as %s: %+v", file, other, report)
				}
			}
		}
	}
}

func TestCheckRefusesOnlyTheEventAtFault(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*tracepb.Span)
		reason string
	}{
		"short trace id": {func(s *tracepb.Span) { s.TraceId = s.TraceId[:8] }, reasonTraceID},
		"zero trace id":  {func(s *tracepb.Span) { clear(s.TraceId) }, reasonTraceID},
		"no trace id":    {func(s *tracepb.Span) { s.TraceId = nil }, reasonTraceID},
		"zero span id":   {func(s *tracepb.Span) { clear(s.SpanId) }, reasonSpanID},
		"no span id":     {func(s *tracepb.Span) { s.SpanId = nil }, reasonSpanID},
		"long parent id": {func(s *tracepb.Span) { s.ParentSpanId = make([]byte, 40) }, reasonSpanID},
		"zero parent id": {func(s *tracepb.Span) { s.ParentSpanId = make([]byte, 8) }, ""},
		"deepest value":  {func(s *tracepb.Span) { s.Attributes = attribute(nested(MaxDepth)) }, ""},
		"too deep":       {func(s *tracepb.Span) { s.Attributes = attribute(nested(MaxDepth + 1)) }, reasonDepth},
		"largest event":  {func(s *tracepb.Span) { s.Name = strings.Repeat("x", MaxEventBytes-100) }, ""},
		"too large":      {func(s *tracepb.Span) { s.Name = strings.Repeat("x", MaxEventBytes) }, reasonSize},
	} {
		t.Run(name, func(t *testing.T) {
			before, odd, after := spanWith(text("before")), spanWith(nil), spanWith(text("after"))
			c.change(odd)
			body := traces(text("r"), before, odd, after)
			want, wantReport := body, Report{Accepted: 3}
			if c.reason != "" {
				want, wantReport = traces(text("r"), before, after), Report{2, 1, c.reason}
			}
			clean, report, err := Check(Traces, body)
			if err != nil || report != wantReport {
				t.Fatalf("got %+v and %v, want %+v", report, err, wantReport)
			}
			sameRequest(t, Traces, clean, want)
		})
	}
}

func TestCheckKeepsALogRecordWhoseIDsAreInvalid(t *testing.T) {
	body := must.Get(FromJSON(Logs, []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"traceId":"0102030405060708"},{"spanId":"none"}]}]}]}`)))
	if clean, report, err := Check(Logs, body); err != nil || report != (Report{Accepted: 2}) || !bytes.Equal(clean, body) {
		t.Errorf("got %+v and %v", report, err)
	}
}

func TestCheckRefusesTheEventsOfAResourcePastALimit(t *testing.T) {
	good := traces(text("r"), spanWith(nil))
	for reason, resource := range map[string]*commonpb.AnyValue{
		reasonDepth: nested(MaxDepth + 1), reasonContext: text(strings.Repeat("x", maxContextBytes)),
	} {
		clean, report, err := Check(Traces, slices.Concat(traces(resource, spanWith(nil)), traces(resource), good))
		if err != nil || report != (Report{1, 1, reason}) {
			t.Errorf("got %+v and %v", report, err)
		}
		sameRequest(t, Traces, clean, good)
	}
}

func TestCheckNamesWhyABodyIsNotOTLP(t *testing.T) {
	whole := traces(text("r"), spanWith(nil))
	for body, want := range map[string]string{
		`{"resourceSpans":[]}`:       "looks like JSON",
		"\n{}":                       "looks like JSON",
		"this is not protobuf":       "malformed",
		"hi":                         "none of the fields",
		string(whole[:len(whole)-1]): "cut short",
		string(must.Get(os.ReadFile(claudeLogsFile))): "another signal",
	} {
		if _, _, err := Check(Traces, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", body, err, want)
		}
	}
}

func TestCheckLetsInvalidUTF8Through(t *testing.T) {
	body := bytes.Replace(traces(text("r"), spanWith(text("????"))), []byte("????"), []byte("\xff\x00\xed\xa0"), 1)
	if clean, _, err := Check(Traces, body); err != nil || !bytes.Equal(clean, body) {
		t.Errorf("got %q and %v", clean, err)
	}
}

func TestSplitKeepsOutputInProportionToALargeResource(t *testing.T) {
	body := traces(text(strings.Repeat("r", 10_000)), slices.Repeat([]*tracepb.Span{spanWith(nil)}, 3000)...)
	parts := Split(Traces, body, 1000)
	if size := len(slices.Concat(parts...)); len(parts) < 2 || size > 3*len(body) {
		t.Errorf("%d bytes became %d in %d parts", len(body), size, len(parts))
	}
}

func spanJSON(fields string) []byte {
	return []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"0101010101010101010101010101aBcD","spanId":"0202020202020202",` + fields + `}]}]}]}`)
}

func TestFromJSONSpellings(t *testing.T) {
	value := func(v string) string { return `"attributes":[{"key":"k","value":{` + v + `}}]` }
	integer := func(i int64) *tracepb.Span {
		return &tracepb.Span{Attributes: attribute(&commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: i}})}
	}
	double := func(f float64) *tracepb.Span {
		return &tracepb.Span{Attributes: attribute(&commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: f}})}
	}
	blob := &tracepb.Span{Attributes: attribute(&commonpb.AnyValue{Value: &commonpb.AnyValue_BytesValue{BytesValue: []byte{0xfb, 0xff}}})}
	for fields, want := range map[string]*tracepb.Span{
		`"startTimeUnixNano":"1798859204123456789"`:      {StartTimeUnixNano: 1798859204123456789},
		`"startTimeUnixNano":1798859204123456789`:        {StartTimeUnixNano: 1798859204123456789},
		`"start_time_unix_nano":1.798859204123456789e18`: {StartTimeUnixNano: 1798859204123456789},
		`"kind":3`:                  {Kind: 3},
		`"kind":"SPAN_KIND_CLIENT"`: {Kind: 3},
		`"name":null,"links":null,"parentSpanId":""`:      {},
		`"new":{"a":[1,{"b":"]}\""},[],{}],"c":null}`:     {},
		`"n\u0061me":"\u65e5本\ud83d\ude00\n\"\\\/\u0000"`: {Name: "日本😀\n\"\\/\x00"},
		`"name":"a\ud83db\ude00\ud83d\u0041"`:             {Name: "a\ufffdb\ufffd\ufffdA"},
		value(`"intValue":"-9223372036854775808"`):        integer(math.MinInt64),
		value(`"intValue":9007199254740993`):              integer(9007199254740993),
		value(`"intValue":0`):                             integer(0),
		value(`"intValue":1e+21`):                         double(1e21),
		value(`"doubleValue":"NaN"`):                      double(math.NaN()),
		value(`"doubleValue":"-Infinity"`):                double(math.Inf(-1)),
		value(`"bytesValue":"+/8="`):                      blob,
		value(`"bytesValue":"-_8"`):                       blob,
	} {
		t.Run(fields, func(t *testing.T) {
			want.TraceId, want.SpanId = append(bytes.Repeat([]byte{1}, 14), 0xab, 0xcd), bytes.Repeat([]byte{2}, 8)
			request := &tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Spans: []*tracepb.Span{want}}}}}}
			body := append([]byte(byteOrderMark), spanJSON(fields)...)
			sameRequest(t, Traces, must.Get(FromJSON(Traces, body)), must.Get(proto.Marshal(request)))
		})
	}
}

func TestFromJSONLeavesBadEventsToCheck(t *testing.T) {
	const depth = 100_000
	deep := strings.Repeat(`{"arrayValue":{"values":[`, depth) + strings.Repeat(`]}}`, depth)
	for fields, want := range map[string]Report{
		`"name":"` + "\xff" + `"`:               {Accepted: 1},
		`"parentSpanId":"AgICAgICAgI="`:         {Accepted: 1},
		`"parentSpanId":"AgICAgICAg=="`:         {0, 1, reasonSpanID},
		`"parentSpanId":"AgICAgICAgI"`:          {0, 1, reasonSpanID},
		`"attributes":[{"value":` + deep + `}]`: {0, 1, reasonDepth},
	} {
		if _, report, err := Check(Traces, must.Get(FromJSON(Traces, spanJSON(fields)))); err != nil || report != want {
			t.Errorf("%.40s: got %+v and %v", fields, report, err)
		}
	}
}

func TestFromJSONNamesTheCause(t *testing.T) {
	for body, want := range map[string]string{
		`[]`:                             "expected '{' (line 1, column 1)",
		"{\n\"resourceSpans\":[":         "it ends where an object for resourceSpans should be (line 2, column 18)",
		`{"resourceLogs":[]}`:            "it holds logs",
		`{} {}`:                          "more follows",
		`{"a":"b`:                        "ends inside a string",
		`{"a":[1,]}`:                     "expected a value",
		string(spanJSON(`"name":"\x"`)):  "invalid escape",
		string(spanJSON(`"name":5`)):     "expected a string for name",
		string(spanJSON(`"flags":-1`)):   "flags is not a valid fixed32",
		string(spanJSON(`"flags":1.5`)):  "flags is not a valid fixed32",
		string(spanJSON(`"kind":"odd"`)): "kind is not a valid enum",
	} {
		if _, err := FromJSON(Traces, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for signal, file := range map[Signal]string{Traces: langGraphFile, Logs: claudeLogsFile} {
		body := must.Get(os.ReadFile(file))
		b.Run(signal.String(), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				_, _, _ = Check(signal, body)
			}
		})
	}
}

func BenchmarkFromJSON(b *testing.B) {
	body := must.Get(os.ReadFile(claudeJSONFile))
	buf := make([]byte, 0, len(body))
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		must.Get(AppendFromJSON(buf, Logs, body))
	}
}

package parsertest

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"testing"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Attrs are attributes. A value is a string, bool, int, float64, []byte, []any or Attrs.
type Attrs map[string]any

// Event is a span or a log record written out in a test. All are of one trace.
type Event struct {
	// Service is "app" unless set.
	Service, Scope, Name string
	ID, Parent           uint64
	// Start and End are milliseconds from a fixed moment.
	Start, End int
	Attrs      Attrs
	// Resource has the attributes beside the service's name.
	Resource Attrs
	// Server gives a span that kind.
	Server bool
	// Error gives a span the ERROR status, with this message.
	Error string
	// Noted are a span's events, of which only Name and Attrs count.
	Noted []Event
	// Log makes it a log record with a Body, written at Start within the span Parent.
	Log  bool
	Body any
}

// Requests gives each event a request of its own.
func Requests(t testing.TB, events ...Event) (requests []otlp.Request) {
	t.Helper()
	for _, e := range events {
		signal, message := e.request()
		body, err := proto.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}
		requests = append(requests, otlp.Request{Name: e.Name, Signal: signal, Body: body})
	}
	return requests
}

func (e Event) request() (otlp.Signal, proto.Message) {
	origin := &resource.Resource{Attributes: Attrs{"service.name": cmp.Or(e.Service, "app")}.keyValues()}
	origin.Attributes = append(origin.Attributes, e.Resource.keyValues()...)
	scope, traceID := &common.InstrumentationScope{Name: e.Scope}, []byte("one trace for us")
	if e.Log {
		record := &logs.LogRecord{
			TimeUnixNano: nanos(e.Start), EventName: e.Name, Body: AnyValue(e.Body), Attributes: e.Attrs.keyValues(),
			TraceId: traceID, SpanId: spanID(e.Parent),
		}
		return otlp.Logs, &logs.LogsData{ResourceLogs: []*logs.ResourceLogs{
			{Resource: origin, ScopeLogs: []*logs.ScopeLogs{{Scope: scope, LogRecords: []*logs.LogRecord{record}}}},
		}}
	}
	span := &trace.Span{
		TraceId: traceID, SpanId: spanID(e.ID), ParentSpanId: spanID(e.Parent), Name: e.Name,
		StartTimeUnixNano: nanos(e.Start), EndTimeUnixNano: nanos(e.End), Attributes: e.Attrs.keyValues(),
	}
	if e.Server {
		span.Kind = trace.Span_SPAN_KIND_SERVER
	}
	if e.Error != "" {
		span.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: e.Error}
	}
	for _, noted := range e.Noted {
		span.Events = append(span.Events, &trace.Span_Event{Name: noted.Name, Attributes: noted.Attrs.keyValues()})
	}
	return otlp.Traces, &trace.TracesData{ResourceSpans: []*trace.ResourceSpans{
		{Resource: origin, ScopeSpans: []*trace.ScopeSpans{{Scope: scope, Spans: []*trace.Span{span}}}},
	}}
}

func nanos(ms int) uint64 {
	return uint64(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(ms) * time.Millisecond).UnixNano())
}

func spanID(id uint64) []byte {
	if id == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, id)
}

func (attrs Attrs) keyValues() (list []*common.KeyValue) {
	for _, key := range slices.Sorted(maps.Keys(attrs)) {
		list = append(list, &common.KeyValue{Key: key, Value: AnyValue(attrs[key])})
	}
	return list
}

// AnyValue encodes a value of one of the types in Attrs. Any other gives the empty value.
func AnyValue(value any) *common.AnyValue {
	var v common.AnyValue
	switch value := value.(type) {
	case string:
		v.Value = &common.AnyValue_StringValue{StringValue: value}
	case bool:
		v.Value = &common.AnyValue_BoolValue{BoolValue: value}
	case int:
		v.Value = &common.AnyValue_IntValue{IntValue: int64(value)}
	case float64:
		v.Value = &common.AnyValue_DoubleValue{DoubleValue: value}
	case []byte:
		v.Value = &common.AnyValue_BytesValue{BytesValue: value}
	case []any:
		items := &common.ArrayValue{}
		for _, item := range value {
			items.Values = append(items.Values, AnyValue(item))
		}
		v.Value = &common.AnyValue_ArrayValue{ArrayValue: items}
	case Attrs:
		v.Value = &common.AnyValue_KvlistValue{KvlistValue: &common.KeyValueList{Values: value.keyValues()}}
	}
	return &v
}

// Package eventtest makes OTLP requests for tests.
package eventtest

import (
	"encoding/binary"
	"fmt"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Epoch is the time that a test's milliseconds count from.
var Epoch = time.Date(2026, 7, 16, 9, 0, 0, 0, time.UTC)

// At is a time in Unix nanoseconds, so many milliseconds after Epoch.
func At(ms int) uint64 { return uint64(Epoch.Add(time.Duration(ms) * time.Millisecond).UnixNano()) }

// TraceID gives the nth trace id.
func TraceID(n int) (id event.TraceID) {
	id[0] = 0x7e
	binary.BigEndian.PutUint64(id[8:], uint64(n))
	return id
}

func spanID(n int) []byte {
	if n == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, uint64(n))
}

// Span makes a span of the nth trace. A parent of 0 is none, times are as for At, and attrs are keys and values in
// turn.
func Span(traceN, id, parent int, name string, from, to int, attrs ...any) *trace.Span {
	traceID := TraceID(traceN)
	return &trace.Span{
		TraceId: traceID[:], SpanId: spanID(id), ParentSpanId: spanID(parent), Name: name,
		StartTimeUnixNano: At(from), EndTimeUnixNano: At(to), Attributes: Attrs(attrs...),
	}
}

// Failed gives a span the ERROR status.
func Failed(span *trace.Span, message string) *trace.Span {
	span.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: message}
	return span
}

// Log makes a log record outside any trace.
func Log(at int, body string, attrs ...any) *logs.LogRecord {
	return &logs.LogRecord{TimeUnixNano: At(at), Body: Value(body), Attributes: Attrs(attrs...)}
}

// In puts a log record in a span of the nth trace.
func In(traceN, span int, record *logs.LogRecord) *logs.LogRecord {
	traceID := TraceID(traceN)
	record.TraceId, record.SpanId = traceID[:], spanID(span)
	return record
}

// Attrs takes keys and values in turn.
func Attrs(pairs ...any) (attrs []*common.KeyValue) {
	for i := 0; i < len(pairs); i += 2 {
		attrs = append(attrs, &common.KeyValue{Key: pairs[i].(string), Value: Value(pairs[i+1])})
	}
	return attrs
}

// Value takes a string, int, float64, bool, []byte, []any, or the result of Attrs.
func Value(v any) *common.AnyValue {
	switch v := v.(type) {
	case string:
		return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: v}}
	case int:
		return &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: int64(v)}}
	case float64:
		return &common.AnyValue{Value: &common.AnyValue_DoubleValue{DoubleValue: v}}
	case bool:
		return &common.AnyValue{Value: &common.AnyValue_BoolValue{BoolValue: v}}
	case []byte:
		return &common.AnyValue{Value: &common.AnyValue_BytesValue{BytesValue: v}}
	case []*common.KeyValue:
		return &common.AnyValue{Value: &common.AnyValue_KvlistValue{KvlistValue: &common.KeyValueList{Values: v}}}
	case []any:
		array := &common.ArrayValue{}
		for _, item := range v {
			array.Values = append(array.Values, Value(item))
		}
		return &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: array}}
	}
	panic(fmt.Sprintf("no OTLP value for %T", v))
}

// From is a sender: a service, and the scope of its instrumentation.
type From struct {
	Service, Scope string
	// Resource holds further keys and values in turn.
	Resource []any
}

func (f From) origin() (*resource.Resource, *common.InstrumentationScope) {
	return &resource.Resource{Attributes: Attrs(append([]any{"service.name", f.Service}, f.Resource...)...)},
		&common.InstrumentationScope{Name: f.Scope}
}

// Spans makes an export request.
func (f From) Spans(spans ...*trace.Span) otlp.Request {
	of, scope := f.origin()
	return Request(otlp.Traces, &trace.TracesData{
		ResourceSpans: []*trace.ResourceSpans{
			{Resource: of, ScopeSpans: []*trace.ScopeSpans{{Scope: scope, Spans: spans}}},
		},
	})
}

// Logs makes an export request.
func (f From) Logs(records ...*logs.LogRecord) otlp.Request {
	of, scope := f.origin()
	return Request(otlp.Logs, &logs.LogsData{
		ResourceLogs: []*logs.ResourceLogs{
			{Resource: of, ScopeLogs: []*logs.ScopeLogs{{Scope: scope, LogRecords: records}}},
		},
	})
}

// Request encodes a TracesData, LogsData or MetricsData, which is the same on the wire as an export request.
func Request(signal otlp.Signal, data proto.Message) otlp.Request {
	body, err := proto.Marshal(data)
	if err != nil {
		panic(err)
	}
	return otlp.Request{Name: signal.String(), Signal: signal, Body: body}
}

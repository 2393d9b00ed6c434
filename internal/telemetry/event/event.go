// Package event reads spans, log records and data points straight from their OTLP bytes.
//
// Nothing is copied: an Event and every string taken from it borrow the bytes that it was read
// from. Malformed bytes read as absent fields, never as a panic.
package event

import (
	"fmt"
	"iter"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/proto/pb"
)

// Kind is the sort of OTLP message that an event holds.
type Kind uint8

const (
	Span Kind = iota + 1
	Log
	Point
)

// Message describes the kind's OTLP message.
func (k Kind) Message() *otlp.Message {
	return [...]*otlp.Message{Span: otlp.Span, Log: otlp.LogRecord, Point: otlp.Metric}[k]
}

// Event is a span, log record or data point, with its resource and scope.
type Event struct {
	*Origin
	Kind Kind
	// ID is a span's id, or else a hash of the content as it was before masking.
	ID SpanID
	// TraceID is zero for a runtime whose traces are disregarded. OTLP still has it.
	TraceID TraceID
	// ParentID is a span's parent, or the span that a log record was written in.
	ParentID SpanID
	// Name is that of the span, of a log record's event, or of a point's metric.
	Name string
	// Start and End are Unix nanoseconds, as sent: End may come first. They are equal for a log record.
	Start, End int64
	// Failed is a span's ERROR status, and Status the message that goes with it.
	Failed bool
	Status string
	// Severity and Body are a log record's.
	Severity int
	Body     Value
	Attrs    Attrs
	// OTLP is the whole Span, LogRecord, or Metric with this one point.
	OTLP []byte

	hasSpanEvents bool
}

// Origin is where an event came from. Events of one scope in one request share it.
type Origin struct {
	Topic        string
	Scope        string
	ScopeVersion string
	Resource     Attrs
	Raw          *pb.Origin

	hash uint64
	// filing is nil for most scopes.
	filing *filing
}

// NewOrigin reads a resource and a scope.
func NewOrigin(topic string, raw *pb.Origin) *Origin {
	o := &Origin{Topic: topic, Raw: raw}
	o.Resource = appendAttrs(make(Attrs, 0, 8), raw.Resource, resourceAttributes)
	o.Scope = text(otlp.LastField(raw.Scope, scopeName))
	o.ScopeVersion = text(otlp.LastField(raw.Scope, scopeVersion))
	o.filing = filingOf(o.Scope)
	return o
}

// MaxName bounds the names and ids that become keys. The event itself keeps the whole text.
const MaxName = 512

// Clip cuts a name to MaxName bytes. A hash at the end keeps different names apart.
func Clip(name string) string {
	if len(name) <= MaxName {
		return name
	}
	return fmt.Sprintf("%s…%016x", strings.ToValidUTF8(name[:MaxName-32], ""), xxh3.HashString(name))
}

// Lookup finds an attribute on the event, or else on its resource.
func (e *Event) Lookup(key string) Value {
	if v := e.Attrs.Get(key); v != nil {
		return v
	}
	return e.Resource.Get(key)
}

// IsServer tells whether the event is a span of the kind SERVER.
func (e *Event) IsServer() bool {
	const server = 2
	f := otlp.FieldsOf(e.OTLP)
	for e.Kind == Span && f.Next() {
		if f.Number == spanKind {
			return f.Scalar == server
		}
	}
	return false
}

// SpanEvent is something that a span noted while it ran.
type SpanEvent struct {
	Name  string
	Time  int64
	Attrs Attrs
}

// SpanEvents lists a span's events.
func (e *Event) SpanEvents() iter.Seq[SpanEvent] {
	return func(yield func(SpanEvent) bool) {
		if !e.hasSpanEvents {
			return
		}
		f := otlp.FieldsOf(e.OTLP)
		for f.Next() {
			if f.Number == spanEvents && !yield(readSpanEvent(f.Bytes)) {
				return
			}
		}
	}
}

// Link is a span that another refers to.
type Link struct {
	TraceID TraceID
	SpanID  SpanID
}

// Links lists a span's links.
func (e *Event) Links() (links []Link) {
	f := otlp.FieldsOf(e.OTLP)
	for e.Kind == Span && f.Next() {
		if f.Number == spanLinks {
			trace, span := otlp.LastField(f.Bytes, linkTraceID), otlp.LastField(f.Bytes, linkSpanID)
			links = append(links, Link{TraceIDOf(trace), spanIDOf(span)})
		}
	}
	return links
}

// Exception gives the type and message of the last exception that a span noted.
func (e *Event) Exception() (kind, message string) {
	for noted := range e.SpanEvents() {
		if noted.Name == "exception" {
			kind, message = noted.Attrs.String("exception.type"), noted.Attrs.String("exception.message")
		}
	}
	return kind, message
}

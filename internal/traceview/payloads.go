package traceview

import (
	"encoding/hex"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/timeline"
	"github.com/synapsee/synapsee/parsers/parse"
)

// SpanDetail is a span with its payloads. One that was not sent as a span has no attributes, but may have log records.
type SpanDetail struct {
	Span
	TraceID       string        `json:"trace_id"`
	SessionID     string        `json:"session_id"`
	Content       parse.Content `json:"content" doc:"What its events hold for people to read."`
	OTLPKind      string        `json:"otlp_kind,omitempty" example:"SPAN_KIND_CLIENT"`
	StatusMessage string        `json:"status_message,omitempty"`
	Origin
	Events     []SpanEvent `json:"events"`
	Links      []SpanLink  `json:"links"`
	LogRecords []LogRecord `json:"log_records" doc:"The first 200 written in it. The trace's logs have them all."`
}

// Origin is what spans and log records both carry.
type Origin struct {
	Attributes map[string]any `json:"attributes"`
	Resource   map[string]any `json:"resource"`
	Scope      Scope          `json:"scope"`
	Topic      string         `json:"topic" doc:"The source topic."`
	Parser     string         `json:"parser" doc:"The parser that claimed it, if one did."`
}

// Scope is an instrumentation scope.
type Scope struct {
	Name       string         `json:"name"`
	Version    string         `json:"version"`
	Attributes map[string]any `json:"attributes,omitempty"`
}

// SpanEvent is something that a span noted while it ran.
type SpanEvent struct {
	Name       string         `json:"name"`
	Time       time.Time      `json:"time"`
	Attributes map[string]any `json:"attributes"`
}

// SpanLink leads to a related span.
type SpanLink struct {
	TraceID    string         `json:"trace_id"`
	SpanID     string         `json:"span_id"`
	Attributes map[string]any `json:"attributes"`
}

// LogRecord is a log record, whole.
type LogRecord struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	TraceID  string    `json:"trace_id" doc:"Its own, or the derived one of its span. It may be empty."`
	SpanID   string    `json:"span_id" doc:"The span that it reports or was written in. It may be empty."`
	Name     string    `json:"name" doc:"The name of its event, if it has one."`
	Severity string    `json:"severity" enum:"unset,trace,debug,info,warn,error,fatal"`
	Body     any       `json:"body"`
	Origin
}

const maxSpanLogs = 200

// DetailOf shows one span of a timeline that is one trace.
func DetailOf(t *timeline.Timeline, s *timeline.Span, prices *pricing.Table) SpanDetail {
	detail := SpanDetail{
		Span: spanOf(s, t.Spans[0].Start, prices), TraceID: s.TraceID.String(), SessionID: sessionOf(t), Content: s.Content(),
		Origin: Origin{Attributes: map[string]any{}, Resource: map[string]any{}}, Events: []SpanEvent{}, Links: []SpanLink{},
		LogRecords: page.Map(s.Logs[:min(len(s.Logs), maxSpanLogs)], LogOf),
	}
	if s.Own == nil {
		return detail
	}
	raw := s.Own.Raw()
	detail.Origin, detail.StatusMessage = originOf(s.Own), raw.Status
	for noted := range raw.SpanEvents() {
		detail.Events = append(detail.Events, SpanEvent{noted.Name, session.Time(noted.Time), noted.Attrs.Map()})
	}
	var whole tracepb.Span
	_ = proto.Unmarshal(raw.OTLP, &whole) // the decoder has checked it
	detail.OTLPKind = whole.Kind.String()
	detail.Links = page.Map(whole.Links, func(l *tracepb.Span_Link) SpanLink {
		return SpanLink{hex.EncodeToString(l.TraceId), hex.EncodeToString(l.SpanId), attributesOf(l.Attributes)}
	})
	return detail
}

var severities = []string{"unset", "trace", "debug", "info", "warn", "error", "fatal"}

// LogOf shows a log record.
func LogOf(e *timeline.Event) LogRecord {
	raw := e.Raw()
	record := LogRecord{
		ID: event.SpanID(e.Facts.EventId).String(), Time: session.Time(e.Time()), TraceID: raw.TraceID.String(), Name: e.Name,
		Severity: severities[(min(max(raw.Severity, 0), 24)+3)/4], Body: raw.Body.Any(), Origin: originOf(e), // OTLP has four numbers to a level
	}
	if e.Span != nil {
		record.TraceID, record.SpanID = e.Span.TraceID.String(), e.Span.ID.String()
	}
	return record
}

func originOf(e *timeline.Event) Origin {
	raw := e.Raw()
	var scope commonpb.InstrumentationScope
	_ = proto.Unmarshal(raw.Raw.GetScope(), &scope) // the decoder has checked it
	return Origin{
		Attributes: raw.Attrs.Map(), Resource: raw.Resource.Map(), Scope: Scope{raw.Scope, raw.ScopeVersion, attributesOf(scope.Attributes)},
		Topic: raw.Topic, Parser: e.Facts.Context.Parser,
	}
}

// attributesOf gives decoded attributes as plain Go values, as event.Attrs.Map does.
func attributesOf(pairs []*commonpb.KeyValue) map[string]any {
	return event.Attrs(page.Map(pairs, func(pair *commonpb.KeyValue) event.Attr {
		value, _ := proto.Marshal(pair.Value) // it was just decoded
		return event.Attr{Key: pair.Key, Value: value}
	})).Map()
}

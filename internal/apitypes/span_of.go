package apitypes

import (
	"cmp"
	"encoding/hex"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

const maxSpanLogs = 200

// SpanDetailOf shows one span of a Conversation that is one trace.
func SpanDetailOf(t *conversation.Conversation, s *conversation.Span, prices *pricing.Table) SpanDetail {
	detail := SpanDetail{
		Span: spanOf(s, t.Spans[0].Start, prices), TraceID: s.TraceID.String(), SessionID: sessionOf(t),
		Content: s.Content(),
		Origin:  Origin{Attributes: map[string]any{}, Resource: map[string]any{}}, Events: []SpanEvent{},
		Links:      []SpanLink{},
		LogRecords: page.Map(s.Logs[:min(len(s.Logs), maxSpanLogs)], LogOf),
	}
	if s.Own == nil {
		return detail
	}
	detail.SessionID = cmp.Or(s.Own.Session, detail.SessionID) // a trace may hold several
	raw := s.Own.Raw()
	detail.Origin, detail.StatusMessage = originOf(s.Own), raw.Status
	for noted := range raw.SpanEvents() {
		detail.Events = append(detail.Events, SpanEvent{
			Name: noted.Name, Time: Time(noted.Time), Attributes: noted.Attrs.Map(),
		})
	}
	var whole tracepb.Span
	_ = proto.Unmarshal(raw.OTLP, &whole) // the decoder has checked it
	detail.OTLPKind = whole.Kind.String()
	detail.Links = page.Map(whole.Links, func(l *tracepb.Span_Link) SpanLink {
		return SpanLink{
			TraceID: hex.EncodeToString(l.TraceId), SpanID: hex.EncodeToString(l.SpanId),
			Attributes: attributesOf(l.Attributes),
		}
	})
	return detail
}

var severities = []string{"unset", "trace", "debug", "info", "warn", "error", "fatal"}

// LogOf shows a log record.
func LogOf(e *conversation.Event) LogRecord {
	raw := e.Raw()
	record := LogRecord{
		ID: event.SpanID(e.Facts.EventId).String(), Time: Time(e.Time()), TraceID: raw.TraceID.String(), Name: e.Name,
		Severity: severities[(min(max(raw.Severity, 0), 24)+3)/4], Body: raw.Body.Any(), Origin: originOf(e), // OTLP has four numbers to a level
	}
	if e.Span != nil {
		record.TraceID, record.SpanID = e.Span.TraceID.String(), e.Span.ID.String()
	}
	return record
}

func originOf(e *conversation.Event) Origin {
	raw := e.Raw()
	var scope commonpb.InstrumentationScope
	_ = proto.Unmarshal(raw.Raw.GetScope(), &scope) // the decoder has checked it
	return Origin{
		Attributes: raw.Attrs.Map(), Resource: raw.Resource.Map(), Scope: Scope{
			Name: raw.Scope, Version: raw.ScopeVersion, Attributes: attributesOf(scope.Attributes),
		},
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

package apitypes

import (
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// TraceOf shows a Conversation that is one trace.
func TraceOf(t *conversation.Conversation, prices *pricing.Table) Trace {
	trace := Trace{Logs: len(t.Logs)}
	var start, end int64
	if len(t.Spans) > 0 {
		trace.TraceID, start = t.Spans[0].TraceID.String(), t.Spans[0].Start
	} else {
		trace.TraceID, start, end = t.Logs[0].TraceID.String(), t.Logs[0].Time(), t.Logs[len(t.Logs)-1].Time()
	}
	trace.Spans = page.Map(t.Spans, func(s *conversation.Span) Span {
		end = max(end, s.End)
		return spanOf(s, start, prices)
	})
	trace.SessionID, trace.Start, trace.DurationMS = sessionOf(t), Time(start), Milliseconds(end-start)
	return trace
}

// sessionOf prefers the session of a unit that a parser knew, since an application's spans may share the trace.
func sessionOf(t *conversation.Conversation) (id string) {
	for _, unit := range t.Units {
		if s := &unit.Summary; s.Session != "" && s.Active {
			return s.Session
		} else if id == "" {
			id = s.Session
		}
	}
	return id
}

func spanOf(s *conversation.Span, traceStart int64, prices *pricing.Table) Span {
	span := Span{
		SpanID: s.ID.String(), Name: s.Name, Kind: string(s.Kind), Status: string(s.Status()), Logs: len(s.Logs),
		Start: Time(s.Start), OffsetMS: Milliseconds(s.Start - traceStart), DurationMS: Milliseconds(s.End - s.Start),
		Noise: s.Noise, Placeholder: s.Placeholder, Derived: s.Derived, Guessed: s.Guessed, CycleCut: s.CycleCut,
		EndsBeforeStart: s.EndsBeforeStart,
	}
	if s.Parent != nil {
		span.ParentSpanID = s.Parent.ID.String()
	}
	if s.Run != nil {
		span.Agent, span.Service = s.Run.Agent.Name, s.Run.Agent.Service
	}
	if s.Own != nil {
		span.Service = s.Own.Facts.Context.Service
	}
	if s.Model != nil {
		span.Model, span.Tokens, span.CostUSD = s.Model.Model, &s.Model.Tokens, prices.OfCall(s.Model)
	}
	if s.Tool != nil {
		span.Tool = s.Tool.Tool
	}
	for _, m := range s.Messages {
		span.To = append(span.To, m.To.Name)
	}
	return span
}

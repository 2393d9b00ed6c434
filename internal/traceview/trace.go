// Package traceview shows a timeline's spans and log records as the API gives them.
package traceview

import (
	"time"

	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/timeline"
)

// Trace is a trace without its payloads.
type Trace struct {
	TraceID    string    `json:"trace_id" doc:"The real id, if a derived one was asked for and the real one has come."`
	SessionID  string    `json:"session_id" doc:"Empty for a trace that is part of no session."`
	Start      time.Time `json:"start"`
	DurationMS float64   `json:"duration_ms"`
	Logs       int       `json:"logs" doc:"How many log records it has."`
	Spans      []Span    `json:"spans" doc:"In order of start. Every parent is among them."`
}

// Span is a span without its payloads. A mark that does not apply is left out.
type Span struct {
	SpanID       string    `json:"span_id"`
	ParentSpanID string    `json:"parent_span_id" doc:"Empty for a root."`
	Name         string    `json:"name"`
	Kind         string    `json:"kind" enum:"agent,model,tool,message,other"`
	Status       string    `json:"status" enum:"ok,error,denied"`
	Start        time.Time `json:"start"`
	OffsetMS     float64   `json:"offset_ms" doc:"Time from the start of the trace."`
	DurationMS   float64   `json:"duration_ms"`
	Service      string    `json:"service,omitempty"`
	Agent        string    `json:"agent,omitempty" doc:"The agent whose run it is, or happened in."`
	Tool         string    `json:"tool,omitempty"`
	To           []string  `json:"to,omitempty" doc:"The agents to which it delegates or sends a message."`
	Logs         int       `json:"logs,omitempty" doc:"How many log records were written in it."`

	Model   string          `json:"model,omitempty"`
	Tokens  *resolve.Tokens `json:"tokens,omitempty"`
	CostUSD *float64        `json:"cost_usd,omitempty" doc:"Left out of a model call whose price is unknown."`

	Noise           bool `json:"noise,omitempty" doc:"Framework plumbing, or a second report of a call."`
	Placeholder     bool `json:"placeholder,omitempty" doc:"It stands for a parent that has not come."`
	Derived         bool `json:"derived,omitempty" doc:"It was made from log records, or from its children."`
	Guessed         bool `json:"guessed,omitempty" doc:"The events do not state its agent or its parent run."`
	CycleCut        bool `json:"cycle_cut,omitempty" doc:"Its parent link closed a cycle, and was dropped."`
	EndsBeforeStart bool `json:"ends_before_start,omitempty" doc:"It was sent with an end before its start."`
}

// Of shows a timeline that is one trace.
func Of(t *timeline.Timeline, prices *pricing.Table) Trace {
	trace := Trace{Logs: len(t.Logs)}
	var start, end int64
	if len(t.Spans) > 0 {
		trace.TraceID, start = t.Spans[0].TraceID.String(), t.Spans[0].Start
	} else {
		trace.TraceID, start, end = t.Logs[0].TraceID.String(), t.Logs[0].Time(), t.Logs[len(t.Logs)-1].Time()
	}
	trace.Spans = page.Map(t.Spans, func(s *timeline.Span) Span {
		end = max(end, s.End)
		return spanOf(s, start, prices)
	})
	trace.SessionID, trace.Start, trace.DurationMS = sessionOf(t), session.Time(start), session.Milliseconds(end-start)
	return trace
}

// sessionOf prefers the session of a unit that a parser knew, since an application's spans may share the trace.
func sessionOf(t *timeline.Timeline) (id string) {
	for _, unit := range t.Units {
		if s := &unit.Summary; s.Session != "" && s.Active {
			return s.Session
		} else if id == "" {
			id = s.Session
		}
	}
	return id
}

func spanOf(s *timeline.Span, traceStart int64, prices *pricing.Table) Span {
	span := Span{
		SpanID: s.ID.String(), Name: s.Name, Kind: string(s.Kind), Status: Status(s.Failed, s.Tool), Logs: len(s.Logs),
		Start: session.Time(s.Start), OffsetMS: session.Milliseconds(s.Start - traceStart), DurationMS: session.Milliseconds(s.End - s.Start),
		Noise: s.Noise, Placeholder: s.Placeholder, Derived: s.Derived, Guessed: s.Guessed, CycleCut: s.CycleCut, EndsBeforeStart: s.EndsBeforeStart,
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

// Status is the word for how a step went. call is nil unless the step is a tool call.
func Status(failed bool, call *resolve.ToolCall) string {
	switch {
	case call != nil && call.Denied:
		return "denied"
	case failed:
		return "error"
	}
	return "ok"
}

package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/run/resolve"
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
	Kind         string    `json:"kind" enum:"agent,model,tool,retrieval,guardrail,message,other"`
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

// Package conversation lays raw events out for reading: spans in a tree, each with the step that it stands
// for and its content. A call that logs alone report gets a span too.
//
// It is what the trace view, the analysis, search and exports stand on. Events stay packed until their
// content is asked for, so a Conversation is small, and not safe for concurrent use.
package conversation

import (
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Conversation is a trace, a session, or whatever else it was built from.
type Conversation struct {
	// Units are whole, even where the Conversation is one trace of a session.
	Units []*resolve.Resolved
	// Spans are in order of start, Roots included. Every span but a root has its parent among them.
	Spans, Roots []*Span
	// Logs are all the log records, in order of time.
	Logs []*Event

	byID   map[spanRef]*Span
	byStep map[*resolve.Step]*Span
}

type spanRef struct {
	trace event.TraceID
	span  event.SpanID
}

// Kind is what a span stands for.
type Kind string

const (
	AgentKind   Kind = "agent"
	ModelKind   Kind = "model"
	ToolKind    Kind = "tool"
	MessageKind Kind = "message"
	OtherKind   Kind = "other"
)

// Span is a real span, one derived from logs, or a placeholder for a parent that never came.
type Span struct {
	TraceID  event.TraceID
	ID       event.SpanID
	Parent   *Span
	Children []*Span
	Name     string
	Kind     Kind
	// Start and End are Unix nanoseconds, and End is never the earlier.
	Start, End int64
	Failed     bool

	// Run is the run that it is, if its Kind is AgentKind, or that it happened in. It may be nil.
	Run *resolve.Run
	// At most one of Model and Tool is set. Messages are those that the span itself sends.
	Model    *resolve.ModelCall
	Tool     *resolve.ToolCall
	Messages []*resolve.Message

	Derived, Placeholder bool
	// Noise is framework plumbing, or a second report of a step.
	Noise bool
	// Guessed marks an attribution that the events do not state.
	Guessed bool
	// CycleCut marks a span whose parent link was dropped, and EndsBeforeStart one whose End was moved.
	CycleCut, EndsBeforeStart bool

	// Own is the real span's event. Events are all that report its step, Own first, and Logs those written in it.
	Own    *Event
	Events []*Event
	Logs   []*Event

	parentID event.SpanID
}

// Span finds a span by its id, real or derived, or gives nil.
func (t *Conversation) Span(trace event.TraceID, id event.SpanID) *Span {
	return t.byID[spanRef{trace, id}]
}

// SpanOf finds the span that stands for a run, call or message of one of the Units, or gives nil.
func (t *Conversation) SpanOf(step *resolve.Step) *Span {
	if s := t.byStep[step]; s != nil {
		return s
	}
	return t.Span(step.TraceID, step.SpanID)
}

// Content merges what the span's events hold. Of each field, the fullest wins.
func (s *Span) Content() (c parse.Content) {
	var logged []parse.Message // some instrumentations log a prompt one message at a time
	events := slices.Clip(s.Events)
	for _, e := range s.Logs {
		if s.Kind == ModelKind && e.Facts.Context.Parser != "" && !slices.Contains(s.Events, e) {
			events = append(events, e)
		}
	}
	for _, e := range events {
		other := e.Content()
		if e.Facts.IsLog && s.Kind == ModelKind && len(other.Input) == 1 {
			logged = append(logged, other.Input...)
			other.Input = logged
		}
		c.Input, c.Output, c.Tools = fuller(c.Input, other.Input), fuller(c.Output, other.Output), fullerTools(c.Tools, other.Tools)
		c.Arguments, c.Result = longer(c.Arguments, other.Arguments), longer(c.Result, other.Result)
		c.CallID, c.Error = longer(c.CallID, other.CallID), longer(c.Error, other.Error)
		c.Redacted = c.Redacted || other.Redacted
	}
	return c
}

func fuller(a, b []parse.Message) []parse.Message {
	size := func(messages []parse.Message) (n int) {
		for _, m := range messages {
			n += 1 + len(m.Text) + len(m.ToolCalls)
		}
		return n
	}
	if size(b) > size(a) {
		return b
	}
	return a
}

func fullerTools(a, b []parse.Tool) []parse.Tool {
	described := func(t parse.Tool) bool { return t.Description != "" || t.Parameters != "" }
	if len(a) == 0 || (!slices.ContainsFunc(a, described) && slices.ContainsFunc(b, described)) {
		return b
	}
	return a
}

func longer(a, b string) string {
	if len(b) > len(a) {
		return b
	}
	return a
}

// Package conversation is the one model of what happened in a session or a trace. The session's page, the trace view,
// search, exports and the analysis are all projections of it.
//
// A Conversation has the resolver's runs and calls as a tree of spans, in which a call that logs alone report gets a
// span
// too. Events stay packed until content is asked for. Read then works out, once, what no single event says:
// what is new in a prompt, which request belongs to which call, what a call returned, and whether it failed.
//
// It does no I/O, and is not safe for concurrent use.
package conversation

import (
	"iter"
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Conversation is a trace, a session, or whatever else it was built from.
type Conversation struct {
	// Units are whole, even where the Conversation is one trace of a session.
	Units []*resolve.Resolved
	// Spans are in order of start, Roots included. Every span but a root has its parent among them.
	Spans, Roots []*Span
	// Logs are all the log records, in order of time.
	Logs []*Event

	// Continues says that an earlier Conversation holds the start of the session, and so the history in the prompts.
	Continues bool

	// Read fills these, in order of time. Requests are what the user said, and Texts all the distinct ones.
	Steps    []*Step
	Runs     []*Run
	Agents   []*Agent
	Requests []Request
	Texts    []*Text

	sum    *resolve.Summary
	runs   map[*resolve.Run]*Run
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
	AgentKind     Kind = "agent"
	ModelKind     Kind = "model"
	ToolKind      Kind = "tool"
	RetrievalKind Kind = "retrieval"
	GuardrailKind Kind = "guardrail"
	MessageKind   Kind = "message"
	OtherKind     Kind = "other"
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
	// At most one of Model, Tool and Operation is set. Messages are those that the span itself sends.
	Model     *resolve.ModelCall
	Tool      *resolve.ToolCall
	Operation *resolve.Operation
	Messages  []*resolve.Message

	Derived, Placeholder bool
	// Noise is framework plumbing, or a second report of a step.
	Noise bool
	// Evaluates marks an evaluator's span, and all within it. It may come long after the work that it judges.
	Evaluates bool
	// Guessed marks an attribution that the events do not state.
	Guessed bool
	// CycleCut marks a span whose parent link was dropped, and EndsBeforeStart one whose End was moved.
	CycleCut, EndsBeforeStart bool

	// Own is the real span's event. Events are all that report its step, Own first, and Logs those written in it.
	Own    *Event
	Events []*Event
	Logs   []*Event

	parentID     event.SpanID
	conversation *Conversation
	step         *Step
}

// Span finds a span by its id, real or derived, or gives nil.
func (c *Conversation) Span(trace event.TraceID, id event.SpanID) *Span {
	return c.byID[spanRef{trace, id}]
}

// SpanInTrace is Span for a Conversation that is one trace, whose id may have been a derived one.
func (c *Conversation) SpanInTrace(id event.SpanID) *Span {
	if len(c.Spans) == 0 {
		return nil
	}
	return c.Span(c.Spans[0].TraceID, id)
}

// Events gives the log records, and then the real spans' events.
func (c *Conversation) Events() []*Event {
	events := slices.Clone(c.Logs)
	for _, span := range c.Spans {
		if span.Own != nil {
			events = append(events, span.Own)
		}
	}
	return events
}

// SpanOf finds the span that stands for a run, call or message of one of the Units, or gives nil.
func (c *Conversation) SpanOf(step *resolve.Step) *Span {
	if s := c.byStep[step]; s != nil {
		return s
	}
	return c.Span(step.TraceID, step.SpanID)
}

// Parts visits the parts of all units.
func (c *Conversation) Parts() iter.Seq[*resolve.Part] {
	return func(yield func(*resolve.Part) bool) {
		for _, unit := range c.Units {
			for _, part := range unit.Parts {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// HiddenBy names the runtime's settings that would reveal more.
func (c *Conversation) HiddenBy() (settings []string) {
	for _, unit := range c.Units {
		settings = append(settings, unit.Summary.HiddenBy...)
	}
	slices.Sort(settings)
	return slices.Compact(settings)
}

// Summary adds up the units, as a session's summary does. Callers share it, and must not change it.
func (c *Conversation) Summary() *resolve.Summary {
	if c.sum == nil {
		summaries := make([]*resolve.Summary, len(c.Units))
		for i, unit := range c.Units {
			summaries[i] = &unit.Summary
		}
		c.sum = new(resolve.Sum(summaries))
	}
	return c.sum
}

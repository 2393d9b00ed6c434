// Package conversation reads a session as people would: each message, tool call and delegation once and in order,
// although every model call repeats the history.
package conversation

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/timeline"
	"github.com/synapsee/synapsee/internal/traceview"
	"github.com/synapsee/synapsee/parsers/parse"
)

// The kinds of Entry, besides the roles system, user and assistant, and the kinds of message between agents.
const (
	KindRun      = "run"
	KindToolCall = "tool_call"
)

// Entry is one line of a conversation. A run's entry is followed by all that happened in it, its child runs included.
type Entry struct {
	Kind        string    `json:"kind" enum:"run,system,user,assistant,tool_call,delegation,message,reply" doc:"Each model call is one assistant entry, with or without text. The last three pass between agents."`
	RunID       string    `json:"run_id"`
	ParentRunID string    `json:"parent_run_id,omitempty"`
	Depth       int       `json:"depth" doc:"How many runs lie above its own."`
	Agent       string    `json:"agent"`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id"`
	Time        time.Time `json:"time"`
	DurationMS  float64   `json:"duration_ms,omitempty"`
	Status      string    `json:"status" enum:"ok,error,denied"`

	Text      string `json:"text,omitempty"`
	Tool      string `json:"tool,omitempty"`
	To        string `json:"to,omitempty" doc:"The agent that it was sent to."`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
	Error     string `json:"error,omitempty"`
	Redacted  bool   `json:"redacted,omitempty" doc:"The runtime left the content out."`
	Earlier   bool   `json:"earlier,omitempty" doc:"It is known only from the history in the session's first prompt."`

	Model         string          `json:"model,omitempty"`
	ContextTokens int64           `json:"context_tokens,omitempty" doc:"The size of a model call's prompt, cached tokens included."`
	Tokens        *resolve.Tokens `json:"tokens,omitempty"`
	CostUSD       *float64        `json:"cost_usd,omitempty"`
}

// Of reads a timeline of a session, or of one trace.
func Of(t *timeline.Timeline, prices *pricing.Table) []Entry {
	r := reader{timeline: t, prices: prices, steps: map[*resolve.Run][]step{}, history: newHistory(), awaited: map[string]int{}}
	for _, unit := range t.Units {
		for _, part := range unit.Parts {
			r.gather(part)
		}
	}
	r.readSteps(nil, -1)
	return r.entries
}

type reader struct {
	timeline *timeline.Timeline
	prices   *pricing.Table
	// steps holds what happened in each run; under nil, the runs that have no parent.
	steps   map[*resolve.Run][]step
	entries []Entry
	*history
	// awaited leads from the id of a tool call without a result to its entry. A later prompt may hold the result.
	awaited map[string]int
}

// step is a *resolve.Run, ModelCall, ToolCall or Message, with the step by which it is ordered.
type step struct {
	at   *resolve.Step
	what any
}

func (r *reader) gather(part *resolve.Part) {
	add := func(in *resolve.Run, at *resolve.Step, what any) { r.steps[in] = append(r.steps[in], step{at, what}) }
	for _, call := range part.ModelCalls {
		add(call.Run, &call.Step, call)
	}
	for _, call := range part.ToolCalls {
		add(call.Run, &call.Step, call)
	}
	// A delegated run follows its delegation, so that those made in parallel stay apart.
	delegated := map[*resolve.Run]bool{}
	for _, m := range part.Messages {
		add(m.Run, &m.Step, m)
		if m.Kind == resolve.Delegation && m.Receiver != nil && m.Receiver.Parent == m.Run && !delegated[m.Receiver] {
			delegated[m.Receiver] = true
			add(m.Run, &m.Step, m.Receiver)
		}
	}
	for _, run := range part.Runs {
		if !delegated[run] {
			add(run.Parent, &run.Step, run)
		}
	}
}

func (r *reader) readSteps(run *resolve.Run, depth int) {
	steps := r.steps[run]
	// Steps that one span reports stay together, even where clocks count only milliseconds.
	first := map[[2]uint64]int{}
	place := func(s step) [2]uint64 { return [2]uint64{uint64(s.at.Start), uint64(s.at.SpanID)} }
	for i, s := range slices.Backward(steps) {
		first[place(s)] = i
	}
	slices.SortStableFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.at.Start, b.at.Start), cmp.Compare(first[place(a)], first[place(b)]))
	})
	var requests []parse.ToolRequest
	for _, s := range steps {
		switch what := s.what.(type) {
		case *resolve.Run:
			r.readRun(what, depth+1)
		case *resolve.ModelCall:
			requests = r.readModelCall(what, depth)
		case *resolve.ToolCall:
			requests = r.readToolCall(what, depth, requests)
		case *resolve.Message:
			r.readMessage(what, depth)
		}
	}
}

// begin gives what all entries have, and the step's span, which is nil if it lies outside the timeline.
func (r *reader) begin(kind string, s *resolve.Step, run *resolve.Run, depth int) (Entry, *timeline.Span) {
	e := Entry{
		Kind: kind, RunID: strconv.FormatUint(run.ID, 16), Depth: depth, Agent: run.Agent.Name, TraceID: s.TraceID.String(), SpanID: s.SpanID.String(),
		Time: session.Time(s.Start), DurationMS: session.Milliseconds(s.End - s.Start), Status: traceview.Status(s.Failed, nil),
	}
	if run.Parent != nil {
		e.ParentRunID = strconv.FormatUint(run.Parent.ID, 16)
	}
	return e, r.timeline.SpanOf(s)
}

func (r *reader) readRun(run *resolve.Run, depth int) {
	e, span := r.begin(KindRun, &run.Step, run, depth)
	var content parse.Content
	if span != nil {
		// A run may share its span with its only call, whose content that is.
		if span.Kind == timeline.AgentKind {
			content = span.Content()
		}
		e.Error = content.Error
		r.add(e)
	}
	r.readPrompt(e, content.Input)
	if content.Redacted && len(content.Input) == 0 && run.Parent == nil {
		hidden := said(e, parse.RoleUser, "")
		hidden.Redacted = true
		r.add(hidden)
	}
	r.readSteps(run, depth)
	if n := len(content.Output); n > 0 && content.Output[n-1].Role == parse.RoleAssistant && r.noteAnswer(content.Output[n-1].Text) {
		answer := said(e, parse.RoleAssistant, content.Output[n-1].Text)
		answer.Time = session.Time(run.End)
		r.add(answer)
	}
}

// Package entries reads a session as people would: each message, tool call and delegation once and in order,
// although every model call repeats the history.
package entries

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Of reads a timeline of a session, or of one trace.
func Of(t *conversation.Conversation, prices *pricing.Table) []apitypes.Entry {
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
	timeline *conversation.Conversation
	prices   *pricing.Table
	// steps holds what happened in each run; under nil, the runs that have no parent.
	steps   map[*resolve.Run][]step
	entries []apitypes.Entry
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
func (r *reader) begin(kind string, s *resolve.Step, run *resolve.Run, depth int) (apitypes.Entry, *conversation.Span) {
	e := apitypes.Entry{
		Kind: kind, RunID: strconv.FormatUint(run.ID, 16), Depth: depth, Agent: run.Agent.Name, TraceID: s.TraceID.String(), SpanID: s.SpanID.String(),
		Time: apitypes.Time(s.Start), DurationMS: apitypes.Milliseconds(s.End - s.Start), Status: apitypes.StatusOf(s.Failed, nil),
	}
	if run.Parent != nil {
		e.ParentRunID = strconv.FormatUint(run.Parent.ID, 16)
	}
	return e, r.timeline.SpanOf(s)
}

func (r *reader) readRun(run *resolve.Run, depth int) {
	e, span := r.begin(apitypes.KindRun, &run.Step, run, depth)
	var content parse.Content
	if span != nil {
		// A run may share its span with its only call, whose content that is.
		if span.Kind == conversation.AgentKind {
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
		answer.Time = apitypes.Time(run.End)
		r.add(answer)
	}
}

package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// OutlineStep is a run with what happened in it, a call, or a message.
type OutlineStep struct {
	// Kind is run, model, tool, or a message's kind.
	Kind string `json:"kind"`
	// Name is the agent's, the model's, the tool's or the receiver's.
	Name    string          `json:"name"`
	TraceID event.TraceID   `json:"trace_id"`
	SpanID  event.SpanID    `json:"span_id"`
	Failed  bool            `json:"failed,omitempty"`
	Guessed bool            `json:"guessed,omitempty"`
	Tokens  *resolve.Tokens `json:"tokens,omitempty"`
	Steps   []*OutlineStep  `json:"steps,omitempty"`

	start   int64
	content func() parse.Content
}

// stepsOf gives a part's top-level runs.
func stepsOf(t *conversation.Conversation, part *resolve.Part) (roots []*OutlineStep) {
	newStep := func(kind, name string, of *resolve.Step) *OutlineStep {
		step := &OutlineStep{
			Kind: kind, Name: name, TraceID: of.TraceID, SpanID: of.SpanID, Failed: of.Failed, Guessed: of.Guessed,
			start: of.Start,
		}
		if span := t.SpanOf(of); span != nil {
			step.content = span.Reported
		}
		return step
	}
	runs := map[*resolve.Run]*OutlineStep{}
	for _, run := range part.Runs {
		runs[run] = newStep("run", run.Agent.Name, &run.Step)
	}
	add := func(to *resolve.Run, step *OutlineStep) *OutlineStep {
		runs[to].Steps = append(runs[to].Steps, step)
		return step
	}
	for _, m := range part.ModelCalls {
		add(m.Run, newStep("model", m.Model, &m.Step)).Tokens = &m.Tokens
	}
	for _, call := range part.ToolCalls {
		add(call.Run, newStep("tool", call.Tool, &call.Step))
	}
	for _, operation := range part.Operations {
		step := newStep(strings.ToLower(operation.Kind.String()), operation.Name, &operation.Step)
		if operation.Run == nil {
			roots = append(roots, step)
		} else {
			add(operation.Run, step)
		}
	}
	for _, m := range part.Messages {
		add(m.Run, newStep(string(m.Kind), m.To.Name, &m.Step)).content = nil
	}
	for _, run := range part.Runs {
		if run.Parent == nil {
			roots = append(roots, runs[run])
		} else {
			add(run.Parent, runs[run])
		}
	}
	for _, run := range runs {
		slices.SortStableFunc(run.Steps, func(a, b *OutlineStep) int { return cmp.Compare(a.start, b.start) })
	}
	return roots
}

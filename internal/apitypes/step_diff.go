package apitypes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// StepDiff is the steps of two runs, side by side.
type StepDiff struct {
	Before string     `json:"before" doc:"What the left side is: the baseline, an attempt that passed, or the case's own session."`
	After  string     `json:"after"`
	Rows   []StepPair `json:"rows"`
	Note   string     `json:"note,omitempty" doc:"Why a side is empty or cut short."`
}

// StepPair is a step of either run, or of both.
type StepPair struct {
	Same   bool       `json:"same"`
	First  bool       `json:"first,omitempty" doc:"It is the first call in which the two differ."`
	Before *ShortStep `json:"before,omitempty"`
	After  *ShortStep `json:"after,omitempty"`
}

// ShortStep is a tool call, a handoff, a crash or an answer, on one line.
type ShortStep struct {
	Agent   string `json:"agent"`
	Text    string `json:"text"`
	Call    bool   `json:"call" doc:"It is a tool call or a handoff."`
	Failed  bool   `json:"failed"`
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`

	// whole is what is compared, since two steps may differ only past the end of Text.
	whole string
}

func (s *ShortStep) String() string {
	switch {
	case s == nil:
		return ""
	case s.Failed:
		return s.Agent + ": " + s.Text + " (failed)"
	}
	return s.Agent + ": " + s.Text
}

const shortStepLength = 300

// ShortStepsOf gives what the agents did and answered. The Conversation must have been read.
func ShortStepsOf(c *conversation.Conversation) (steps []ShortStep) {
	for _, s := range c.Steps {
		var text string
		switch {
		case s.IsCall():
			text = s.Name + "(" + s.Arguments.Body + ")"
		case s.Kind == conversation.Crash:
			text = "crash in " + s.Name
		case s.Failed:
			text = "model call"
		case s.Answers():
			text = "says: " + s.Said.Body
		default:
			continue
		}
		step := ShortStep{
			Agent: strings.Clone(s.Agent.Name), Call: s.IsCall(), Failed: s.Failed,
			Text:    strings.Join(strings.Fields(text), " "),
			TraceID: s.Span.TraceID.String(), SpanID: s.Span.ID.String(),
		}
		step.whole = step.String()
		if s.IsCall() { // the order of its arguments is no difference
			step.whole = fmt.Sprintln(step.Agent, s.Name, s.Arguments.Canonical(), s.Failed)
		}
		if runes := []rune(step.Text); len(runes) > shortStepLength {
			step.Text = string(runes[:shortStepLength]) + "…"
		}
		steps = append(steps, step)
	}
	return steps
}

// PairSteps lines two runs up by the steps that they share.
func PairSteps(before, after []ShortStep) []StepPair {
	whole := func(s ShortStep) string { return s.whole }
	end := lcs.Diff{Start: len(before), End: len(before), ReplStart: len(after), ReplEnd: len(after)}
	rows := []StepPair{}
	var i, k int
	for _, change := range append(lcs.DiffLines(page.Map(before, whole), page.Map(after, whole)), end) {
		for ; i < change.Start; i, k = i+1, k+1 {
			rows = append(rows, StepPair{Same: true, Before: &before[i], After: &after[k]})
		}
		for i < change.End || k < change.ReplEnd {
			var pair StepPair
			if i < change.End {
				pair.Before = &before[i]
				i++
			}
			if k < change.ReplEnd {
				pair.After = &after[k]
				k++
			}
			rows = append(rows, pair)
		}
	}
	isCall := func(s *ShortStep) bool { return s != nil && s.Call }
	first := slices.IndexFunc(rows, func(p StepPair) bool { return !p.Same && (isCall(p.Before) || isCall(p.After)) })
	if first >= 0 {
		rows[first].First = true
	}
	return rows
}

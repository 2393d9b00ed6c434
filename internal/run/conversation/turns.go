package conversation

import (
	"slices"
	"strings"
)

// findAnswers works out what each run answered where its own span does not say, and who said it first.
func (r *reader) findAnswers() {
	type answer struct {
		root *Run
		text *Text
	}
	given := map[answer]bool{}
	for _, run := range slices.Backward(r.Runs) { // inner runs first
		key := answer{run.Root(), run.Answer}
		if run.Answer.SaidBy != nil || given[key] {
			run.OwnAnswer = ""
		}
		given[key] = true
		if len(run.Steps) > 0 && run.Answer.Empty() && LastOf(run.Steps).Answers() {
			run.Answer = LastOf(run.Steps).Said
		}
	}
}

// findBriefs takes a handoff's longest argument for its brief, or else what the receiver was asked.
func (r *reader) findBriefs() {
	for _, s := range r.Steps {
		h := s.Handoff
		if h == nil {
			continue
		}
		for _, f := range s.Arguments.Fields() {
			if f.IsString && len(f.Value) > len(h.Brief.Body) && !strings.EqualFold(f.Value, h.To) {
				h.Brief = r.text(f.Value)
			}
		}
		if h.Receiver == nil || h.Note {
			continue
		}
		h.Receiver.Via = s
		if h.Brief.Empty() && s.Arguments.Empty() && h.Receiver.Asked != s.Run.Asked {
			h.Brief = h.Receiver.Asked
		}
	}
}

// findRequests tells the user's messages from those of other agents, which prompts also show in the user's role.
func (r *reader) findRequests() {
	request := r.none
	opened := map[*Run]bool{}
	// ahead holds the steps that prepare a model call, and so are of the turn that it may open.
	var ahead []*Step
	for _, s := range r.Steps {
		s.Request, s.Turn = request, len(r.Requests)
		if s.Hosted || (s.Kind == Retrieval || s.Embeds) && !opened[s.Run.Root()] && s.Run.Root().Asked.Empty() {
			ahead = append(ahead, s)
			continue
		}
		var asked []*Text
		if s.Run.Parent == nil {
			byModel := func(t *Text) bool { return t.SaidBy != nil && t.SaidBy.N < s.N || r.retold[t] }
			asked = slices.DeleteFunc(slices.Clone(s.Heard), byModel)
		}
		switch root := s.Run.Root(); {
		case opened[root]:
		case !root.Asked.Empty():
			opened[root], asked = true, []*Text{root.Asked}
			// A workflow may give one request to each of its agents.
			if root.Asked == request && r.Requests[len(r.Requests)-1].Step.Span.TraceID == s.Span.TraceID {
				asked = nil
			}
			root.Asked.give(s.N)
		case len(s.Heard) > 0:
			opened[root] = true
			if len(asked) == 0 && !r.retold[s.Heard[0]] {
				asked = s.Heard[:1]
			}
		}
		if len(asked) > 0 {
			request = asked[len(asked)-1]
			r.Requests = append(r.Requests, Request{request, s})
		}
		s.Request, s.Turn = request, len(r.Requests)
		for _, step := range ahead {
			if step.Span.TraceID == s.Span.TraceID {
				step.Request, step.Turn = request, len(r.Requests)
			}
		}
		ahead = ahead[:0]
	}
}

// Answer is how the last turn was answered, and may be empty. The Conversation must have been read.
func (c *Conversation) Answer() *Text {
	if len(c.Steps) == 0 {
		return &Text{}
	}
	last := LastOf(c.Steps)
	if last.Answers() {
		return last.Said
	}
	return last.Run.Root().Answer
}

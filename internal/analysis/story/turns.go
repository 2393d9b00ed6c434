package story

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/parsers/parse"
)

// completeRuns works out what each run was asked and what it answered, where its own span does not say.
func (b *builder) completeRuns() {
	for _, run := range b.Runs {
		if n := len(run.Steps); n > 0 && run.Answer.Empty() && run.Steps[n-1].Answers() {
			run.Answer = run.Steps[n-1].Said
		}
	}
	for _, s := range b.Steps {
		h := s.Handoff
		if h == nil {
			continue
		}
		for _, f := range s.Arguments.Fields() {
			if f.IsString && len(f.Value) > len(h.Brief.Body) && !strings.EqualFold(f.Value, h.To) {
				h.Brief = b.text(f.Value)
			}
		}
		if h.Receiver == nil || h.Note {
			continue
		}
		if h.Receiver.Via = s; h.Brief.Empty() && s.Arguments.Empty() && h.Receiver.Asked != s.Run.Asked {
			h.Brief = h.Receiver.Asked
		}
	}
}

// hearing is a message at its place in a conversation, since a user may say the same thing twice.
type hearing struct{ text, after, afterCalls *Text }

// findRequests tells the user's messages from those of other agents, which prompts also show in the user's role.
func (b *builder) findRequests() {
	request := b.none
	for _, s := range b.Steps {
		s.Heard = b.newlyHeard(s)
		var asked []*Text
		if s.Run.Parent == nil {
			asked = slices.DeleteFunc(slices.Clone(s.Heard), func(t *Text) bool { return t.SaidBy != nil && t.SaidBy.N < s.N })
		}
		if root := b.opens(s); root != nil && !root.Asked.Empty() {
			asked = []*Text{root.Asked}
			root.Asked.give(s.N)
		} else if root != nil && len(asked) == 0 && len(s.Heard) > 0 {
			asked = s.Heard[:1]
		}
		if len(asked) > 0 {
			request = asked[len(asked)-1]
			b.Requests = append(b.Requests, Request{request, s})
		}
		s.Request, s.Turn = request, len(b.Requests)
	}
}

// opens gives the top-level run whose request this is the first step to know, if any.
func (b *builder) opens(s *Step) *Run {
	root := s.Run.Root()
	if b.opened[root] || root.Asked.Empty() && len(s.Heard) == 0 {
		return nil
	}
	b.opened[root] = true
	return root
}

// newlyHeard gives the user-role messages at the end of a prompt, unless an earlier prompt had them there.
func (b *builder) newlyHeard(s *Step) (heard []*Text) {
	at := len(s.Prompt)
	for at > 0 && s.Prompt[at-1].Role != parse.RoleAssistant {
		at--
	}
	key := hearing{}
	if at > 0 {
		key.after, key.afterCalls = s.Prompt[at-1].Text, s.Prompt[at-1].Calls
	}
	for _, m := range s.Prompt[at:] {
		if key.text = m.Text; m.Role == parse.RoleUser && !m.Text.Empty() && !b.heard[key] {
			b.heard[key], heard = true, append(heard, m.Text)
		}
	}
	return heard
}

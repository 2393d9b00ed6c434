package conversation

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/parsers/parse"
)

// linked is a model call whose event has only what its prompt adds, as an imported transcript's does.
type linked struct {
	// history is its prompt and then its reply. The first call that follows it goes on in the same memory.
	history   []*Message
	followed  bool
	tools     []*Tool
	hasSystem bool
	partial   bool
}

// completePrompt puts the history before what a call's prompt adds to it.
func (r *reader) completePrompt(s *Step, content parse.Content) {
	link := content.Link
	if link.ID == "" {
		return
	}
	for i, m := range content.Input {
		if call := r.byCallID[m.CallID]; call != nil && m.Role == parse.RoleTool && m.Text == "" {
			m.Text = call.Result.Body
			s.Prompt[i] = r.message(m)
		}
	}
	before := r.linked[link.Follows]
	if before == nil {
		before = &linked{partial: link.Follows != ""}
	}
	history, added := before.history, s.Prompt
	if before.followed {
		history = slices.Clip(history)
	}
	before.followed = true
	if link.NewSystem {
		if before.hasSystem {
			history = history[1:]
		}
		history, added = slices.Concat(added[:1], history), added[1:]
	}
	history = append(history, added...)
	s.Prompt, s.partial = slices.Clip(history), link.Partial || before.partial
	for _, m := range content.Output {
		history = append(history, r.message(m))
	}
	if len(content.Tools) == 0 {
		r.offer(s, before.tools)
	}
	r.linked[strings.Clone(link.ID)] = &linked{
		history: history, tools: s.Offered, hasSystem: link.NewSystem || before.hasSystem, partial: s.partial,
	}
}

// mergeImported gives a step the text that its runtime held back. A prompt that was exported whole stands.
func mergeImported(c *parse.Content, imported parse.Content) {
	if imported.Link.ID != "" || imported.Arguments != "" || len(imported.Input) > 0 {
		c.Redacted = false
	}
	if imported.Link.ID != "" && len(c.Input) == 0 {
		c.Input, c.Link = imported.Input, imported.Link
	}
}

// wholePrompt gives the prompt of a linked call, as far back as the Conversation reaches.
func (s *Step) wholePrompt() []parse.Message {
	prompt := make([]parse.Message, len(s.Prompt))
	for i, m := range s.Prompt {
		prompt[i] = parse.Message{Role: m.Role, Name: m.Name, Text: parse.JoinLines(m.Text.Body, m.Calls.Body)}
	}
	return prompt
}

package search

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

// standing is how well a passage serves as the place where something was said. The lowest is best.
type standing int

const (
	// said is what a step was newly given, or gave.
	said standing = iota
	// passedOn is what a step of the same turn most likely has too, such as a run's answer.
	passedOn
	// repeated is what every turn may have: history, or a system prompt.
	repeated
	// carried is a framework's state, on a span that is no step.
	carried
)

// passage is a text that a search looks in.
type passage struct {
	field, text string
	standing    standing
	// output says that it came at its event's end, not at the start.
	output bool
}

var fieldOfRole = map[string]string{parse.RoleAssistant: "reply", parse.RoleTool: "result"}

// passagesOf gives an event's texts, in the order in which they came about.
func passagesOf(e *conversation.Event) (passages []passage) {
	output, least := false, said
	add := func(field, text string, s standing) {
		if text != "" {
			passages = append(passages, passage{field, text, max(s, least), output})
		}
	}
	addMessage := func(m parse.Message, s standing) {
		field := cmp.Or(fieldOfRole[m.Role], "prompt")
		add("reasoning", m.Reasoning, s)
		if m.Request == "" {
			add(field, m.Text, s)
		} else {
			add(field, m.Request, s)
			add(field, m.Text, repeated)
		}
		for _, call := range m.ToolCalls {
			add("arguments", call.Arguments, s)
			add("result", call.Result, s)
		}
	}
	if e.Facts.IsLog && e.Facts.Context.Parser == "" {
		add("log", e.Raw().Body.String(), said)
	}
	c, kind := e.Content(), conversation.OtherKind
	if e.Span != nil {
		kind = e.Span.Kind
	}
	if c.OneMessage && kind == conversation.ModelKind { // only the whole prompt tells what is new in it
		c.Input = e.Span.Reported().Input
	}
	if kind == conversation.OtherKind && !e.Facts.IsLog {
		least = carried
	}
	news := newsFrom(c.Input)
	for i, m := range c.Input {
		if i < news || m.Relayed || m.Role == parse.RoleSystem {
			addMessage(m, repeated)
		} else {
			addMessage(m, said)
		}
	}
	add("query", c.Query, said)
	add("arguments", c.Arguments, said)

	output = true
	if kind == conversation.AgentKind {
		least = passedOn
	}
	for _, m := range c.Output {
		addMessage(m, said)
	}
	for _, d := range c.Documents {
		add("document", parse.JoinLines(d.Text, parse.JoinLines(d.Source, d.ID)), said)
	}
	add("result", c.Result, said)
	least = min(least, passedOn)
	add("error", c.Error, said)
	return passages
}

// newsFrom gives where the part of a prompt begins that is surely no history: its last message from the user, or the
// results that follow the model's last.
func newsFrom(prompt []parse.Message) int {
	for at, m := range slices.Backward(prompt) {
		switch m.Role {
		case parse.RoleAssistant:
			return at + 1
		case parse.RoleUser:
			return at
		}
	}
	return 0
}

// readings gives a text as people read it, and then in the other ways in which its escapes may be meant: JSON may be
// within JSON, and a backslash in plain text may be an escape or a path's.
func readings(text string) []string {
	all := []string{text}
	for range 2 {
		last := all[len(all)-1]
		if !strings.Contains(last, `\`) {
			break
		}
		all = append(all, escapes.ReplaceAllStringFunc(last, unescape))
	}
	if len(all) > 1 && strings.ContainsAny(text[:1], `{["`) {
		all[0], all[1] = all[1], all[0]
	}
	return all
}

var escapes = regexp.MustCompile(`(?:\\(?:u[0-9a-fA-F]{4}|["\\/nrt]))+`)

func unescape(run string) string { return gjson.Parse(`"` + run + `"`).Str }

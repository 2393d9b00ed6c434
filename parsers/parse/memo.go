package parse

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// memoBytes bounds what a Memo holds. Past it, the Memo starts afresh.
const memoBytes = 8 << 20

// Memo spares parsers the JSON that they have read before: each prompt repeats the history and the tools of the last.
// It changes no result, and borrows no event's bytes. The zero value is ready, and a nil Memo remembers nothing.
// It is not safe for concurrent use.
type Memo struct {
	messages map[formatted[MessageFormat]]*remembered
	setups   map[formatted[SetupFormat]]setup
	size     int
}

// MessageFormat reads one provider's messages.
type MessageFormat struct {
	// Append adds what one item of a list of messages says, which must follow from the item alone.
	Append func(to []Message, item gjson.Result) []Message
}

// SetupFormat reads what a model is given beside the history.
type SetupFormat struct {
	Read func(gjson.Result) ([]Message, []Tool)
}

type formatted[Format any] struct {
	format *Format
	json   string
}

type setup struct {
	messages []Message
	tools    []Tool
}

type remembered struct {
	json     string
	messages []Message
	// next followed it when it was last seen. If it does again, its end need not be looked for.
	next *remembered
}

// AppendMessages adds the messages of a JSON list.
func (m *Memo) AppendMessages(to []Message, list gjson.Result, format *MessageFormat) []Message {
	if m != nil && list.IsArray() {
		if items, plain := m.recall(list.Raw[1:], format); plain {
			n := 0
			for _, item := range items {
				n += len(item.messages)
			}
			to = slices.Grow(to, n)
			for _, item := range items {
				to = append(to, item.messages...)
			}
			return to
		}
	}
	for _, item := range list.Array() {
		to = format.Append(to, item)
	}
	return to
}

// recall takes what follows a list's opening bracket. It gives up on a list that holds anything but objects.
func (m *Memo) recall(rest string, format *MessageFormat) (items []*remembered, plain bool) {
	for last := new(remembered); ; items = append(items, last) {
		for rest != "" && (rest[0] == ',' || rest[0] <= ' ') {
			rest = rest[1:]
		}
		if rest == "" || rest[0] != '{' {
			return items, rest == "" || rest[0] == ']'
		}
		if last.next == nil || !strings.HasPrefix(rest, last.next.json) {
			size, closed := objectSize(rest)
			if !closed { // cut short, and so the start of other objects
				return append(items, &remembered{messages: format.Append(nil, gjson.Parse(rest))}), true
			}
			last.next = m.message(rest[:size], format)
		}
		last, rest = last.next, rest[len(last.next.json):]
	}
}

func (m *Memo) message(json string, format *MessageFormat) *remembered {
	r := m.messages[formatted[MessageFormat]{format, json}]
	if r == nil {
		r = &remembered{json: m.keep(json)}
		r.messages = format.Append(nil, gjson.Parse(r.json))
		makeReadable(r.messages)
		m.messages[formatted[MessageFormat]{format, r.json}] = r
	}
	return r
}

// Setup reads JSON that stays the same from call to call, such as a system prompt with the tools on offer.
func (m *Memo) Setup(json string, format *SetupFormat) ([]Message, []Tool) {
	if m == nil || json == "" {
		return format.Read(gjson.Parse(json))
	}
	s, known := m.setups[formatted[SetupFormat]{format, json}]
	if !known {
		json = m.keep(json)
		s.messages, s.tools = format.Read(gjson.Parse(json))
		m.setups[formatted[SetupFormat]{format, json}] = s
	}
	return slices.Clone(s.messages), slices.Clip(s.tools)
}

var toolList = &SetupFormat{
	Read: func(definitions gjson.Result) ([]Message, []Tool) { return nil, DeclaredTools(definitions) },
}

// Tools is DeclaredTools.
func (m *Memo) Tools(definitions gjson.Result) []Tool {
	_, tools := m.Setup(definitions.Raw, toolList)
	return tools
}

// keep makes room for some JSON and what is read from it, and copies it.
func (m *Memo) keep(json string) string {
	const perEntry = 256
	cost := 2*len(json) + perEntry
	m.size += cost
	if m.size > memoBytes || m.messages == nil {
		m.messages, m.setups, m.size = map[formatted[MessageFormat]]*remembered{}, map[formatted[SetupFormat]]setup{}, cost
	}
	return strings.Clone(json)
}

// objectSize finds the end of the JSON object that a text starts with.
func objectSize(json string) (size int, closed bool) {
	depth := 0
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case '{', '[', '(': // gjson counts all three
			depth++
		case '}', ']', ')':
			depth--
			if depth == 0 {
				return i + 1, true
			}
		case '"':
			i = closingQuote(json, i)
		}
	}
	return 0, false
}

// closingQuote gives the length of the text if the string that opens at an offset has none.
func closingQuote(json string, at int) int {
	for {
		next := strings.IndexByte(json[at+1:], '"')
		if next < 0 {
			return len(json)
		}
		at += 1 + next
		escapes := 0
		for json[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}

package parse

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Unquote gives the text of a JSON string, and anything else as it is.
func Unquote(value string) string {
	if strings.HasPrefix(value, `"`) && json.Valid([]byte(value)) {
		return gjson.Parse(value).Str
	}
	return value
}

// Readable rewrites JSON so that text escaped as \uXXXX reads as text, in JSON within its strings too.
// Anything but JSON stays as it is: there, \u is not an escape.
func Readable(value string) string { return readable(value, maxNesting) }

// maxNesting bounds how deep JSON within JSON is rewritten, since each level doubles the backslashes of those within.
const maxNesting = 3

func readable(value string, levels int) string {
	if levels == 0 || !strings.Contains(value, `\u`) || !json.Valid([]byte(value)) {
		return value
	}
	var out strings.Builder
	encoder := json.NewEncoder(withoutNewline{&out})
	encoder.SetEscapeHTML(false)
	for {
		start := strings.IndexByte(value, '"')
		if start < 0 {
			return out.String() + value
		}
		end := start + 1
		for ; value[end] != '"'; end++ {
			if value[end] == '\\' {
				end++
			}
		}
		out.WriteString(value[:start])
		var text string
		if quoted := value[start : end+1]; strings.Contains(quoted, `\u`) && json.Unmarshal([]byte(quoted), &text) == nil {
			_ = encoder.Encode(readable(text, levels-1)) // a string always encodes
		} else {
			out.WriteString(quoted)
		}
		value = value[end+1:]
	}
}

// withoutNewline drops the newline that a json.Encoder ends each value with.
type withoutNewline struct{ *strings.Builder }

func (w withoutNewline) Write(p []byte) (int, error) {
	_, err := w.Builder.Write(p[:len(p)-1])
	return len(p), err
}

// MakeReadable applies Readable to all of the content's text.
func (c *Content) MakeReadable() {
	c.Arguments, c.Result = Readable(c.Arguments), Readable(c.Result)
	makeReadable(c.Input)
	makeReadable(c.Output)
	for i := range c.Tools {
		c.Tools[i].Parameters = Readable(c.Tools[i].Parameters)
	}
}

func makeReadable(messages []Message) {
	for i := range messages {
		m := &messages[i]
		m.Text = Readable(m.Text)
		for j := range m.ToolCalls {
			call := &m.ToolCalls[j]
			call.Arguments, call.Result = Readable(call.Arguments), Readable(call.Result)
		}
	}
}

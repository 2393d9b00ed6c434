package claudecode

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// requestContent reads a request to the Messages API. The client cuts long bodies short, and what is left still reads.
func (p Parser) requestContent(body string, whole bool, c *parse.Content) {
	c.Input = parse.SystemPrompt(gjson.Get(body, "system"))
	c.Input = p.Memo.AppendMessages(c.Input, gjson.Get(body, "messages"), parse.AnyMessage)
	if whole { // a part of the list would pass for all of it
		c.Tools = p.Memo.Tools(gjson.Get(body, "tools"))
	}
}

func isCut(e *event.Event) bool {
	cut, _ := e.Attrs.Get("body_truncated").Bool()
	return cut
}

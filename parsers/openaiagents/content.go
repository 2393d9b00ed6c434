package openaiagents

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

const (
	tripwire = "Guardrail tripwire triggered"
	maxTurns = "Max turns exceeded"

	pythonString = `('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`
)

var (
	// The SDK words an error as a fixed message and a dict: Error running tool: {'tool_name': 'f', 'error': 'why'}.
	errorDetail = regexp.MustCompile(`[{ ]'error': ` + pythonString + `}$`)
	// Where a reply has no text, OpenTelemetry's instrumentation gives the repr of its items as text.
	itemRepr    = regexp.MustCompile(`^Response[A-Z]\w+\(\w+=`)
	requestRepr = regexp.MustCompile(
		`ResponseFunctionToolCall\(arguments=` + pythonString + `, call_id=` + pythonString + `, name=` + pythonString)
)

func (p Parser) Content(e *event.Event) parse.Content {
	c := p.Parser.Content(e)
	for i, m := range c.Output {
		if e.Scope == openTelemetryScope && itemRepr.MatchString(m.Text) {
			c.Output[i].Text, c.Output[i].ToolCalls = "", requestsIn(m.Text)
		}
	}
	// Each span that an error passes through has another message, but the same detail.
	if detail := errorDetail.FindStringSubmatch(e.Status); detail != nil {
		c.Error = unquote(detail[1])
	}
	switch {
	case strings.HasPrefix(e.Status, tripwire):
		c.ErrorType = "GuardrailTripwireTriggered"
	case strings.HasPrefix(e.Status, maxTurns):
		c.ErrorType = "MaxTurnsExceeded"
	}
	return c
}

func requestsIn(repr string) (requests []parse.ToolRequest) {
	for _, m := range requestRepr.FindAllStringSubmatch(repr, -1) {
		requests = append(requests, parse.ToolRequest{Arguments: unquote(m[1]), ID: unquote(m[2]), Name: unquote(m[3])})
	}
	return requests
}

// unquote reads the repr of a Python string, whose escapes are among Go's.
func unquote(repr string) string {
	var text strings.Builder
	for rest := repr[1 : len(repr)-1]; rest != ""; {
		c, _, tail, err := strconv.UnquoteChar(rest, repr[0])
		if err != nil {
			return repr
		}
		text.WriteRune(c)
		rest = tail
	}
	return text.String()
}

package openaiagents

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

const (
	tripwire = "Guardrail tripwire triggered"
	maxTurns = "Max turns exceeded"
)

var (
	// The SDK words an error as a fixed message and a dict: Error running tool: {'tool_name': 'f', 'error': 'why'}.
	errorDetail = regexp.MustCompile(`[{ ]'error': ` + parse.PythonString + `}$`)
	// Where a reply has no text, OpenTelemetry's instrumentation gives the repr of its items as text.
	itemRepr    = regexp.MustCompile(`^Response[A-Z]\w+\(\w+=`)
	requestRepr = regexp.MustCompile(
		`ResponseFunctionToolCall\(arguments=` + parse.PythonString + `, call_id=` + parse.PythonString +
			`, name=` + parse.PythonString)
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
		c.Error = parse.UnquotePython(detail[1])
	}
	if _, detail, found := strings.Cut(e.Status, ": {"); found && e.Scope == javaScriptScope {
		c.Error = cmp.Or(gjson.Get("{"+detail, "error").Str, c.Error)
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
		requests = append(requests, parse.ToolRequest{
			Arguments: parse.UnquotePython(m[1]), ID: parse.UnquotePython(m[2]), Name: parse.UnquotePython(m[3]),
		})
	}
	return requests
}

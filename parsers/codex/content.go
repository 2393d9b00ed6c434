package codex

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (Parser) Content(e *event.Event) (c parse.Content) {
	if e.Kind == event.Span {
		return c
	}
	c.Error, c.CallID = e.Attrs.String("error.message"), e.Attrs.String("call_id")
	switch kindOf(e) {
	case "user_prompt":
		prompt := e.Attrs.String("prompt")
		c.Redacted = prompt == redacted
		if !c.Redacted {
			c.Input = parse.Said(parse.RoleUser, prompt)
		}
	case "agent_response":
		c.Output = parse.Said(parse.RoleAssistant, e.Attrs.String("response"))
	case "tool_decision":
		if isDenial(e) {
			c.Error = "denied by " + strings.ToLower(e.Attrs.String("source"))
		}
	case "tool_result":
		c.Arguments, c.NeverFatal = e.Attrs.String("arguments"), true
		c.Result = readableResult(withoutWallTime(e.Attrs.String("output")))
	}
	return c
}

// readableResult keeps only the exit code of a command's header. The rest differs from call to call, which would hide
// that a command keeps giving the same.
func readableResult(output string) string {
	switch code, printed := commandResult(output); code {
	case "":
		return output
	case "0":
		return cmp.Or(printed, "Exit code 0")
	default:
		return parse.JoinLines("Exit code "+code, printed)
	}
}

func exitedBadly(output string) bool {
	code, _ := commandResult(output)
	return code != "" && code != "0"
}

// withoutWallTime leaves out a header that only says how long the tool took, as an MCP tool's result has.
func withoutWallTime(output string) string {
	first, rest, _ := strings.Cut(output, "\n")
	if rest, found := strings.CutPrefix(rest, "Output:\n"); found && strings.HasPrefix(first, "Wall time: ") {
		return rest
	}
	return output
}

// maxHeader is several times the lines that Codex puts before what a command printed.
const maxHeader = 512

// commandResult takes the result of a command that has ended apart. Codex calls it a success whatever its exit code.
// The code is empty for any other result.
func commandResult(output string) (code, printed string) {
	if strings.HasPrefix(output, `{"output":`) {
		return gjson.Get(output, "metadata.exit_code").Raw, gjson.Get(output, "output").Str
	}
	if !strings.HasPrefix(output, "Chunk ID: ") && !strings.HasPrefix(output, "Wall time: ") &&
		!strings.HasPrefix(output, "Exit code: ") {
		return "", ""
	}
	header, _, found := strings.Cut(output[:min(len(output), maxHeader)], "\nOutput:")
	if !found {
		return "", ""
	}
	for line := range strings.Lines(header) {
		for _, label := range []string{"Process exited with code ", "Exit code: "} {
			if rest, is := strings.CutPrefix(line, label); is {
				code = strings.TrimSpace(rest)
			}
		}
	}
	return code, strings.TrimPrefix(output[len(header)+len("\nOutput:"):], "\n")
}

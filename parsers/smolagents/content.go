package smolagents

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
)

const (
	// interpreter is the tool that runs the code of a CodeAgent.
	interpreter = "python_interpreter"

	// planRequest starts the prompt of a call that only plans.
	planRequest = "You are a world expert at analyzing a situation"
)

var (
	// A prompt retells earlier requests as the repr of a list.
	retoldRequest = regexp.MustCompile(`\{'id': '([^']*)', 'type': 'function', 'function': \{'name': '([^']*)'`)
	codeAction    = regexp.MustCompile("(?s)^(.*?)(?:<code>(.*?)(?:</code>|$)|```(?:py|python)\n(.*?)(?:```|$))")
	literalAnswer = regexp.MustCompile(`^final_answer\(\s*(?:answer\s*=\s*)?` + parse.PythonString + `\s*\)$`)
)

func (p Parser) Content(e *event.Event) parse.Content {
	c := p.Parser.Content(e)
	if e.Attrs.String("openinference.span.kind") == "LLM" {
		readModelCall(&c)
	} else {
		c.UnlistedTools = toolsOf(e.Attrs)
	}
	return c
}

// toolsOf reads what an agent can call. Its model calls list neither its managed agents nor, for an agent
// that writes code, any tool.
func toolsOf(attrs event.Attrs) []parse.Tool {
	tools := slices.DeleteFunc(genai.ToolsNamed(attrs.String("smolagents.tools_names")), isFinalAnswer)
	for _, agent := range parse.Flattened(attrs, "smolagents.managed_agents") {
		tools = append(tools, parse.Tool{Name: agent.String("name"), Description: agent.String("description")})
	}
	return tools
}

func isFinalAnswer(tool parse.Tool) bool { return tool.Name == finalAnswer }

// readModelCall gives back their roles to the requests, results and answers that smolagents words as text.
func readModelCall(c *parse.Content) {
	if len(c.Input) == 0 {
		return
	}
	writesCode := c.Input[0].Role == parse.RoleSystem && strings.Contains(c.Input[0].Text, "using code blobs")
	plans := strings.HasPrefix(c.Input[0].Text, planRequest)
	for i := range c.Input {
		switch m := &c.Input[i]; m.Role {
		case parse.RoleAssistant:
			readRetoldRequests(m, writesCode)
		case parse.RoleTool:
			readObservation(m)
		}
	}
	for i := range c.Output {
		switch m := &c.Output[i]; {
		case plans:
			m.Reasoning, m.Text = parse.JoinLines(m.Reasoning, m.Text), ""
		case writesCode:
			readCodeAction(m)
		default:
			readFinalAnswer(m)
		}
	}
	c.Tools = slices.DeleteFunc(slices.Clone(c.Tools), isFinalAnswer)
	if writesCode {
		c.Tools = append(c.Tools, parse.Tool{Name: interpreter})
	}
}

func readRetoldRequests(m *parse.Message, writesCode bool) {
	if !strings.HasPrefix(m.Text, "Calling tools:\n") {
		if writesCode { // the next message has the request
			m.Reasoning, m.Text = m.Text, ""
		}
		return
	}
	for _, request := range retoldRequest.FindAllStringSubmatch(m.Text, -1) {
		if request[2] != finalAnswer {
			m.ToolCalls = append(m.ToolCalls, parse.ToolRequest{Name: request[2]})
		}
	}
	m.Text = ""
}

func readObservation(m *parse.Message) {
	if rest, failed := strings.CutPrefix(m.Text, "Call id: "); failed {
		_, m.Text, _ = strings.Cut(rest, "\n")
	}
	m.Text, _, _ = strings.Cut(strings.TrimPrefix(m.Text, "Observation:\n"), "\nNow let's retry: take care")
}

func readFinalAnswer(m *parse.Message) {
	at := slices.IndexFunc(m.ToolCalls, func(call parse.ToolRequest) bool { return call.Name == finalAnswer })
	if at < 0 {
		return
	}
	answer := m.ToolCalls[at].Arguments
	if named := gjson.Get(answer, "answer"); named.Exists() {
		answer = named.String()
	}
	m.Reasoning, m.Text = parse.JoinLines(m.Reasoning, m.Text), answer
	m.ToolCalls = slices.Delete(m.ToolCalls, at, at+1)
}

// readCodeAction reads a thought and the code after it. Only an answer that is written out counts as said: the run's
// span has any other.
func readCodeAction(m *parse.Message) {
	parts := codeAction.FindStringSubmatch(m.Text)
	if parts == nil {
		return
	}
	thought, code := strings.TrimSpace(parts[1]), strings.TrimSpace(parts[2]+parts[3])
	m.Text = ""
	switch answer := literalAnswer.FindStringSubmatch(code); {
	case answer != nil:
		m.Text = parse.UnquotePython(answer[1])
	case strings.Contains(code, finalAnswer+"("):
		thought = parse.JoinLines(thought, code)
	default:
		m.ToolCalls = append(m.ToolCalls, parse.ToolRequest{Name: interpreter, Arguments: code})
	}
	m.Reasoning = parse.JoinLines(m.Reasoning, thought)
}

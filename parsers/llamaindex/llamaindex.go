// Package llamaindex reads LlamaIndex as OpenInference traces it: a span for each method, named Class.method.
package llamaindex

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	scope   = "openinference.instrumentation.llama_index"
	notOurs = parse.Declined("the scope is not that of OpenInference's LlamaIndex instrumentation")
)

// Parser corrects what the generic parser reads.
type Parser struct{ genai.Parser }

func (Parser) Name() string { return "llamaindex" }

func (p Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != scope {
		return notOurs
	}
	if err := p.Parser.Parse(e, out); err != nil {
		return err
	}
	class, method, _ := strings.Cut(e.Name, ".")
	switch {
	case out.Model != nil:
		if isNoCall(e, method, out) {
			out.Model, out.Noise = nil, true
		}
	case out.Tool != nil:
		// The framework wraps what a tool returned in a ToolOutput, whose last field is this.
		out.Failed = out.Failed || strings.HasSuffix(e.Attrs.String("output.value"), `,"is_error":true}`)
	case out.Run != nil:
		parseOlderAgent(class, method, out)
	default:
		parseStep(e, method, out)
	}
	return nil
}

// isNoCall finds the spans that have a model's kind only because they are methods of its class.
func isNoCall(e *event.Event, method string, out *pb.Facts) bool {
	if out.Model.Tokens != nil {
		return false
	}
	if e.Attrs.String("openinference.span.kind") == "EMBEDDING" { // it never has tokens, and may be the index's own
		return !out.Failed
	}
	return strings.HasPrefix(method, "_prepare") || strings.HasPrefix(method, "_validate") ||
		strings.HasPrefix(method, "get_tool_calls")
}

// parseStep reads the steps of an agent workflow. Those of all its agents are siblings, and only some name theirs.
func parseStep(e *event.Event, method string, out *pb.Facts) {
	switch method {
	case "setup_agent", "run_agent_step":
		out.Run = &pb.Run{Identity: pb.Run_SIBLINGS, Agent: currentAgent(gjson.Get(e.Attrs.String("input.value"), "ev").Str)}
	case "call_tool":
		out.Run = &pb.Run{Identity: pb.Run_SIBLINGS, Tentative: true}
	case "init_run", "parse_agent_output", "aggregate_tool_results":
		out.Run, out.Noise = &pb.Run{Identity: pb.Run_SIBLINGS, Tentative: true}, true
	}
}

var agentField = regexp.MustCompile(`^current_agent_name=` + parse.PythonString)

// currentAgent reads the repr of a step's event, in which the field follows the messages.
func currentAgent(repr string) string {
	field := agentField.FindStringSubmatch(repr[max(0, strings.LastIndex(repr, "current_agent_name=")):])
	if field == nil {
		return ""
	}
	return parse.UnquotePython(field[1])
}

// parseOlderAgent reads the agents from before workflows, each of whose methods has an agent's kind.
func parseOlderAgent(class, method string, out *pb.Facts) {
	out.Run, out.Label = nil, ""
	switch method {
	case "chat", "achat", "stream_chat", "astream_chat":
		out.Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: class}
	}
}

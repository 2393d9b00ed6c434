// Package llamaindex reads LlamaIndex as OpenInference and OpenLLMetry trace it: with a span for each method.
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
	openInferenceScope = "openinference.instrumentation.llama_index"
	traceloopScope     = "opentelemetry.instrumentation.llamaindex"

	notOurs = parse.Declined("the scope is not that of a LlamaIndex instrumentation")
)

// Parser corrects what the generic parser reads.
type Parser struct{ genai.Parser }

func (Parser) Name() string { return "llamaindex" }

func (p Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != openInferenceScope && e.Scope != traceloopScope {
		return notOurs
	}
	if err := p.Parser.Parse(e, out); err != nil {
		return err
	}
	class, method, _ := strings.Cut(e.Name, ".")
	switch {
	case e.Scope == traceloopScope:
		parseTraceloop(e, class, out)
	case out.Model != nil:
		if isNoCall(e, method, out) {
			out.Model, out.Noise = nil, true
		}
	case out.Tool != nil:
		if toolFailed(e, out) {
			out.Failed, out.Message = true, nil
		}
	case out.Run != nil:
		parseOlderAgent(class, method, out)
	default:
		parseStep(e, method, out)
	}
	return nil
}

// parseTraceloop reads spans named Class.task, in which only its output tells one step of a workflow from another.
func parseTraceloop(e *event.Event, class string, out *pb.Facts) {
	isAgent := strings.HasSuffix(class, "Agent") || strings.HasSuffix(class, "AgentWorkflow")
	if e.Attrs.String("traceloop.span.kind") != "task" || !isAgent {
		return
	}
	output := gjson.Parse(e.Attrs.String("traceloop.entity.output"))
	agent := output.Get("current_agent_name").Str
	out.Run = &pb.Run{Identity: pb.Run_SIBLINGS, Agent: agent, Tentative: agent == ""}
	if out.Tool != nil && (output.Get("tool_output.is_error").Bool() || isRefusal(out.Tool.Name, traceloopResult(e))) {
		out.Failed, out.Message = true, nil
	}
}

func traceloopResult(e *event.Event) string {
	return parse.ResultText(gjson.Get(e.Attrs.String("traceloop.entity.output"), "tool_output.blocks"))
}

func (p Parser) Content(e *event.Event) parse.Content {
	c := p.Parser.Content(e)
	if e.Scope == traceloopScope && e.Attrs.Get("tool.name") != nil {
		c.Result = traceloopResult(e)
	}
	return c
}

func isRefusal(tool, result string) bool {
	return tool == "handoff" && refusedHandoff.MatchString(result)
}

// refusedHandoff matches the results by which the tool handoff says that it did nothing.
var refusedHandoff = regexp.MustCompile(`^Agent .* (not found|cannot hand off to .*)\. Please select a valid agent`)

// toolFailed reads the ToolOutput in which the framework wraps what a tool returned.
func toolFailed(e *event.Event, out *pb.Facts) bool {
	return strings.HasSuffix(e.Attrs.String("output.value"), `,"is_error":true}`) ||
		out.Message != nil && isRefusal(out.Tool.Name, genai.ToolContent(e).Result)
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

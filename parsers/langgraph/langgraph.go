// Package langgraph reads LangGraph and LangChain runs as OpenInference, LangSmith, Traceloop and Langfuse trace them.
package langgraph

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/langfuse"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	notOurs  = parse.Declined("the scope is not that of a LangChain instrumentation")
	notASpan = parse.Declined("LangChain instrumentations tell everything in spans")

	// unnamedGraph is the span name of a graph that was compiled without one.
	unnamedGraph = "LangGraph"
	toolsNode    = "tools"
)

type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return "langgraph" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	d := dialectOf(e)
	if d == nil {
		return notOurs
	}
	if e.Kind != event.Span {
		return notASpan
	}
	s := d.read(e)
	out.Context.Session = cmp.Or(out.Context.Session, s.thread)
	out.Context.User = cmp.Or(out.Context.User, s.user)
	out.Run, out.Failed = runOf(s), out.Failed || s.threw
	switch s.kind {
	case modelSpan:
		out.Model = modelCall(e)
	case toolSpan:
		// An interrupted tool starts over when the graph resumes, and that span is the call.
		if !parse.Raised(e, "GraphInterrupt", "NodeInterrupt") {
			parseTool(s.name, d.output(e), out)
		}
	case retrieverSpan:
		out.Operation = &pb.Operation{Kind: pb.Operation_RETRIEVAL, Name: s.name}
	case echoSpan:
		out.Noise = true
	default:
		out.Noise = isPlumbing(s.name)
		if !out.Noise && s.name != s.node && s.name != unnamedGraph {
			out.Label = s.name
		}
	}
	return nil
}

func modelCall(e *event.Event) *pb.ModelCall {
	if e.Scope == langfuse.Scope {
		return langfuse.ModelCall(e)
	}
	usage := genai.Usage(e.Attrs)
	usage.Read(gjson.Parse(e.Attrs.String("langsmith.metadata.usage_metadata"))) // LangSmith's only word of the details
	call := genai.ModelCallWith(e, usage)
	call.Model = cmp.Or(call.Model, e.Attrs.String("langsmith.metadata.ls_model_name"))
	return call
}

// runOf reads a namespace such as team:<id>|writer:<id>|tools:<id>. The last segment is the
// current node, and all before it name one run of the graph that the node is in.
func runOf(s span) *pb.Run {
	if s.namespace == "" {
		return nil
	}
	graph := enclosingGraph(s.namespace)
	if graph == "" {
		return &pb.Run{Identity: pb.Run_ENCLOSING_SPAN, Agent: s.agent, Vague: s.agent != "", Tentative: true}
	}
	place := graph
	if !strings.Contains(lastSegment(graph), ":") { // a node that runs several graphs numbers them: tools:<id>|1
		place = enclosingGraph(graph)
	}
	run := &pb.Run{
		Identity: pb.Run_KEY, Key: parse.Key(graph), ParentKey: parse.Key(enclosingGraph(place)), Tentative: true,
	}
	run.Agent, _, _ = strings.Cut(lastSegment(place), ":")
	if run.Agent == toolsNode { // a tool runs this graph, and the node's name is no name for it
		run.Agent, run.Vague = s.agent, true
	}
	return run
}

func lastSegment(namespace string) string { return namespace[strings.LastIndexByte(namespace, '|')+1:] }

func enclosingGraph(namespace string) string {
	return namespace[:max(0, strings.LastIndexByte(namespace, '|'))]
}

func isPlumbing(name string) bool {
	switch name {
	case "__start__", "__end__", "prompt", "Prompt", "call_model", "acall_model", "should_continue", "tools_condition",
		"agent", "model", "model_request", toolsNode, "_write", "_route", "_control_branch", "CompiledStateGraph":
		return true
	}
	return strings.HasPrefix(name, "Runnable") || strings.HasPrefix(name, "ChannelWrite") ||
		strings.HasPrefix(name, "Branch<")
}

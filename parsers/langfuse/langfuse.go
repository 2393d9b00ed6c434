// Package langfuse reads the observations of Langfuse's SDKs for Python and JavaScript.
package langfuse

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// name is also that of the source behind Langfuse's path.
	name  = "langfuse"
	Scope = "langfuse-sdk"

	typeKey       = "langfuse.observation.type"
	InputKey      = "langfuse.observation.input"
	OutputKey     = "langfuse.observation.output"
	levelKey      = "langfuse.observation.level"
	statusKey     = "langfuse.observation.status_message"
	modelKey      = "langfuse.observation.model.name"
	parametersKey = "langfuse.observation.model.parameters"
	usageKey      = "langfuse.observation.usage_details"
	costKey       = "langfuse.observation.cost_details"
	// MetadataPrefix comes before each key of an observation's metadata. The values may be JSON.
	MetadataPrefix = "langfuse.observation.metadata."

	notOurs     = parse.Declined("it is no observation of a Langfuse SDK, nor one that was sent to Langfuse's path")
	ofLangGraph = parse.Declined("it was made within a LangGraph graph")
)

// Parser goes by the scope, or by the attributes of what was sent to Langfuse's path.
type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return name }

// Concerns tells whether the events of an origin may have Langfuse's attributes.
func Concerns(o *event.Origin) bool { return o.Scope == Scope || strings.HasPrefix(o.Topic, name+".") }

// InGraph tells whether an observation is one that Langfuse's LangChain handler made within a LangGraph graph.
func InGraph(e *event.Event) bool {
	return e.Scope == Scope && e.Attrs.Get(MetadataPrefix+"langgraph_checkpoint_ns") != nil
}

// Provenance adds what the SDKs also put on the spans of the other instrumentations that they export.
func Provenance(e *event.Event, to *pb.Context) {
	stated := func(key string) string { return event.Clip(e.Lookup(key).String()) }
	to.Session = cmp.Or(to.Session, stated("langfuse.session.id"))
	to.User = cmp.Or(to.User, stated("langfuse.user.id"))
	to.Environment = cmp.Or(stated("langfuse.environment"), to.Environment)
	to.Build = cmp.Or(stated("langfuse.release"), to.Build)
	to.Imported = e.ScopeVersion == importVersion
}

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Kind != event.Span || !Concerns(e.Origin) {
		return notOurs
	}
	kind := Type(e)
	// A span that also follows a convention is read better by that.
	if e.Scope != Scope && (kind == "" || e.Attrs.First("openinference.span.kind", "gen_ai.operation.name") != nil) {
		return notOurs
	}
	if InGraph(e) {
		return ofLangGraph
	}
	out.Failed = Failed(e)
	// The LangChain handler calls whatever has "agent" in its name an agent.
	isGuess := e.Attrs.Get(MetadataPrefix+"is_langchain_root") != nil
	switch {
	case kind == "generation" || kind == "embedding":
		out.Model = ModelCall(e)
	case kind == "tool":
		out.Tool = &pb.ToolCall{Name: e.Name}
	case kind == "retriever" || kind == "guardrail":
		out.Operation = genai.Operation(e, kind)
	case kind == "evaluator":
		out.Evaluation = true
	case kind == "agent" && !isGuess:
		out.Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: e.Name}
	case isRoot(e, kind):
		out.Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Tentative: true}
		if e.Name != "LangGraph" && !strings.HasPrefix(e.Name, "Runnable") { // LangChain's names for what has none
			out.Label = e.Name
		}
	}
	return nil
}

// Type gives an observation's type. One that names a model is a generation, unless it says otherwise.
func Type(e *event.Event) string {
	kind := strings.ToLower(e.Attrs.String(typeKey))
	if kind == "" && e.Attrs.Get(modelKey) != nil {
		return "generation"
	}
	return kind
}

// isRoot finds the function that a plain @observe makes a trace of. It is the agent, if it makes calls of its own.
func isRoot(e *event.Event, kind string) bool {
	isAppRoot, _ := e.Attrs.First("langfuse.internal.is_app_root", "langfuse.internal.as_root").Bool()
	return kind == "agent" || (kind == "span" || kind == "chain") && (isAppRoot || e.ParentID == 0)
}

// Failed also holds for an observation that was given the level ERROR, and no status.
func Failed(e *event.Event) bool {
	return e.Failed || e.Attrs.String(levelKey) == "ERROR"
}

// ModelCall reads a generation's model, tokens and cost.
func ModelCall(e *event.Event) *pb.ModelCall {
	used := usage(gjson.Parse(e.Attrs.String(usageKey)))
	used.CostUSD = cmp.Or(costOf(gjson.Parse(e.Attrs.String(costKey))), used.CostUSD)
	parameters := e.Attrs.String(parametersKey)
	used.ServiceTier = cmp.Or(used.ServiceTier, gjson.Get(parameters, "service_tier").Str)
	call := used.Describe(&pb.ModelCall{
		Model: e.Attrs.String(modelKey, "gen_ai.response.model", "gen_ai.request.model"),
	})
	return call
}

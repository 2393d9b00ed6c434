package langgraph

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/langfuse"
	"github.com/synapsee/synapsee/parsers/parse"
)

// dialect is where one instrumentation keeps what all of them know.
type dialect interface {
	read(*event.Event) span
	// input and output are LangChain's own values, as JSON where they are not plain text.
	input(*event.Event) string
	output(*event.Event) string
}

func dialectOf(e *event.Event) dialect {
	switch e.Scope {
	case "@arizeai/openinference-instrumentation-langchain", "openinference.instrumentation.langchain":
		return openInference{}
	case "langsmith":
		return langSmith{}
	case "@traceloop/instrumentation-langchain", "opentelemetry.instrumentation.langchain":
		return traceloop{}
	case langfuse.Scope:
		if langfuse.InGraph(e) {
			return langfuseHandler{}
		}
	}
	return nil
}

type spanKind int

const (
	chainSpan spanKind = iota
	modelSpan
	toolSpan
	retrieverSpan
	// echoSpan repeats what another span says.
	echoSpan
)

// span is a LangChain run with the metadata that LangGraph gives it.
type span struct {
	kind spanKind
	// threw is for an error that the span's status does not show.
	threw bool
	// name is empty for a tool whose name is hidden.
	name                                 string
	thread, user, namespace, node, agent string
}

func (s *span) note(key string, value func() string) {
	switch key {
	case "thread_id":
		s.thread = value()
	case "session_id", "conversation_id":
		s.thread = cmp.Or(s.thread, value())
	case "user_id":
		s.user = value()
	case "langgraph_checkpoint_ns":
		s.namespace = value()
	case "langgraph_node":
		s.node = value()
	case "lc_agent_name":
		s.agent = value()
	}
}

// noteFlattened reads metadata that is spread over attributes.
func (s *span) noteFlattened(attrs event.Attrs, prefix string) {
	for _, a := range attrs {
		if key, ok := strings.CutPrefix(a.Key, prefix); ok {
			s.note(key, a.Value.String)
		}
	}
}

type openInference struct{}

func (openInference) read(e *event.Event) span {
	s := span{name: e.Name}
	gjson.Parse(e.Attrs.String("metadata")).ForEach(func(key, value gjson.Result) bool {
		s.note(key.Str, value.String)
		return true
	})
	// Python says AGENT for whatever has "agent" in its name, tools too.
	switch kind, tool := e.Attrs.String("openinference.span.kind"), e.Attrs.String("tool.name"); {
	case kind == "LLM":
		s.kind = modelSpan
	case kind == "RETRIEVER" || kind == "AGENT" && e.Attrs.Get("retrieval.documents.0.document.content") != nil:
		s.kind = retrieverSpan
	case kind == "TOOL" || tool != "":
		s.kind, s.name = toolSpan, cmp.Or(tool, e.Name)
	}
	return s
}

func (openInference) input(e *event.Event) string  { return e.Attrs.String("input.value") }
func (openInference) output(e *event.Event) string { return e.Attrs.String("output.value") }

type langSmith struct{}

func (langSmith) read(e *event.Event) span {
	s := span{name: e.Name}
	s.noteFlattened(e.Attrs, "langsmith.metadata.")
	// A run that is still going when its batch is exported gets the status OK, which no later error can change.
	exception, _ := e.Exception()
	s.threw = exception != ""
	switch e.Attrs.String("langsmith.span.kind") { // chains repeat their model call's usage
	case "llm":
		s.kind = modelSpan
	case "retriever":
		s.kind = retrieverSpan
	case "tool":
		s.kind = toolSpan
	}
	return s
}

func (langSmith) input(e *event.Event) string  { return e.Attrs.String("gen_ai.prompt") }
func (langSmith) output(e *event.Event) string { return e.Attrs.String("gen_ai.completion") }

type traceloop struct{}

func (traceloop) read(e *event.Event) span {
	operation, subject, _ := strings.Cut(e.Name, " ")
	s := span{name: cmp.Or(e.Attrs.String("traceloop.entity.name"), subject, e.Name)}
	s.noteFlattened(e.Attrs, "traceloop.association.properties.")
	operation = cmp.Or(e.Attrs.String("gen_ai.operation.name", "llm.request.type"), operation)
	switch {
	case operation == "chat" || operation == "completion" || operation == "text_completion":
		s.kind = modelSpan
	case operation == "execute_tool" || e.Attrs.String("traceloop.span.kind") == "tool":
		s.kind = toolSpan
		if strings.HasPrefix(s.name, "Dynamic") && strings.HasSuffix(s.name, "Tool") { // JavaScript gives the class
			s.name = ""
		}
	case operation == "vector_db_retrieve":
		s.kind = retrieverSpan
	case operation == "goto" || (operation == "invoke_agent" && e.Attrs.Get("traceloop.span.kind") == nil):
		s.kind, s.thread = echoSpan, e.Attrs.String("gen_ai.conversation.id")
	}
	return s
}

func (traceloop) input(e *event.Event) string  { return e.Attrs.String("traceloop.entity.input") }
func (traceloop) output(e *event.Event) string { return e.Attrs.String("traceloop.entity.output") }

type langfuseHandler struct{}

func (langfuseHandler) read(e *event.Event) span {
	s := span{name: e.Name, threw: langfuse.Failed(e)}
	for _, a := range e.Attrs {
		if key, ok := strings.CutPrefix(a.Key, langfuse.MetadataPrefix); ok {
			s.note(key, func() string { return parse.Unquote(a.Value.String()) })
		}
	}
	switch langfuse.Type(e) {
	case "retriever":
		s.kind = retrieverSpan
	case "generation":
		s.kind = modelSpan
	case "tool":
		s.kind = toolSpan
	}
	return s
}

func (langfuseHandler) input(e *event.Event) string  { return e.Attrs.String(langfuse.InputKey) }
func (langfuseHandler) output(e *event.Event) string { return e.Attrs.String(langfuse.OutputKey) }

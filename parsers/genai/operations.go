package genai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// vectorStores are those whose queries OpenLLMetry traces, as db.system names them.
var vectorStores = []string{"chroma", "pinecone", "qdrant", "milvus"}

// Operation gives the retrieval or guardrail that a span is, or nil. word is its operation or its kind.
func Operation(e *event.Event, word string) *pb.Operation {
	name := strings.TrimPrefix(e.Name, word+" ")
	switch word {
	case "retrieval", "vector_db_retrieve", "memory.search", "RETRIEVER", "retriever", "RERANKER", "rerank":
		// LlamaIndex has a span for Class.retrieve, and within it one for Class._retrieve.
		class, method, _ := strings.Cut(name, ".")
		if strings.HasSuffix(method, "retrieve") || strings.HasSuffix(method, "postprocess_nodes") {
			name = class
		}
		return &pb.Operation{
			Kind: pb.Operation_RETRIEVAL, Name: cmp.Or(e.Attrs.String("gen_ai.data_source.id"), name),
			Inner: strings.HasPrefix(method, "_"),
		}
	case "GUARDRAIL", "guardrail", "guardrail_check":
		tripped, _ := e.Attrs.Get("gen_ai.guardrail.triggered").Bool()
		return &pb.Operation{
			Kind: pb.Operation_GUARDRAIL, Name: cmp.Or(e.Attrs.String("gen_ai.guardrail.name"), name), Tripped: tripped,
		}
	case "":
		if isVectorQuery(e) {
			return &pb.Operation{Kind: pb.Operation_RETRIEVAL, Name: e.Name, Inner: true}
		}
	}
	return nil
}

func isVectorQuery(e *event.Event) bool {
	store, method, _ := strings.Cut(e.Name, ".")
	return (method == "query" || method == "search" || method == "query_points" || method == "hybrid_search") &&
		slices.Contains(vectorStores, store)
}

// OperationContent reads a retrieval's query and documents, or what a guardrail checked and found.
// input and output are the span's values, for where no convention's attributes have them.
func OperationContent(e *event.Event, kind pb.Operation_Kind, input, output string) (c parse.Content) {
	input, output = shown(&c, input), shown(&c, output)
	if kind == pb.Operation_GUARDRAIL {
		c.Arguments, c.Result = argumentsIn(input), parse.Unquote(output)
		return c
	}
	c.Query = cmp.Or(shown(&c, e.Attrs.String("gen_ai.retrieval.query.text", "reranker.query")), queryIn(input))
	c.Documents = parse.Documents(e.Attrs.String("gen_ai.retrieval.documents"))
	for _, prefix := range []string{"retrieval.documents", "reranker.output_documents"} {
		for _, d := range parse.Flattened(e.Attrs, prefix) {
			c.Documents = append(c.Documents, parse.Document{
				ID: d.String("document.id"), Source: parse.SourceOf(gjson.Parse(d.String("document.metadata"))),
				Text: shown(&c, d.String("document.content")), Score: number(d.Get("document.score")),
			})
		}
	}
	for noted := range e.SpanEvents() {
		addRetrievalEvent(&c, noted)
	}
	if c.Documents == nil && !isRepr(gjson.Get(output, "0").Str) {
		c.Documents = parse.Documents(output)
	}
	return c
}

func queryIn(input string) string {
	if query := gjson.Get(input, "query_bundle.query_str"); query.Exists() {
		return query.Str
	}
	return parse.Unquote(requestIn(input))
}

func addRetrievalEvent(c *parse.Content, noted event.SpanEvent) {
	switch noted.Name {
	case "memory.query": // Strands
		c.Query = noted.Attrs.String("content")
	case "memory.results":
		c.Documents = parse.Documents(noted.Attrs.String("content"))
	case "db.query.result", "db.search.result": // OpenLLMetry
		field := func(name string) event.Value { return noted.Attrs.Get(noted.Name + "." + name) }
		c.Documents = append(c.Documents, parse.Document{
			ID: field("id").String(), Source: parse.SourceOf(gjson.Parse(field("metadata").String())),
			Text:  cmp.Or(field("document").String(), field("entity").String(), field("metadata").String()),
			Score: number(field("score")), Distance: number(field("distance")),
		})
	}
}

func number(value event.Value) *float64 {
	if n, given := value.Float(); given {
		return &n
	}
	return nil
}

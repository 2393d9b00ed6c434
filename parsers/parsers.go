// Package parsers knows the runtimes: it turns their events into facts and readable content.
// No other code knows a runtime's attribute names. docs/parsers.md shows how to add one.
package parsers

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/adk"
	"github.com/synapsee/synapsee/parsers/claudecode"
	"github.com/synapsee/synapsee/parsers/claudesdk"
	"github.com/synapsee/synapsee/parsers/codex"
	"github.com/synapsee/synapsee/parsers/crewai"
	"github.com/synapsee/synapsee/parsers/geminicli"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/parsers/langfuse"
	"github.com/synapsee/synapsee/parsers/langgraph"
	"github.com/synapsee/synapsee/parsers/llamaindex"
	"github.com/synapsee/synapsee/parsers/openaiagents"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/smolagents"
	"github.com/synapsee/synapsee/parsers/vercelai"
	"github.com/synapsee/synapsee/proto/pb"
)

// Parser reads one runtime's spans and log records. Its results follow from the event alone: it does no I/O,
// and keeps nothing of an event but in a parse.Memo.
type Parser interface {
	// Name is the runtime's, and that of the source whose events it is offered first.
	Name() string
	// Parse adds what e says to out, in which the chain has put what every event says.
	// For an event of another runtime it returns a parse.Declined and leaves out alone.
	Parse(e *event.Event, out *pb.Facts) error
	// Content reads the messages, tools, arguments and results of an event that Parse accepts.
	Content(e *event.Event) parse.Content
}

// Builtin lists the parsers in the order in which they are tried.
func Builtin() []Parser { return WithMemo(nil) }

// WithMemo is Builtin for reading the content of many events, on one goroutine.
func WithMemo(memo *parse.Memo) []Parser {
	return []Parser{
		claudecode.Parser{Memo: memo},
		langgraph.Parser{Memo: memo},
		adk.Parser{Memo: memo},
		openaiagents.Parser{Parser: genai.Parser{Memo: memo}},
		vercelai.Parser{Memo: memo},
		codex.Parser{},
		geminicli.Parser{Memo: memo},
		langfuse.Parser{Memo: memo},
		claudesdk.Parser{Parser: genai.Parser{Memo: memo}},
		crewai.Parser{Parser: genai.Parser{Memo: memo}},
		llamaindex.Parser{Parser: genai.Parser{Memo: memo}},
		smolagents.Parser{Parser: genai.Parser{Memo: memo}},
		imported.Parser{},
		genai.Parser{Memo: memo},
	}
}

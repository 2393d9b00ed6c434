package parse

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// ControlFlow lists the exceptions by which frameworks and languages pause, jump or stop early. None is a failure.
var ControlFlow = []string{
	"ParentCommand", "GraphInterrupt", "NodeInterrupt", "GraphBubbleUp", // LangGraph
	"CallDeferred", "ApprovalRequired", "SkipModelRequest", // Pydantic AI
	"WaitingForEvent",                                     // LlamaIndex
	"InterruptException",                                  // Strands
	"MiddlewareTermination", "UserInputRequiredException", // Agent Framework
	"HumanFeedbackPending", // CrewAI
	"FinalAnswerException", // smolagents
	"GeneratorExit",        // Python, when a caller leaves a stream early
}

// Cancellations lists the exceptions by which work is stopped from outside. They do not say whether a person, a
// shutdown or a timeout did it, so the work has neither failed nor finished.
var Cancellations = []string{
	"CancelledError", "KeyboardInterrupt", // Python
	"AbortError",              // JavaScript
	"GraphDrained",            // LangGraph
	"RunCancelled",            // Pydantic AI
	"WorkflowCancelledByUser", // LlamaIndex
	"WorkflowInterrupted",     // Agent Framework
}

// Raised tells whether a span ended with one of the exceptions, which are named without their module.
func Raised(e *event.Event, exceptions ...string) bool {
	kind, message := e.Exception()
	for _, text := range []string{e.Status, kind, message, e.Attrs.String("error.type")} {
		// JavaScript puts the exception's message, which may be long, before its name and stack.
		head, _, hasStack := strings.Cut(text, "\n    at ")
		first := ExceptionName(text)
		for _, name := range exceptions {
			if first == name || hasStack && strings.Contains(head, "\n"+name) {
				return true
			}
		}
	}
	return false
}

// ExceptionType names the kind of error that ended a span, or is empty. It holds no text of the run.
func ExceptionType(e *event.Event) string {
	specific := func(name string) bool { return name != "" && name != "Error" && name != "Exception" }
	kind, message := e.Exception()
	for _, stated := range []string{kind, e.Attrs.String("error.type")} {
		if name := ExceptionName(stated); specific(name) {
			return name
		}
	}
	// LangSmith wraps the repr of every error in a plain Exception.
	text := cmp.Or(message, e.Status)
	name := ExceptionName(text)
	isRepr := kind != "" && strings.HasPrefix(text, name+"(")
	if specific(name) && (isRepr || strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception")) {
		return name
	}
	return ""
}

// ExceptionName gives the identifier that a text starts with, without a module's path.
func ExceptionName(text string) string {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, func(c rune) bool {
		return c != '.' && c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	if end >= 0 {
		text = text[:end]
	}
	return text[strings.LastIndexByte(text, '.')+1:]
}

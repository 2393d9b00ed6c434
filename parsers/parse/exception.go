package parse

import (
	"strings"
	"unicode"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// ControlFlow lists the exceptions by which frameworks and languages pause, jump or stop early. None is a failure.
var ControlFlow = []string{
	"ParentCommand", "GraphInterrupt", "NodeInterrupt", "GraphBubbleUp", // LangGraph
	"CallDeferred", "ApprovalRequired", // Pydantic AI
	"GeneratorExit", // Python, when a caller leaves a stream early
}

// Raised tells whether a span ended with one of the exceptions, which are named without their module.
func Raised(e *event.Event, exceptions ...string) bool {
	kind, message := e.Exception()
	for _, text := range []string{e.Status, kind, message} {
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

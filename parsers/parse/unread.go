package parse

import (
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Unread says what of an agent's work an event seems to hold, going by the names of its attributes in no one dialect.
// It is for events that became no step.
func Unread(e *event.Event) (held uint32) {
	for _, a := range e.Attrs {
		held |= uint32(unreadIn(a))
	}
	if e.Kind != event.Span && isMessageEvent(e.Name) {
		held |= uint32(pb.Unread_MESSAGES)
	}
	if held != 0 && containsAny(e.Name, "count_tokens", "countTokens", "CountTokens") { // it only measures a prompt
		return 0
	}
	return held
}

// UnreadExcerpt gives a few of the attributes that Unread goes by, or else a log record's body, cut short.
func UnreadExcerpt(e *event.Event) map[string]string {
	const attributes, length = 6, 200
	excerpt := map[string]string{}
	for _, a := range e.Attrs {
		if len(excerpt) < attributes && unreadIn(a) != pb.Unread_NOTHING {
			excerpt[fmt.Sprintf("%.*s", length, a.Key)] = fmt.Sprintf("%.*s", length, a.Value.String())
		}
	}
	if !e.Body.IsEmpty() {
		excerpt["body"] = fmt.Sprintf("%.*s", length, e.Body.String())
	}
	return excerpt
}

func isMessageEvent(name string) bool {
	return name == "gen_ai.choice" || strings.HasPrefix(name, "gen_ai.") && strings.HasSuffix(name, ".message")
}

func unreadIn(a event.Attr) pb.Unread {
	key := a.Key
	if len(key) < len("prompt") {
		return pb.Unread_NOTHING
	}
	switch last := key[len(key)-1]; { // most keys are ruled out by it alone
	case last != 's' && last != 't' && last != 'n' && last != 'e':
	case countsTokens(key):
		if a.Value.Int() > 0 {
			return pb.Unread_TOKENS
		}
	case last == 'e' && hasAnySuffix(key, "tool.name", "tool_name", "toolName", "toolCall.name"):
		if !a.Value.IsEmpty() {
			return pb.Unread_TOOLS
		}
	case holdsMessages(key):
		if _, isNumber := a.Value.Float(); !isNumber && !a.Value.IsEmpty() {
			return pb.Unread_MESSAGES
		}
	case key == "event.name" && isMessageEvent(a.Value.String()):
		return pb.Unread_MESSAGES
	}
	return pb.Unread_NOTHING
}

func countsTokens(key string) bool {
	if !hasAnySuffix(key, "okens", "_token_count", "TokenCount", "token_count.prompt", "token_count.completion",
		"tokens.input", "tokens.output", "tokens.prompt", "tokens.completion", "tokens_in", "tokens_out") {
		return false
	}
	// A limit or an allowance is no usage.
	return !containsAny(key, "max", "limit", "remaining", "budget", "estimat") &&
		containsAny(key, "nput", "utput", "rompt", "ompletion", "otal", "tokens_")
}

func holdsMessages(key string) bool {
	switch {
	case hasAnySuffix(key, ".messages", "_messages", ".prompts", ".prompt", ".completion"):
		return containsAny(key, "ai.", "llm", "input", "output", "chat", "agent", "model", "request.messages")
	case strings.HasSuffix(key, ".content"):
		return containsAny(key, "messages.", "prompt.", "completion.")
	}
	return false
}

func hasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

func containsAny(text string, pieces ...string) bool {
	for _, piece := range pieces {
		if strings.Contains(text, piece) {
			return true
		}
	}
	return false
}

// PlaceOfReply names an attribute or a span's event that may hold a model's reply, or gives "" if there is none.
// It errs towards finding one, so that a reply is said to be missing only when it is.
func PlaceOfReply(e *event.Event) string {
	if e.Kind != event.Span && containsAny(e.Name, "choice", "response", "assistant") && isProse(e.Body) {
		return "the body of the log record " + e.Name
	}
	for _, a := range e.Attrs {
		if mayHoldReply(a.Key) && isProse(a.Value) {
			return "the attribute " + a.Key
		}
	}
	for noted := range e.SpanEvents() {
		for _, a := range noted.Attrs {
			if noted.Name != "exception" && mayHoldReply(noted.Name+"."+a.Key) && isProse(a.Value) {
				return "the span's event " + noted.Name
			}
		}
	}
	return ""
}

func mayHoldReply(key string) bool {
	key = strings.ToLower(key)
	return containsAny(key, "output", "completion", "response", "choice", "answer", "reply", "result", "assistant") &&
		!containsAny(key, "finish", "token", "tool_choice", "format", "header", "input", "usage", "mime") &&
		!hasAnySuffix(key, ".id", "_id", ".model", ".type", ".role", "fingerprint", "tier")
}

func isProse(value event.Value) bool {
	text := value.String()
	_, isNumber := value.Float()
	return !isNumber && len(text) > len("false") && text != "[dropped]" && !strings.Contains(text, "REDACTED")
}

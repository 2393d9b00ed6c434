package parse

import (
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// responseKeys are the attributes in which instrumentations keep a whole response.
var responseKeys = []string{
	"gen_ai.output.messages", "gcp.vertex.agent.llm_response", "output.value", "gen_ai.completion",
	"langfuse.observation.output", "body",
}

// ReachedLengthLimit tells whether an event about a model call says that the reply was ended by a limit on its tokens.
func ReachedLengthLimit(e *event.Event) bool {
	switch strings.ToLower(finishReason(e)) {
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return true
	}
	return false
}

// finishReason is that of the first choice, in the provider's own word.
func finishReason(e *event.Event) string {
	if reason := statedReason(e.Attrs); reason != "" {
		return reason
	}
	for _, key := range responseKeys {
		if reason := reasonInJSON(e.Attrs.String(key)); reason != "" {
			return reason
		}
	}
	for noted := range e.SpanEvents() {
		if noted.Name == "gen_ai.choice" {
			return statedReason(noted.Attrs)
		}
	}
	return reasonInJSON(e.Body.String())
}

func statedReason(attrs event.Attrs) string {
	for _, a := range attrs {
		if !isReasonKey(a.Key[strings.LastIndexByte(a.Key, '.')+1:]) || isOfPrompt(a.Key) {
			continue
		}
		for first := range a.Value.Items() {
			return first.String()
		}
		first, _, _ := strings.Cut(a.Value.String(), ",") // some write the list as text
		return strings.Trim(first, `[]()"' `)
	}
	return ""
}

func isReasonKey(key string) bool {
	switch key {
	case "finish_reason", "finish_reasons", "finishReason", "stop_reason", "stopReason", "done_reason":
		return true
	}
	return false
}

// isOfPrompt holds for an attribute of an earlier reply, which a later prompt repeats.
func isOfPrompt(key string) bool { return containsAny(key, "prompt.", "input_messages.") }

// reasonInJSON finds the reason at any depth, without parsing. A key within a string has its quotes escaped, so what a
// model wrote cannot pass for one.
func reasonInJSON(response string) string {
	const ending = `eason"`
	for at := 0; ; {
		next := strings.Index(response[at:], ending)
		if next < 0 {
			return ""
		}
		at += next + len(ending)
		start := strings.LastIndexByte(response[:at-1], '"') + 1
		key := response[start : at-1]
		// OpenAI's Responses has "incomplete_details": {"reason": ...}.
		incomplete := key == "reason" &&
			strings.HasSuffix(strings.TrimRight(response[:start], "\":{ \n"), "incomplete_details")
		rest, isKey := strings.CutPrefix(response[at:], ":")
		rest, isText := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`)
		if isKey && isText && (incomplete || isReasonKey(key)) {
			reason, _, _ := strings.Cut(rest, `"`)
			return reason
		}
	}
}

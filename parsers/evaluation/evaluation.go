// Package evaluation reads scores from telemetry: OpenTelemetry's gen_ai.evaluation.result, OpenInference's annotations,
// evaluations and evaluator spans, and Langfuse's score calls.
//
// It is no parser of the chain. An event of any runtime may carry a score, and a score's words are no facts.
package evaluation

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Score is one result of an evaluation. Its strings borrow the event's bytes.
type Score struct {
	Name string
	// Value is a float64, a bool, or nil if there is only a Label.
	Value              any
	Label, Explanation string

	// These say what it is about. At least one of Session and TraceID is set.
	Session string
	TraceID event.TraceID
	SpanID  event.SpanID

	// Identifier, if set, says that it replaces any with the same identifier, name and target.
	Identifier string
	// LangfuseID, if set, says that it replaces any with the same id, whatever its name and target.
	LangfuseID string
	// Time is Unix nanoseconds, by the sender's clock.
	Time int64
}

// maxPerEvent bounds the results of each form that one event gives.
const maxPerEvent = 1000

// KeyMarks are parts of attribute keys. Every event with a score has one of them, or else TextMark.
var KeyMarks = []string{"valuation.", "nnotation."}

// TextMark is the kind of an evaluator's span.
const TextMark = "EVALUATOR"

// MayHold tells without unpacking a bundle whether Read could find a score in it.
func MayHold(b *pb.Bundle) bool {
	for _, mark := range KeyMarks {
		if bytes.Contains(b.Shapes, []byte(mark)) {
			return true
		}
	}
	return event.Kind(b.Signal) == event.Span && bytes.Contains(b.Text, []byte(TextMark))
}

// Read gives the scores that an event carries. It leaves out those with no name, no value, or nothing to be about.
func Read(e *event.Event) (scores []Score) {
	if e.Kind == event.Point {
		return nil
	}
	found := append(genAIResults(e), openInferenceFeedback(e)...)
	if len(found) == 0 {
		found = evaluatorOutput(e)
	}
	for _, s := range found {
		s.Name, s.Label = strings.TrimSpace(s.Name), strings.TrimSpace(s.Label)
		s.Time = cmp.Or(s.Time, max(e.Start, e.End))
		if s.Name != "" && (s.Value != nil || s.Label != "") && (s.Session != "" || !s.TraceID.IsZero()) {
			scores = append(scores, s)
		}
	}
	return scores
}

// WithoutWords gives what is left of scores once content is dropped.
func WithoutWords(scores []Score) (left []Score) {
	for _, s := range scores {
		if s.Value != nil {
			s.Label, s.Explanation = "", ""
			left = append(left, s)
		}
	}
	return left
}

// about gives a score with no more than its target. That is the one span that an evaluator's span links to, and else
// the given span of the event's own trace.
func about(e *event.Event, span event.SpanID) Score {
	kind := e.Attrs.String(spanKindKey, "gen_ai.operation.name")
	if links := e.Links(); len(links) == 1 && (kind == "" || strings.HasPrefix(strings.ToLower(kind), "evaluat")) {
		return Score{TraceID: links[0].TraceID, SpanID: links[0].SpanID}
	}
	return Score{Session: sessionOf(e), TraceID: e.TraceID, SpanID: span}
}

func sessionOf(e *event.Event) string {
	return cmp.Or(e.Session(), event.Clip(e.Attrs.String("gen_ai.conversation.id")))
}

// valueOf gives a number or a boolean, from a text too, and else nil.
func valueOf(v event.Value) any {
	if number, ok := v.Float(); ok {
		return number
	}
	if boolean, ok := v.Bool(); ok {
		return boolean
	}
	return nil
}

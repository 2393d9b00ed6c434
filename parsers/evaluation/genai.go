package evaluation

import "github.com/synapsee/synapsee/internal/telemetry/event"

// See https://github.com/open-telemetry/semantic-conventions-genai/blob/main/docs/gen-ai/gen-ai-events.md.
const (
	resultEvent    = "gen_ai.evaluation.result"
	nameKey        = "gen_ai.evaluation.name"
	valueKey       = "gen_ai.evaluation.score.value"
	labelKey       = "gen_ai.evaluation.score.label"
	explanationKey = "gen_ai.evaluation.explanation"
)

// genAIResults reads the convention's attributes wherever they are sent: on a log record or in its body, on a span,
// or on a span's events.
func genAIResults(e *event.Event) (scores []Score) {
	add := func(attrs event.Attrs, judged event.SpanID, time int64) {
		if attrs.Get(nameKey) == nil || len(scores) == maxPerEvent {
			return
		}
		s := about(e, judged)
		s.Name, s.Value, s.Time = attrs.String(nameKey), valueOf(attrs.Get(valueKey)), time
		s.Label, s.Explanation = attrs.String(labelKey), attrs.String(explanationKey)
		s.LangfuseID = attrs.String(langfuseIDKey)
		scores = append(scores, s)
	}
	// The convention has a result's parent be what it judges.
	judged := e.ID
	if e.Kind == event.Log || e.Name == resultEvent || isEvaluator(e) {
		judged = e.ParentID
	}
	add(e.Attrs, judged, 0)
	if len(scores) == 0 && e.Name == resultEvent {
		add(e.Body.Entries(), judged, 0)
	}
	for noted := range e.SpanEvents() {
		add(noted.Attrs, judged, noted.Time)
	}
	return scores
}

package evaluation

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

const spanKindKey = "openinference.span.kind"

func isEvaluator(e *event.Event) bool { return e.Attrs.String(spanKindKey) == TextMark }

// feedbackKey takes a key apart into the result that it is of, the result's scope, and the field.
// See https://arize-ai.github.io/openinference/spec/feedback/annotations.html.
var feedbackKey = regexp.MustCompile(
	`^((trace\.|session\.)?(?:annotations\.\d+\.annotation|evaluations\.\d+\.evaluation))\.(\w+)$`)

// openInferenceFeedback reads a span's annotations and evaluations.
func openInferenceFeedback(e *event.Event) (scores []Score) {
	var places map[string]int
	var target Score
	for _, a := range e.Attrs {
		if !strings.Contains(a.Key, "ations.") {
			continue
		}
		parts := feedbackKey.FindStringSubmatch(a.Key)
		if parts == nil {
			continue
		}
		if places == nil {
			places, target = map[string]int{}, about(e, e.ID)
		}
		place, seen := places[parts[1]]
		if !seen && len(scores) == maxPerEvent {
			continue
		}
		if !seen {
			place = len(scores)
			places[parts[1]] = place
			scores = append(scores, inScope(e, target, parts[2]))
		}
		switch s := &scores[place]; parts[3] {
		case "name":
			s.Name = a.Value.String()
		case "score":
			s.Value = valueOf(a.Value)
		case "label":
			s.Label = a.Value.String()
		case "explanation":
			s.Explanation = a.Value.String()
		case "identifier":
			s.Identifier = a.Value.String()
		}
	}
	return scores
}

func inScope(e *event.Event, target Score, scope string) Score {
	if scope == "session." && sessionOf(e) != "" {
		return Score{Session: sessionOf(e)}
	}
	if scope != "" {
		target.SpanID = 0
	}
	return target
}

// oneWord tells a label from an answer in prose, which is no score.
var oneWord = regexp.MustCompile(`^[\pL_-]{1,40}$`)

// evaluatorOutput reads what an evaluator's span returned: a number, a boolean, a word, an object with a score or a
// label, or a list of such objects.
func evaluatorOutput(e *event.Event) (scores []Score) {
	if e.Failed || !isEvaluator(e) {
		return nil
	}
	blank := about(e, e.ParentID)
	blank.Name = cmp.Or(e.Attrs.String("metadata.evaluator_name"), e.Name)
	output := strings.TrimSpace(e.Attrs.String("output.value"))
	parsed := gjson.Result{Type: gjson.String, Str: output}
	if gjson.Valid(output) {
		parsed = gjson.Parse(output)
	}
	add := func(_, result gjson.Result) (goOn bool) {
		s := blank
		switch {
		case result.IsObject():
			s.Name = cmp.Or(result.Get("name").Str, s.Name)
			s.Value = cmp.Or(jsonValue(result.Get("score")), jsonValue(result.Get("value")))
			s.Label, s.Explanation = result.Get("label").Str, result.Get("explanation").Str
		case parsed.IsArray():
		case jsonValue(result) != nil:
			s.Value = jsonValue(result)
		case oneWord.MatchString(result.Str):
			s.Label = result.Str
		}
		scores = append(scores, s)
		return len(scores) < maxPerEvent
	}
	if parsed.IsArray() {
		parsed.ForEach(add)
	} else {
		add(gjson.Result{}, parsed)
	}
	return scores
}

// jsonValue is valueOf for JSON. Python's booleans come as text.
func jsonValue(r gjson.Result) any {
	switch {
	case r.Type == gjson.Number && !math.IsInf(r.Num, 0):
		return r.Num
	case r.Type == gjson.True || r.Str == "True":
		return true
	case r.Type == gjson.False || r.Str == "False":
		return false
	}
	return nil
}

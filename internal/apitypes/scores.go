package apitypes

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Where a score came from.
const (
	ScoreFromAPI       = "api"
	ScoreFromPerson    = "person"
	ScoreFromTelemetry = "telemetry"
	ScoreFromLangfuse  = "langfuse"
)

// NewScore is what someone says of a session, a trace or a step.
type NewScore struct {
	Name      string `json:"name" minLength:"1" maxLength:"100" doc:"Any text without <, > or =."`
	Value     any    `json:"value" doc:"A number, a boolean, or a text of up to 200 characters."`
	SessionID string `json:"session_id,omitempty" maxLength:"4096" doc:"The runtime's own id, or the readable name. The session need not have come yet."`
	TraceID   string `json:"trace_id,omitempty" doc:"32 hex digits, in place of session_id or beside it."`
	SpanID    string `json:"span_id,omitempty" doc:"16 hex digits: the step that the score is about."`
	Comment   string `json:"comment,omitempty" maxLength:"4000"`
	ID        string `json:"id,omitempty" maxLength:"512" doc:"The same id from the same sender replaces the score. Without one, only an exact repeat does."`
	Source    string `json:"source,omitempty" enum:"api,person" doc:"api unless given. person says that someone judged it, as a user does with a thumb."`
}

// NewScores are stored together, or not at all.
type NewScores struct {
	Items []NewScore `json:"items" maxItems:"10000"`
}

// ScoresAdded is what became of new scores.
type ScoresAdded struct {
	Stored  int `json:"stored"`
	Waiting int `json:"waiting" doc:"How many of those are for a session or a trace that has not come yet."`
	Dropped int `json:"dropped" doc:"Those of a deleted session, and texts in a workspace whose content is dropped."`
}

func (a ScoresAdded) String() string {
	text := fmt.Sprintf("Scores stored: %d.", a.Stored)
	if a.Waiting > 0 {
		text += fmt.Sprintf(" Waiting for a session or trace that has not come: %d.", a.Waiting)
	}
	if a.Dropped > 0 {
		text += fmt.Sprintf(" Dropped, as of a deleted session or as content that is not kept: %d.", a.Dropped)
	}
	return text
}

// ScoreValue reads a value as people write it: a boolean, a finite number, or else the text itself.
func ScoreValue(text string) any {
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		return lower == "true"
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return text
	}
	return number
}

// ScoreText is a value as people read it.
func ScoreText(value any) string {
	if number, isNumber := value.(float64); isNumber {
		return strconv.FormatFloat(number, 'g', 7, 64)
	}
	return fmt.Sprint(value)
}

// Score is one that is stored.
type Score struct {
	Key       string    `json:"key" doc:"Tells it from every other score of the workspace."`
	ID        string    `json:"id,omitempty" doc:"The sender's own."`
	Name      string    `json:"name"`
	Value     any       `json:"value" doc:"A number, a boolean or a text."`
	Label     string    `json:"label,omitempty" doc:"An evaluator's word for its number."`
	Comment   string    `json:"comment,omitempty"`
	SessionID string    `json:"session_id" doc:"The session that it is of now. Empty while it waits for its trace."`
	TraceID   string    `json:"trace_id,omitempty"`
	SpanID    string    `json:"span_id,omitempty"`
	Source    string    `json:"source" enum:"api,person,telemetry,langfuse"`
	Author    string    `json:"author,omitempty" doc:"The name of the key or the user that sent it."`
	Mine      bool      `json:"mine,omitempty" doc:"The caller sent it under this id, and so can replace it."`
	Time      time.Time `json:"time"`
}

// Scored is a session's scores in brief.
type Scored struct {
	Scores      map[string]any `json:"scores" doc:"The latest value of each name. The role usage does not see those that are text."`
	RealOutcome string         `json:"real_outcome,omitempty" enum:"completed,failed" doc:"What the workspace's outcome score says, if the session has it."`
	// OutcomeScore is the name of the score that RealOutcome comes from.
	OutcomeScore string `json:"-"`
}

// WithoutTexts leaves out the scores that are content.
func (s Scored) WithoutTexts() Scored {
	s.Scores = maps.Clone(s.Scores)
	maps.DeleteFunc(s.Scores, func(_ string, value any) bool {
		_, isText := value.(string)
		return isText
	})
	return s
}

// Text gives NAME=VALUE for each score, by name.
func (s Scored) Text() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.Scores)) {
		pairs = append(pairs, name+"="+ScoreText(s.Scores[name]))
	}
	return strings.Join(pairs, ",")
}

// SetScores also lets the real outcome overrule that of the analysis.
func (s *Session) SetScores(scored Scored) {
	s.Scored = scored
	if s.Scores == nil {
		s.Scores = map[string]any{}
	}
	if s.RealOutcome != "" && s.Analysis.State != NotAnalysed {
		s.Analysis.Outcome = s.RealOutcome
	}
}

// ScoreName is a name that a workspace's scores have.
type ScoreName struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind" enum:"number,boolean,text" doc:"That of the latest value."`
	Count   int64     `json:"count"`
	Latest  time.Time `json:"latest"`
	Outcome bool      `json:"outcome" doc:"It is the workspace's real outcome."`
}

// ScoreFigures sum up the latest values of one score in some sessions.
type ScoreFigures struct {
	Sessions int64            `json:"sessions" doc:"How many have the score."`
	Mean     *float64         `json:"mean,omitempty" doc:"Of the numbers and booleans; of booleans it is the share that are true."`
	Texts    map[string]int64 `json:"texts,omitempty" doc:"How many sessions have each of the 20 commonest texts."`
}

// ScoreTrend is one score over time, in one group of sessions.
type ScoreTrend struct {
	Key string `json:"key" doc:"The build, service or environment. Empty for all sessions, or for those that state none."`
	ScoreFigures
	Points []ScorePoint `json:"points"`
}

// ScorePoint is a score in the sessions that started within one interval.
type ScorePoint struct {
	Time time.Time `json:"time"`
	ScoreFigures
}

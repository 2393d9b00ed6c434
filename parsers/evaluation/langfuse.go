package evaluation

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

const langfuseIDKey = "langfuse.score.id"

// LangfuseScore is a score as Langfuse's SDKs send it.
type LangfuseScore struct {
	ID            string `json:"id"`
	TraceID       string `json:"traceId"`
	ObservationID string `json:"observationId"`
	SessionID     string `json:"sessionId"`
	Name          string `json:"name"`
	Value         any    `json:"value"`
	DataType      string `json:"dataType"`
	Comment       string `json:"comment"`
	Timestamp     string `json:"timestamp"`
}

type object = map[string]any

// LogRecord gives the score as the OTLP JSON of a gen_ai.evaluation.result. now stands in for a time that it lacks.
// A score without an id gets one.
func (s *LangfuseScore) LogRecord(now time.Time) (json.RawMessage, error) {
	var trace event.TraceID
	var span event.SpanID
	switch {
	case strings.TrimSpace(s.Name) == "":
		return nil, errors.New("a score needs a name")
	case s.TraceID == "" && s.SessionID == "":
		return nil, errors.New("a score needs a traceId or a sessionId")
	case trace.UnmarshalText([]byte(s.TraceID)) != nil || span.UnmarshalText([]byte(s.ObservationID)) != nil:
		return nil, errors.New("traceId must be 32 hex digits, and observationId 16")
	}
	s.ID = cmp.Or(s.ID, strings.ToLower(rand.Text()))
	var attributes []object
	add := func(key, kind string, value any) {
		if value != "" {
			attributes = append(attributes, object{"key": key, "value": object{kind: value}})
		}
	}
	switch value := s.Value.(type) {
	case float64:
		if s.DataType == "BOOLEAN" {
			add(valueKey, "boolValue", value != 0)
		} else {
			add(valueKey, "doubleValue", value)
		}
	case bool:
		add(valueKey, "boolValue", value)
	case string:
		add(labelKey, "stringValue", strings.TrimSpace(value))
	}
	if len(attributes) == 0 {
		return nil, fmt.Errorf("the value of %.100q must be a number or a text", s.Name)
	}
	add(nameKey, "stringValue", s.Name)
	add(explanationKey, "stringValue", s.Comment)
	add(langfuseIDKey, "stringValue", s.ID)
	add("session.id", "stringValue", s.SessionID)
	given, err := time.Parse(time.RFC3339Nano, s.Timestamp)
	if err != nil || given.Unix() <= 0 || given.After(now) {
		given = now
	}
	return json.Marshal(object{
		"eventName": resultEvent, "timeUnixNano": strconv.FormatInt(given.UnixNano(), 10),
		"traceId": s.TraceID, "spanId": s.ObservationID, "attributes": attributes,
	})
}

package apitypes

import (
	"encoding/json"
	"time"
)

// DeadLetter describes a record.
type DeadLetter struct {
	Time      time.Time `json:"time" doc:"When the stage gave up."`
	Stage     string    `json:"stage"`
	Reason    string    `json:"reason"`
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Bytes     int       `json:"bytes"`
	Sample    string    `json:"sample" doc:"How a record of a source topic starts: masked if it is text, else a few bytes in hex."`
}

// Retried is the outcome of a retry.
type Retried struct {
	Retried int `json:"retried" doc:"Records put back. One that fails again becomes a new dead letter."`
}

// Deleted is the outcome of a deletion.
type Deleted struct {
	Sessions int       `json:"sessions" doc:"How many sessions were deleted."`
	Traces   int       `json:"traces,omitempty" doc:"Of a person: how many other traces, such as those with no agent, lost the events that named them."`
	Pending  bool      `json:"pending,omitempty" doc:"The pipeline is behind. What it still holds of the deleted data may show until it has caught up, and then goes by itself."`
	Talks    int       `json:"talks" doc:"How many talks with Heart went with them, since they had read from them."`
	Cutoff   time.Time `json:"cutoff" doc:"What is received from then on is new activity."`
}

// ReplayPhase is a part of a replay.
type ReplayPhase string

// The phases, in order.
const (
	ReplayWaiting  ReplayPhase = "waiting"
	ReplayParsing  ReplayPhase = "parsing"
	ReplaySettling ReplayPhase = "settling"
	ReplayDone     ReplayPhase = "done"
)

// Progress is how far the replay of one workspace has come.
type Progress struct {
	Workspace string      `json:"workspace"`
	Phase     ReplayPhase `json:"phase" enum:"waiting,parsing,settling,done"`
	Events    uint64      `json:"events" doc:"Stored spans and log records parsed so far, repeats included."`
	Total     uint64      `json:"total" doc:"How many there were at the start."`
	Moved     uint64      `json:"moved" doc:"Events that left a unit."`
	Damaged   uint64      `json:"damaged" doc:"Stored bundles of events that could not be read. Their facts stay as they were."`
}

// Settings are a workspace's. Those that are read have every field; in a change, a nil field stays as it is.
type Settings struct {
	EventRetentionDays   *int `json:"event_retention_days,omitempty" minimum:"0" maximum:"36500" doc:"Days after which the events of an idle trace or session expire. 0 keeps them."`
	RecordRetentionDays  *int `json:"record_retention_days,omitempty" minimum:"0" maximum:"36500" doc:"Days after which records and their evidence expire. 0 keeps them."`
	CloseCleanAfterHours *int `json:"close_clean_after_hours,omitempty" minimum:"0" maximum:"87600" doc:"Hours of quiet after which a session that the analysis found clean, and nobody has taken up, becomes done. 0 leaves them open."`

	OutcomeScore *string `json:"outcome_score,omitempty" minLength:"1" maxLength:"400" doc:"The score that is a run's real outcome, as the condition under which the run passed: passed=true, accuracy>=0.8 or verdict=correct."`
}

// String is JSON.
func (s Settings) String() string {
	encoded, _ := json.Marshal(s) // plain values always encode
	return string(encoded)
}

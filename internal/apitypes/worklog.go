package apitypes

import "time"

// NewState is where a coding agent stands, should it crash.
type NewState struct {
	AgentID string `json:"agent_id" minLength:"1" maxLength:"200"`
	State   string `json:"state" minLength:"1" maxLength:"64000"`
}

// SavedState is the latest NewState of one person's agent.
type SavedState struct {
	Stamp
	NewState
}

// NewWorkSummary ends a coding agent's session.
type NewWorkSummary struct {
	AgentID string `json:"agent_id" minLength:"1" maxLength:"200"`
	Summary string `json:"summary" minLength:"1" maxLength:"16000" pattern:"\\S" patternDescription:"some text"`
}

// WorkSummary is a saved NewWorkSummary.
type WorkSummary struct {
	Stamp
	NewWorkSummary
}

// Handover is what a person's earlier sessions in the project have left.
type Handover struct {
	Summary *WorkSummary `json:"summary,omitempty" doc:"That of the last session to end."`
	States  []SavedState `json:"states,omitempty" doc:"Those of sessions that have not ended, newest first."`
}

// NewMemory is something worth knowing next time.
type NewMemory struct {
	EpisodeType string   `json:"episode_type,omitempty" maxLength:"64" doc:"Such as decision, failure or pattern. A note unless given."`
	Content     string   `json:"content" minLength:"1" maxLength:"16000" pattern:"\\S" patternDescription:"some text"`
	Tags        []string `json:"tags,omitempty" maxItems:"32"`
}

// Memory is a saved NewMemory.
type Memory struct {
	Stamp
	NewMemory
}

// NewRule is an architectural constraint.
type NewRule struct {
	Content string `json:"content" minLength:"1" maxLength:"4000" pattern:"\\S" patternDescription:"some text"`
	Scope   string `json:"scope,omitempty" maxLength:"500" doc:"The file, folder or glob that it holds for. The whole project unless given."`
}

// Rule is a NewRule in effect.
type Rule struct {
	Stamp
	NewRule
}

// A task's statuses.
const (
	TaskPending    = "pending"
	TaskInProgress = "in_progress"
	TaskBlocked    = "blocked"
	TaskCompleted  = "completed"
	TaskCancelled  = "cancelled"
)

// NewTask is what a task starts with.
type NewTask struct {
	Title       string `json:"title" minLength:"1" maxLength:"500" pattern:"\\S" patternDescription:"some text"`
	Description string `json:"description,omitempty" maxLength:"16000"`
	Priority    string `json:"priority,omitempty" enum:"low,medium,high" doc:"Medium unless given."`
}

// Task is a piece of work on the project.
type Task struct {
	Stamp
	NewTask
	Status  string `json:"status" enum:"pending,in_progress,blocked,completed,cancelled"`
	Outcome string `json:"outcome,omitempty"`
}

// TaskChange leaves alone what it does not give.
type TaskChange struct {
	Title       string `json:"title,omitempty" maxLength:"500"`
	Description string `json:"description,omitempty" maxLength:"16000"`
	Priority    string `json:"priority,omitempty" enum:"low,medium,high"`
	Status      string `json:"status,omitempty" enum:"pending,in_progress,blocked,completed,cancelled"`
	Outcome     string `json:"outcome,omitempty" maxLength:"16000" doc:"What came of the work."`
}

// Stamp is what every item has.
type Stamp struct {
	ID      string    `json:"id"`
	Author  string    `json:"author"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

package worklog

import (
	"context"
	"errors"
)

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

const maxStates = 5

func (l Log) states() shelf[SavedState]     { return personal[SavedState](l, "state") }
func (l Log) summaries() shelf[WorkSummary] { return personal[WorkSummary](l, "summary") }

// SaveState replaces the agent's state.
func (l Log) SaveState(ctx context.Context, state NewState) (SavedState, error) {
	return l.states().create(ctx, state.AgentID, state)
}

// EndSession saves the summary, and only then drops the agent's state.
func (l Log) EndSession(ctx context.Context, summary NewWorkSummary) (WorkSummary, error) {
	saved, err := l.summaries().create(ctx, l.summaries().newID(), summary)
	if err == nil {
		_, err = l.states().remove(ctx, summary.AgentID, "state")
	}
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return saved, err
}

// Handover has the state of one agent, or if none is named, the latest few.
func (l Log) Handover(ctx context.Context, agentID string) (h Handover, err error) {
	summaries, err := l.summaries().list(ctx, 1, "true")
	if err != nil {
		return h, err
	}
	if len(summaries) > 0 {
		h.Summary = &summaries[0]
	}
	h.States, err = l.states().list(ctx, maxStates, "(? = '' OR id = ?)", agentID, agentID)
	return h, err
}

package worklog

import (
	"context"
	"errors"

	"github.com/synapsee/synapsee/internal/apitypes"
)

const maxStates = 5

func (l Log) states() shelf[apitypes.SavedState] { return personal[apitypes.SavedState](l, "state") }
func (l Log) summaries() shelf[apitypes.WorkSummary] {
	return personal[apitypes.WorkSummary](l, "summary")
}

// SaveState replaces the agent's state.
func (l Log) SaveState(ctx context.Context, state apitypes.NewState) (apitypes.SavedState, error) {
	return l.states().create(ctx, state.AgentID, state)
}

// EndSession saves the summary, and only then drops the agent's state.
func (l Log) EndSession(ctx context.Context, summary apitypes.NewWorkSummary) (apitypes.WorkSummary, error) {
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
func (l Log) Handover(ctx context.Context, agentID string) (h apitypes.Handover, err error) {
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

package scores

import (
	"context"

	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// ParseOutcome reads the condition under which a run has passed. A name alone stands for NAME=true.
func ParseOutcome(text string) (Condition, error) {
	c, err := ParseCondition(text)
	if err == nil && c.operator == "" {
		return ParseCondition(c.Name + "=true")
	}
	return c, err
}

// Outcome gives the workspace's condition for a run to have passed.
func (t Table) Outcome(ctx context.Context) (Condition, error) {
	settings, err := retention.SettingsTable{Store: t.Store}.Get(ctx, t.Workspace)
	if err != nil {
		return Condition{}, err
	}
	return ParseOutcome(*settings.OutcomeScore)
}

// status is SQL for the outcome that a score's columns make: completed, failed, or empty if they say nothing.
func (c Condition) status() store.Condition {
	return store.Format("ifNull(['failed', 'completed'][1 + %s], '')", c.verdict(false))
}

// Outcomes is a query for the sessions that have a real outcome, with the columns session, session_key, and
// real_outcome, which is completed or failed. It may have sessions that have not come yet.
func (t Table) Outcomes(ctx context.Context) (store.Condition, error) {
	outcome, err := t.Outcome(ctx)
	if err != nil {
		return store.Condition{}, err
	}
	some, err := t.keysWhere(ctx, named(outcome.Name))
	if err != nil || some == nil {
		return store.Where("SELECT '' AS session, toUInt64(0) AS session_key, '' AS real_outcome WHERE false"), err
	}
	return store.Format("SELECT session, session_key, %s AS real_outcome FROM (%s) WHERE real_outcome != ''",
		outcome.status(), t.latest(named(outcome.Name))), nil
}

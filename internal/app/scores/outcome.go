package scores

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/app/sessions"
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
	if t.OutcomeScore != "" {
		return ParseOutcome(t.OutcomeScore)
	}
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
	return t.outcomesUnder(outcome), err
}

func (t Table) outcomesUnder(outcome Condition) store.Condition {
	return store.Format("SELECT session, session_key, %s AS real_outcome FROM (%s) WHERE real_outcome != ''",
		outcome.status(), t.latest(named(outcome.Name)))
}

// fewOutcomes is as many as are quicker to list in a query than to work out each time that it names them.
const fewOutcomes = 5000

// outcomes is Outcomes without the column session, for a caller that uses it more than once.
func (t Table) outcomes(ctx context.Context) (query store.Condition, some bool, err error) {
	outcome, err := t.Outcome(ctx)
	if err != nil {
		return query, false, err
	}
	query, own := t.outcomesUnder(outcome), t.own(named(outcome.Name))
	counts, err := store.Column[uint64](ctx, t.Store, "SELECT count() FROM scores WHERE "+own.SQL, own.Args...)
	if err != nil || counts[0] == 0 || counts[0] > fewOutcomes {
		return query, err == nil && counts[0] > 0, err
	}
	keys := map[string][]uint64{}
	err = t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var session, status string
		var key uint64
		err := rows.Scan(&session, &key, &status)
		keys[status] = append(keys[status], key)
		return err
	})
	const listed = "SELECT arrayJoin(CAST(? AS Array(UInt64))) AS session_key, ? AS real_outcome"
	query = store.Where(listed+" UNION ALL "+listed, keys["failed"], "failed", keys["completed"], "completed")
	return query, len(keys) > 0, err
}

// SessionOutcomes is a query with the columns session_key and outcome: the real one, or else the latest record's guess.
// It lacks the sessions that have neither.
func (t Table) SessionOutcomes(ctx context.Context) (store.Condition, error) {
	said, err := t.saidOutcomes(ctx)
	return best(said, nil), err
}

// best picks each session's outcome from saidOutcomes, for the sessions with some keys or with nil for all.
func best(said store.Condition, among []uint64) store.Condition {
	return store.Format("SELECT session_key, argMax(said, rank) AS outcome FROM (%s) WHERE %s GROUP BY session_key",
		said, sessions.Among("session_key", among))
}

// saidOutcomes is a query for all that is said of sessions' outcomes, with the columns session_key, said and rank.
func (t Table) saidOutcomes(ctx context.Context) (store.Condition, error) {
	said := store.Where(`SELECT run_key AS session_key, toString(outcome) AS said, run_rank AS rank FROM records
		WHERE workspace = ? AND trace_id = ''`, t.Workspace)
	known, some, err := t.outcomes(ctx)
	if some {
		said = store.Format("%s UNION ALL SELECT session_key, real_outcome, bitNot(toUInt64(0)) FROM (%s)", said, known)
	}
	return said, err
}

// RecordOutcome is SQL for a row of records: its session's real outcome, or else its own guess.
func (t Table) RecordOutcome(ctx context.Context) (store.Condition, error) {
	outcomes, some, err := t.outcomes(ctx)
	if err != nil || !some {
		return store.Where("outcome"), err
	}
	// ClickHouse builds a set once for subqueries that are alike.
	known := store.Format("SELECT session_key, real_outcome FROM (%s)", outcomes)
	return store.Format(`multiIf((xxh3(session), 'failed') IN (%s), 'failed',
		(xxh3(session), 'completed') IN (%s), 'completed', outcome)`, known, known), nil
}

// holds tells whether a row of the table meets a condition. It spares a workspace without scores all further work.
func (t Table) holds(ctx context.Context, condition store.Condition) (bool, error) {
	own := t.own(condition)
	return t.Store.Holds(ctx, "scores", own.SQL, own.Args...)
}

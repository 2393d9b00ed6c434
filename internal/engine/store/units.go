package store

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// UnitSummary is a unit in figures, at one revision.
type UnitSummary struct {
	UnitID
	Revision uint64
	// Written is when the ingestor stored it.
	Written time.Time
	// Received is when its newest event came. A replay changes Written, but not this.
	Received time.Time
	// HasCalls says that the table calls has the unit's rows. It is false for one that the backfill has not reached.
	HasCalls bool
	resolve.Summary
}

func (u *UnitSummary) replaces(other *UnitSummary) bool {
	return u.Revision > other.Revision || u.Revision == other.Revision && u.Written.After(other.Written)
}

// InsertSummaries stores summaries. Of a unit's, the one with the highest revision counts.
func (s *Store) InsertSummaries(ctx context.Context, summaries []UnitSummary) error {
	rows := make([]unitRow, len(summaries))
	for i := range summaries {
		rows[i].from(&summaries[i])
	}
	return units.insert(ctx, s.forUnits, rows)
}

// SessionKey is a session's id as the column session_key has it.
func SessionKey(id string) uint64 { return xxh3.HashString(id) }

// SummariesWhere gives the current summary of each unit in a workspace for which some revision meets an
// SQL condition on the units table. The caller checks what may have changed since, such as the session.
func (s *Store) SummariesWhere(ctx context.Context, workspace, condition string, args ...any) ([]UnitSummary, error) {
	return s.currentSummaries(ctx, "unit_key IN (SELECT unit_key FROM units WHERE workspace = ? AND ("+condition+"))",
		append([]any{workspace, workspace}, args...))
}

// Summaries gives the current summaries of some units, by their keys.
func (s *Store) Summaries(ctx context.Context, workspace string, keys []uint64) ([]UnitSummary, error) {
	return s.currentSummaries(ctx, "unit_key IN ?", []any{workspace, keys})
}

// SummariesFrom is Summaries for units that are known not to have started before a time, which spares reading older
// parts.
func (s *Store) SummariesFrom(
	ctx context.Context, workspace string, keys []uint64, start int64,
) ([]UnitSummary, error) {
	return s.currentSummaries(ctx, "unit_key IN ? AND started >= ?", []any{workspace, keys, start})
}

func (s *Store) currentSummaries(ctx context.Context, condition string, args []any) (found []UnitSummary, err error) {
	at := map[string]int{}
	err = wholeUnits.each(ctx, s, "PREWHERE workspace = ? AND "+condition, args, func(r *unitRow) error {
		summary, err := r.summary()
		if i, seen := at[r.Unit]; !seen {
			at[r.Unit], found = len(found), append(found, summary)
		} else if summary.replaces(&found[i]) {
			found[i] = summary
		}
		return err
	})
	return found, err
}

// SessionUnits gives the units that now belong to any of the sessions.
func (s *Store) SessionUnits(ctx context.Context, workspace string, sessions ...string) ([]UnitSummary, error) {
	if len(sessions) == 0 {
		return nil, nil
	}
	keys, wanted := make([]uint64, len(sessions)), make(map[string]bool, len(sessions))
	for i, session := range sessions {
		keys[i], wanted[session] = SessionKey(session), true
	}
	found, err := s.SummariesWhere(ctx, workspace, "session_key IN ?", keys)
	return slices.DeleteFunc(found, func(u UnitSummary) bool { return !wanted[u.Session] }), err
}

// TraceUnits gives the units that hold events of any of the traces, real or derived.
func (s *Store) TraceUnits(ctx context.Context, workspace string, traces ...event.TraceID) ([]UnitSummary, error) {
	if len(traces) == 0 {
		return nil, nil
	}
	keys := make([]uint64, len(traces))
	for i, id := range traces {
		keys[i] = UnitKey(facts.TraceUnit(id))
	}
	return s.currentSummaries(ctx, `unit_key IN (SELECT toUInt64(arrayJoin(?)) UNION ALL
		SELECT unit_key FROM units WHERE workspace = ? AND hasAny(traces, arrayMap(id -> toFixedString(unhex(id), 16), ?)))`,
		[]any{workspace, keys, workspace, hexOf(traces)})
}

// UnitsWrittenSince visits the units of a workspace whose summary was written at or after a time, the latest first.
func (s *Store) UnitsWrittenSince(
	ctx context.Context, workspace string, since time.Time, visit func(unit string, written time.Time) error,
) error {
	return s.Each(ctx, `SELECT unit, max(written) AS latest FROM units WHERE workspace = ? AND written >= fromUnixTimestamp64Milli(?)
		GROUP BY unit ORDER BY latest DESC`, []any{workspace, max(0, since.UnixMilli())}, func(rows driver.Rows) error {
		var unit string
		var written time.Time
		if err := rows.Scan(&unit, &written); err != nil {
			return err
		}
		return visit(unit, written)
	})
}

package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// UnitMark is a unit's place in the order in which a repair takes them.
type UnitMark struct {
	Unit string
	// End is Unix nanoseconds, by the events' own clocks.
	End      int64
	Events   int64
	Revision uint64
	HasRuns  bool
}

// WorkspacesWrittenSince lists the workspaces that had a summary written at or after a time.
func (s *Store) WorkspacesWrittenSince(ctx context.Context, since time.Time) (workspaces []string, err error) {
	err = s.Each(ctx, `SELECT DISTINCT workspace FROM units WHERE written >= fromUnixTimestamp64Milli(?)`,
		[]any{max(0, since.UnixMilli())}, func(rows driver.Rows) error {
			workspaces = append(workspaces, "")
			return rows.Scan(&workspaces[len(workspaces)-1])
		})
	return workspaces, err
}

// NewestUnits gives a page of the units whose summary was written at or after a time, those that ended last first.
// It starts after the given mark, if any. A unit may come more than once.
func (s *Store) NewestUnits(
	ctx context.Context, workspace string, since time.Time, after *UnitMark, limit int,
) (page []UnitMark, err error) {
	query := `SELECT unit, ended, events, revision, notEmpty(agents) FROM units
		WHERE workspace = ? AND written >= fromUnixTimestamp64Milli(?)`
	args := []any{workspace, max(0, since.UnixMilli())}
	if after != nil {
		query, args = query+` AND (ended, unit_key) < (?, ?)`, append(args, after.End, UnitKey(after.Unit))
	}
	err = s.Each(ctx, query+` ORDER BY ended DESC, unit_key DESC LIMIT ?`, append(args, limit),
		func(rows driver.Rows) error {
			var m UnitMark
			err := rows.Scan(&m.Unit, &m.End, &m.Events, &m.Revision, &m.HasRuns)
			page = append(page, m)
			return err
		})
	return page, err
}

// StoredUnits picks the unit keys that have facts, of their own or in the trace that they share.
// A summary may outlast them.
func (s *Store) StoredUnits(ctx context.Context, workspace string, keys []uint64) (map[uint64]bool, error) {
	const shares = "units WHERE workspace = $1 AND unit_key IN $2 AND startsWith(unit, 'share/')"
	stored := map[uint64]bool{}
	err := s.Each(ctx, `SELECT DISTINCT unit_key FROM steps WHERE workspace = $1 AND unit_key IN $2 UNION ALL
		SELECT unit_key FROM (SELECT unit_key, any(`+SourceKeySQL+`) AS source FROM `+shares+`
			GROUP BY unit_key HAVING argMax(events, revision) > 0)
		WHERE source IN (
			SELECT unit_key FROM steps WHERE workspace = $1 AND unit_key IN (SELECT `+SourceKeySQL+` FROM `+shares+`))`,
		[]any{workspace, keys}, func(rows driver.Rows) error {
			var key uint64
			err := rows.Scan(&key)
			stored[key] = true
			return err
		})
	return stored, err
}

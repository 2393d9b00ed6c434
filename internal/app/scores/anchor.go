package scores

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// anchor turns readable names into ids, and ties each row to the unit that will tell whose it is. A row that names a
// deleted session by its readable name is marked as deleted. present tells whether a row's session or trace has come.
func (t Table) anchor(ctx context.Context, rows []store.Score) (present func(*store.Score) bool, err error) {
	live := map[string]uint64{}
	missing := func() []string {
		ids := map[string]bool{}
		for _, row := range rows {
			if _, isLive := live[row.Session]; row.Session != "" && !isLive {
				ids[row.Session] = true
			}
		}
		return slices.Collect(maps.Keys(ids))
	}
	if err := t.findSessions(ctx, missing(), live); err != nil {
		return nil, err
	}
	entries, err := sessions.NewNames(t.Store).Lookup(ctx, t.Workspace, missing()...)
	if err != nil {
		return nil, err
	}
	var renamed []string
	for i, row := range rows {
		entry, isName := entries[row.Session]
		if isName && entry.ID != row.Session {
			rows[i].Session, rows[i].Deleted = entry.ID, entry.Retired()
			renamed = append(renamed, entry.ID)
		}
		// A placeholder's id is its unit's name, and so is a trace's.
		rows[i].Anchor = cmp.Or(entry.Unit, store.UnitKey(cmp.Or(row.TraceID, rows[i].Session)))
	}
	if err := t.findSessions(ctx, renamed, live); err != nil {
		return nil, err
	}
	var loose []uint64
	for i, row := range rows {
		if unit, isLive := live[row.Session]; isLive {
			rows[i].Anchor = unit
		} else {
			loose = append(loose, row.Anchor)
		}
	}
	held, err := t.findUnits(ctx, loose)
	return func(row *store.Score) bool {
		_, isLive := live[row.Session]
		return isLive || held[row.Anchor]
	}, err
}

// findSessions adds to live those of some sessions that are stored, each with its only unit. One that has several
// gets 0: it outlasts the loss of any of them.
func (t Table) findSessions(ctx context.Context, ids []string, live map[string]uint64) error {
	if len(ids) == 0 {
		return nil
	}
	const query = `WITH CAST(? AS Array(UInt64)) AS wanted
		SELECT session, if(count() = 1, any(unit_key), 0) FROM units FINAL
		PREWHERE unit_key IN (SELECT unit_key FROM units WHERE workspace = ? AND session_key IN (SELECT arrayJoin(wanted)))
		WHERE workspace = ? AND session_key IN (SELECT arrayJoin(wanted)) GROUP BY session HAVING max(active)
		UNION ALL SELECT session, 0 FROM talks WHERE workspace = ? AND xxh3(session) IN (SELECT arrayJoin(wanted))`
	args := []any{page.Map(ids, store.SessionKey), t.Workspace, t.Workspace, t.Workspace}
	return t.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		var id string
		var unit uint64
		err := rows.Scan(&id, &unit)
		live[id] = unit
		return err
	})
}

// findUnits tells which keys are those of a session's unit, or of a trace that one holds.
func (t Table) findUnits(ctx context.Context, keys []uint64) (map[uint64]bool, error) {
	held := map[uint64]bool{}
	if len(keys) == 0 {
		return held, nil
	}
	found, err := store.Column[uint64](ctx, t.Store, `SELECT DISTINCT place FROM units
		ARRAY JOIN arrayPushBack(`+store.TraceKeysSQL+`, unit_key) AS place
		WHERE workspace = ? AND place IN ? AND `+store.InSessionSQL, t.Workspace, keys)
	for _, key := range found {
		held[key] = true
	}
	return held, err
}

package scores

import (
	"context"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
)

// ofSessions is Table.where for the scores of some sessions. It is on the way of every read of a session, so it first
// looks at narrow columns for rows that may be theirs, and some is false if there are none.
func (t Table) ofSessions(
	ctx context.Context, found []*sessions.Whole, conditions ...store.Condition,
) (query store.Condition, some bool, err error) {
	if len(found) == 0 {
		return query, false, nil
	}
	owners := map[uint64]string{}
	var traces []uint64
	for _, w := range found {
		for _, unit := range w.Units {
			owners[store.UnitKey(unit.Unit)] = w.Session
			for _, trace := range unit.Traces {
				if name := facts.TraceUnit(trace); name != unit.Unit {
					traces = append(traces, store.UnitKey(name))
				}
			}
		}
	}
	ids := page.Map(found, func(w *sessions.Whole) uint64 { return store.SessionKey(w.Session) })
	near := store.Where("session_key IN ? OR anchor IN ?", ids, slices.AppendSeq(traces, maps.Keys(owners)))

	// A row is plain if its anchor is one of these units, or leads nowhere. Then no join need tell whose it is.
	plain, anchors, holders := true, []uint64{0}, []string{""}
	var keys []uint64
	look := store.Format("SELECT DISTINCT key, anchor, session_key FROM scores WHERE %s %s", t.own(near),
		store.Where("LIMIT ?", store.KeysPerQuery))
	err = t.Store.Each(ctx, look.SQL, look.Args, func(rows driver.Rows) error {
		var key, anchor, named uint64
		err := rows.Scan(&key, &anchor, &named)
		keys = append(keys, key)
		if owner, isOwn := owners[anchor]; isOwn {
			anchors, holders = append(anchors, anchor), append(holders, owner)
		} else if anchor != 0 && anchor != named {
			plain = false
		}
		return err
	})
	if len(keys) < store.KeysPerQuery {
		near = store.Where("key IN ?", keys)
	}
	selected := store.All(append(conditions, near)...)
	query = t.where(selected)
	if plain && len(keys) < store.KeysPerQuery {
		holder := store.Where("transform(anchor, CAST(? AS Array(UInt64)), ?, '')", anchors, holders)
		query = store.Format(`SELECT * REPLACE (ifNull(nullIf(%s, ''), session) AS session)
			FROM (SELECT * FROM scores FINAL WHERE %s AND NOT deleted)`, holder, t.own(selected))
	}
	return store.Format("SELECT * FROM (%s) WHERE %s", query, store.Where("xxh3(session) IN ?", ids)), len(keys) > 0, err
}

// Package totals adds up quiet sessions by the hour and by the day, so that a report need not read each of them.
//
// Sessions are added up in batches, which never change. A batch is stale once one of its sessions has changed, and a
// Plan then leaves it out. All that no sound batch holds is read from units and calls, so an answer is the same however
// far the Keeper has come. Ingest does nothing for any of this.
package totals

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

const (
	hour, day = 3600, 24 * 3600

	// A batch's id is the generation that it was made for, a random number of its round, and its place in that.
	generationShift, roundShift = 39, 19
)

// tables hold the batches. The list of their units comes last, since it leads to the others.
var tables = []string{"usage_totals", "network_totals", "composition_totals", "total_units"}

// batch is some whole sessions that ended in one period.
type batch struct {
	ID uint64 `json:"id"`
	// First and Last are the hours that its sessions span, in Unix seconds.
	First    int64  `json:"first"`
	Last     int64  `json:"last"`
	Sessions uint64 `json:"sessions"`
	// Rows counts those of all tables, by which a loss is noticed.
	Rows uint64 `json:"rows"`
}

// state is a row of total_states. A unit with steps is in one of its Batches, is Waiting, or was written Since.
type state struct {
	Generation uint64 `json:"generation"`
	// Token is random, and tells who wrote the state.
	Token   string    `json:"token"`
	Since   time.Time `json:"since"`
	Batches []batch   `json:"batches"`
	// Waiting is a batch with no totals: the earlier units of the sessions that were not yet quiet.
	Waiting uint64 `json:"waiting"`
	// Removals is that of the view that the state was made from, or 0.
	Removals uint64 `json:"removals"`
	// Audited is when the batches were last compared with all units.
	Audited time.Time `json:"audited"`
}

// view is a workspace's state at one moment.
type view struct {
	state
	workspace string
	// removals changes whenever units may have gone without a newer row: by a deletion, or with a damaged part.
	removals uint64
	// sweeping says that a deletion or a round of retention is changing the tables.
	sweeping bool
}

func look(ctx context.Context, s *store.Store, workspace string) (v view, err error) {
	const query = `SELECT assumeNotNull((SELECT argMax(body, generation) FROM total_states WHERE workspace = $1)),
		bitOr(sumIf(cityHash64(id, stage), NOT expiry) + assumeNotNull((SELECT 2 * uniqExact(of_table, part) FROM damaged_parts)), 1),
		countIf(stage = $2) > 0
		FROM deletions FINAL WHERE workspace = $1`
	v.workspace = workspace
	err = s.Each(ctx, query, []any{workspace, uint8(tombstone.Asked)}, func(rows driver.Rows) error {
		var body string
		if err := rows.Scan(&body, &v.removals, &v.sweeping); err != nil {
			return err
		}
		return json.Unmarshal([]byte(cmp.Or(body, "{}")), &v.state)
	})
	return v, err
}

// holds tells whether the state still accounts for every unit.
func (v view) holds() bool { return v.Removals == v.removals }

func (v view) own() store.Condition { return store.Where("workspace = ?", v.workspace) }

// written is a condition on the rows of units that are newer than the state.
func (v view) written() store.Condition {
	return store.Where("workspace = ? AND written >= fromUnixTimestamp64Milli(?)", v.workspace, v.Since.UnixMilli())
}

// among is a condition on the column batch.
func among(ids []uint64) store.Condition {
	if len(ids) == 0 {
		return store.Where("false")
	}
	return store.Where("batch IN ?", ids)
}

func idsOf(batches []batch) []uint64 { return page.Map(batches, func(b batch) uint64 { return b.ID }) }

// hasSteps is a condition on a row of units. The others add to no total.
const hasSteps = "(notEmpty(agents) OR notEmpty(models) OR notEmpty(tools))"

// version is SQL on a row of units, for the column of total_units.
const version = "cityHash64(unit_key, revision, toUnixTimestamp64Milli(written))"

// stale lists in order the batches of which a unit has changed, or a session has gained one.
func (v view) stale(ctx context.Context, s *store.Store) ([]uint64, error) {
	query := store.Format(`SELECT DISTINCT batch FROM total_units WHERE %s AND %s
		AND (unit_key IN (SELECT unit_key FROM units WHERE %s)
			OR session_key IN (SELECT session_key FROM units WHERE %s AND `+hasSteps+`))
		ORDER BY batch`, v.own(), among(idsOf(v.Batches)), v.written(), v.written())
	return store.Column[uint64](ctx, s, query.SQL, query.Args...)
}

// unsettled is a query for the key of each unit that is newer than the state, that waits, or that meets a condition on
// total_units.
func (v view) unsettled(also store.Condition) store.Condition {
	return store.Format(`SELECT unit_key FROM units WHERE %s
		UNION ALL SELECT unit_key FROM total_units WHERE %s AND (%s OR %s)`,
		v.written(), v.own(), among([]uint64{v.Waiting}), also)
}

// replace stores the next state, unless another process has done so first.
func (v view) replace(ctx context.Context, s *store.Store, next state) (won bool, err error) {
	next.Generation = v.Generation + 1
	next.Token = rand.Text()
	body, err := json.Marshal(next)
	if err != nil {
		return false, err
	}
	now, err := store.Swap[view]{
		// A workspace that was deleted starts again at the first generation, with other removals.
		Token: fmt.Sprintf("%s %s", v.workspace, cmp.Or(v.Token, fmt.Sprint(v.removals))),
		Insert: func(ctx context.Context) error {
			row := []any{v.workspace, next.Generation, string(body)}
			return s.InsertRows(ctx, "total_states (workspace, generation, body)", row)
		},
		Read: func(ctx context.Context) (view, bool, error) {
			now, err := look(ctx, s, v.workspace)
			return now, now.Token != v.Token, err
		},
	}.Do(ctx)
	return now.Token == next.Token, err
}

package retention

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

// Forget removes the rounds of retention that ended tombstone.ExpiryKept before a time, with their tombstones.
// Those of deletions that somebody asked for stay.
func (d Deleter) Forget(ctx context.Context, now time.Time) error {
	rounds := map[string][]uint64{}
	// By whole days, since each DELETE is work for every part of the table.
	before := now.Add(-tombstone.ExpiryKept).Truncate(24 * time.Hour)
	const ended = "SELECT workspace, id FROM deletions FINAL WHERE expiry AND stage = ? AND changed < toDateTime(?)"
	err := d.Store.Each(ctx, ended, []any{uint8(tombstone.Purged), before.Unix()}, func(rows driver.Rows) error {
		var workspace string
		var id uint64
		err := rows.Scan(&workspace, &id)
		rounds[workspace] = append(rounds[workspace], id)
		return err
	})
	if err != nil {
		return err
	}
	for workspace, ids := range rounds {
		for some := range slices.Chunk(ids, store.KeysPerQuery) {
			if err := d.forget(ctx, workspace, some); err != nil {
				return err
			}
		}
	}
	return nil
}

// forget removes the rounds last, so that it can be taken up again anywhere.
func (d Deleter) forget(ctx context.Context, workspace string, rounds []uint64) error {
	rounds, err := d.withoutOngoing(ctx, workspace, rounds)
	if err != nil || len(rounds) == 0 {
		return err
	}
	if err := d.removeBlanks(ctx, workspace, rounds); err != nil {
		return err
	}
	if err := d.Store.Delete(ctx, "tombstones", "workspace = ? AND deletion IN ?", workspace, rounds); err != nil {
		return err
	}
	return d.Store.Delete(ctx, "deletions", "workspace = ? AND id IN ?", workspace, rounds)
}

// withoutOngoing leaves out the rounds that took sessions from a trace which still has others. Its revisions rest on
// their tombstones.
func (d Deleter) withoutOngoing(ctx context.Context, workspace string, rounds []uint64) ([]uint64, error) {
	parts, err := store.Column[uint64](ctx, d.Store,
		"SELECT DISTINCT key FROM tombstones WHERE workspace = ? AND deletion IN ? AND kind = 'part'", workspace, rounds)
	if err != nil {
		return nil, err
	}
	for traces := range slices.Chunk(page.Map(parts, tombstone.PartKey), store.KeysPerQuery) {
		ongoing, err := store.Column[uint64](ctx, d.Store,
			"SELECT DISTINCT unit_key FROM steps WHERE workspace = ? AND unit_key IN ?", workspace, traces)
		if err != nil {
			return nil, err
		}
		if len(ongoing) == 0 {
			continue
		}
		needed, err := store.Column[uint64](ctx, d.Store,
			"SELECT DISTINCT deletion FROM tombstones WHERE workspace = ? AND key IN ?", workspace,
			page.Map(ongoing, tombstone.PartKey))
		if err != nil {
			return nil, err
		}
		rounds = slices.DeleteFunc(rounds, func(id uint64) bool { return slices.Contains(needed, id) })
	}
	return rounds, nil
}

// removeBlanks removes the empty summaries that keepTotals left for sessions which have not gone on. Without the
// tombstone such a session starts again at the lowest revision, which its blank would hide.
func (d Deleter) removeBlanks(ctx context.Context, workspace string, rounds []uint64) error {
	const sessions = "FROM tombstones WHERE workspace = $1 AND deletion IN $2 AND kind = 'session'"
	blanks := map[uint64][]uint64{}
	err := d.Store.Each(ctx, `SELECT revision, unit_key FROM units FINAL
		WHERE workspace = $1 AND unit_key IN (SELECT key `+sessions+`) AND events = 0
		AND (unit_key, revision) IN (SELECT key, bitShiftLeft(cutoff, 32) `+sessions+`)`,
		[]any{workspace, rounds}, func(rows driver.Rows) error {
			var revision, key uint64
			err := rows.Scan(&revision, &key)
			blanks[revision] = append(blanks[revision], key)
			return err
		})
	if err != nil {
		return err
	}
	for revision, keys := range blanks {
		for some := range slices.Chunk(keys, store.KeysPerQuery) {
			err := d.Store.Delete(ctx, "units", "workspace = ? AND unit_key IN ? AND revision <= ?", workspace, some, revision)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

package graph

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Stored picks, from the keys of some of a workspace's units, those that are still on record.
// A key is the XXH3 hash of the unit's name.
type Stored func(ctx context.Context, workspace string, keys []uint64) (map[uint64]bool, error)

// Prune removes the units that are no longer on record, once after each start of the server.
// A snapshot from before a deletion brings them back, and the watermark cannot show that.
// Units without runs go too: an earlier release kept a node for every trace.
func (db *DB) Prune(ctx context.Context, stored Stored) error {
	run, err := info(ctx, db.falkor.Conn, "server", "run_id")
	if err != nil {
		return err
	}
	pruned, err := db.do(ctx, "GET", db.prefix+":pruned").Text()
	if pruned == run || (err != nil && !errors.Is(err, redis.Nil)) {
		return err
	}
	workspaces, err := db.hash(ctx, db.writesKey())
	if err != nil {
		return err
	}
	for workspace := range workspaces {
		if err := db.PruneWorkspace(ctx, workspace, stored); err != nil {
			return err
		}
	}
	return db.do(ctx, "SET", db.prefix+":pruned", run).Err()
}

// PruneWorkspace does so now, for one workspace.
func (db *DB) PruneWorkspace(ctx context.Context, workspace string, stored Stored) error {
	units, err := db.read(ctx, workspace, `MATCH (u:_Unit) RETURN u._key, u._age, u._size`, nil)
	if err != nil {
		return err
	}
	for page := range slices.Chunk(units, 10*removalsPerQuery) {
		keys := make([]uint64, len(page))
		for i, u := range page {
			keys[i] = uint64(u.key(0))
		}
		kept, err := stored(ctx, workspace, keys)
		if err != nil {
			return err
		}
		var removals []change
		for i, u := range page {
			if !kept[keys[i]] || u.int(2) == unitBytes {
				removals = append(removals, change{key: u.key(0), ifAge: new(u.int(1))})
			}
		}
		if err := db.remove(ctx, workspace, removals); err != nil {
			return err
		}
	}
	return nil
}

package graph

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Unit is a unit to write.
type Unit struct {
	Resolved *resolve.Resolved
	// Ledger is the one that was passed with this unit before, or a new one, or nil.
	Ledger *Ledger
}

// stepsPerQuery bounds how long a write keeps readers waiting. A larger unit still goes in one query.
const stepsPerQuery = 10_000

// Write brings units into the graph, each atomically, except those of which it has a later revision.
// No unit may be given twice.
func (db *DB) Write(ctx context.Context, workspace string, units []Unit) error {
	return db.write(ctx, workspace, units, false)
}

// Restore writes those of the units that the graph lacks or has an earlier revision of, unless they are
// from before the horizon.
func (db *DB) Restore(ctx context.Context, workspace string, resolved []*resolve.Resolved) error {
	units := make([]Unit, len(resolved))
	for i, r := range resolved {
		units[i].Resolved = r
	}
	return db.write(ctx, workspace, units, true)
}

func (db *DB) write(ctx context.Context, workspace string, units []Unit, restoring bool) error {
	for len(units) > 0 {
		var changes []change
		for steps := 0; len(units) > 0 && steps < stepsPerQuery; units = units[1:] {
			u := units[0]
			if u.Ledger == nil {
				u.Ledger = new(Ledger)
			}
			changes = append(changes, change{key: nameKey(u.Resolved.Unit), Unit: u, restoring: restoring})
			steps += 1 + u.Ledger.unwritten(u.Resolved)
		}
		if err := db.transact(ctx, workspace, changes); err != nil {
			return err
		}
	}
	return nil
}

// DeleteUnits removes units, and whatever only they supported. A later Write brings a unit back.
func (db *DB) DeleteUnits(ctx context.Context, workspace string, units []string) error {
	removals := make([]change, len(units))
	for i, unit := range units {
		removals[i].key = nameKey(unit)
	}
	return db.remove(ctx, workspace, removals)
}

// DeleteBelow is DeleteUnits for units' keys, which spares those that have gone past a revision.
func (db *DB) DeleteBelow(ctx context.Context, workspace string, keys []uint64, revision uint64) error {
	removals := make([]change, len(keys))
	for i, k := range keys {
		removals[i] = change{key: key(k), below: revision}
	}
	return db.remove(ctx, workspace, removals)
}

const removalsPerQuery = 1000

func (db *DB) remove(ctx context.Context, workspace string, removals []change) error {
	for changes := range slices.Chunk(removals, removalsPerQuery) {
		if err := db.transact(ctx, workspace, changes); err != nil {
			return err
		}
	}
	return nil
}

// DeleteWorkspace removes a workspace's graph, if it has one.
func (db *DB) DeleteWorkspace(ctx context.Context, workspace string) error {
	return db.do(ctx, "EVAL", `
		for i = 2, 4 do redis.call('HDEL', KEYS[i], ARGV[1]) end
		return redis.call('DEL', KEYS[1])`,
		4, db.graphKey(workspace), db.writesKey(), db.horizonsKey(), db.restoredKey(), workspace).Err()
}

// change is what is to become of a unit. Without Resolved it is removed.
type change struct {
	key key
	Unit
	restoring bool
	// ifAge, if set, calls a removal off should the unit have had news since it was of this age.
	ifAge *int64
	// below, if set, calls a removal off should the unit have this revision or a later one.
	below uint64
	// forBound makes a removal move the horizon.
	forBound bool
}

// takesRoom tells whether the change gives a node to a unit that has none. One without runs, such as a plain HTTP
// trace, needs none, unless its runs have gone to another unit: the node then keeps a late writer from putting
// them back.
func (c change) takesRoom() bool {
	r := c.Resolved
	return r != nil && (hasRuns(r) || (!c.restoring && r.Summary.Events == 0) || len(r.Shares) > 0)
}

// transact applies the changes in one query, starting over for as long as other writers come between.
func (db *DB) transact(ctx context.Context, workspace string, changes []change) error {
	release, err := db.writing.take(ctx, workspace)
	if err != nil {
		return err
	}
	defer release()

	for lost := (head{}); ; {
		h, err := db.checkedHead(ctx, workspace)
		if err != nil {
			return err
		}
		if h.version == 0 && !slices.ContainsFunc(changes, change.takesRoom) {
			return nil
		}
		if h, err = db.migrate(ctx, workspace, h); err != nil {
			return err
		}
		if h == lost {
			// Nobody came between, so nodes are missing that the graph's own books list.
			return db.discard(ctx, workspace)
		}
		t := newTransaction(db, workspace, h)
		if err = t.plan(ctx, changes); err == nil {
			err = t.commit(ctx)
		}
		if !errors.Is(err, errConflict) {
			return err
		}
		lost = h
		time.Sleep(rand.N(2 * time.Millisecond))
	}
}

// discard deletes a graph that was changed by other means than this package, and has it rebuilt.
func (db *DB) discard(ctx context.Context, workspace string) error {
	if err := db.RequestRepair(ctx, time.Time{}); err != nil {
		return err
	}
	if err := db.do(ctx, "GRAPH.DELETE", db.graphKey(workspace)).Err(); err != nil {
		return err
	}
	return errors.New("the graph of workspace " + workspace + " lacks nodes that were written to it, and will be rebuilt")
}

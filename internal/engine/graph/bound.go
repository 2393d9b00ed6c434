package graph

import (
	"context"
	"time"
)

// Trim keeps the estimated memory of all graphs together within limit bytes, and returns what it is now.
// Past the limit it drops the oldest units of the largest graph, so a busy workspace does not empty a quiet one.
// It goes a tenth below the limit, since deleting is cheaper in bulk.
func (db *DB) Trim(ctx context.Context, limit int64) (size int64, err error) {
	for target := limit; ; target = limit - limit/10 {
		heads, _, err := db.heads(ctx)
		if err != nil {
			return 0, err
		}
		var largest string
		size = 0
		for workspace, h := range heads {
			size += h.size
			if h.size > heads[largest].size {
				largest = workspace
			}
		}
		if size <= target {
			return size, nil
		}
		excess := min(size-(limit-limit/10), heads[largest].size/4+1, stepsPerQuery*stepBytes)
		if dropped, err := db.dropOldest(ctx, largest, excess); err != nil || !dropped {
			return size, err
		}
	}
}

func (db *DB) dropOldest(ctx context.Context, workspace string, bytes int64) (dropped bool, err error) {
	rows, err := db.read(ctx, workspace, `MATCH (u:_Unit) RETURN u._key, u._age, u._size ORDER BY u._age LIMIT 1000`, nil)
	if err != nil || len(rows) == 0 {
		return false, err
	}
	var changes []change
	for ; len(rows) > 0 && bytes > 0; rows = rows[1:] {
		changes = append(changes, change{key: rows[0].key(0), ifAge: new(rows[0].int(1)), forBound: true})
		bytes -= rows[0].int(2)
	}
	return true, db.remove(ctx, workspace, changes)
}

// Horizon is the time up to which Trim has dropped units from a workspace's graph, or zero if it has dropped none.
// Every unit that ended later is there.
func (db *DB) Horizon(ctx context.Context, workspace string) (time.Time, error) {
	h, err := db.head(ctx, workspace)
	if err != nil || h.horizon == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(h.horizon).UTC(), nil
}

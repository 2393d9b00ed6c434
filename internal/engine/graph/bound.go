package graph

import (
	"context"
	"time"
)

// The resident memory that FalkorDB takes for a graph however little it holds: its indexes, matrices and plans.
// It touches only half of what it allocates, unless it reuses the memory of a graph that was dropped.
// The BenchmarkSmallGraphs pair reports the real figures.
const (
	graphBytes  = 850 << 10
	reusedBytes = 600 << 10 // on top
)

// Trim keeps the estimated memory of all graphs together within limit bytes, and returns what it is now.
// Past the limit it drops the oldest units of the largest graph, so a busy workspace does not empty a quiet one.
// While the graphs themselves take more than what they hold, it drops whole small ones instead, the longest unwritten
// first. It goes a tenth below the limit, since deleting is cheaper in bulk.
func (db *DB) Trim(ctx context.Context, limit int64) (size int64, err error) {
	release, err := db.trimming.take(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	for target := limit; ; target = limit - limit/10 {
		heads, _, err := db.allHeads(ctx, 0)
		if err != nil {
			return 0, err
		}
		// One graph counts as part of the server, so that any limit leaves room for it.
		var contents, overhead, oneGraph int64
		var largest, stalest string
		for workspace, h := range heads {
			contents += h.size
			overhead += h.overhead()
			oneGraph = max(oneGraph, h.overhead())
			if h.size > heads[largest].size {
				largest = workspace
			}
			if h.size < h.overhead() && (stalest == "" || h.written < heads[stalest].written) {
				stalest = workspace
			}
		}
		overhead -= oneGraph
		size = contents + overhead
		if size <= target {
			return size, nil
		}
		dropped := true
		if overhead > contents {
			err = db.dropGraph(ctx, stalest)
		} else {
			excess := min(size-(limit-limit/10), heads[largest].size/4+1, stepsPerQuery*stepBytes)
			dropped, err = db.dropOldest(ctx, largest, excess)
		}
		if err != nil || !dropped {
			return size, err
		}
	}
}

func (h head) overhead() int64 {
	if h.reused {
		return graphBytes + reusedBytes
	}
	return graphBytes
}

// horizonsKey names a hash with the horizon of each workspace whose graph was dropped whole.
func (db *DB) horizonsKey() string { return db.prefix + ":horizons" }

// dropGraph puts the horizon at the present, which also covers what another process is writing at this moment.
func (db *DB) dropGraph(ctx context.Context, workspace string) error {
	release, err := db.writing.take(ctx, workspace)
	if err != nil {
		return err
	}
	defer release()
	return db.do(ctx, "EVAL", `
		if redis.call('HDEL', KEYS[2], ARGV[1]) == 1 then redis.call('HSET', KEYS[3], ARGV[1], ARGV[2]) end
		return redis.call('DEL', KEYS[1])`,
		3, db.graphKey(workspace), db.writesKey(), db.horizonsKey(), workspace, time.Now().UnixMilli()).Err()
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
	return h.horizonTime(), err
}

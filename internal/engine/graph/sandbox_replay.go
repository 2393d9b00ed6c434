package graph

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// A client that polls would have a busy graph copied whole for each query. So for a few seconds after a query,
// writers leave each patch under the stamp that it started from, and the next query applies those to its copy.
// A patch finds nodes by id, so it comes with a digest of the ids that it gave out, which the copy must match.

const (
	// replayWindow is how long patches are left after a query, and how long each is kept.
	replayWindow = 5 * time.Second
	// patchPatience covers the moment between a write and the leaving of its patch.
	patchPatience = 200 * time.Millisecond
)

func (db *DB) watchKey(workspace string) string { return db.prefix + ":watched:" + workspace }

func (db *DB) patchKey(workspace string, from int64) string {
	return fmt.Sprint(db.prefix, ":patch:", workspace, ":", from)
}

func digestIDs(ids row) string {
	return key(xxh3.Hash(must(appendValue(nil, []any(ids), 0)))).String()
}

// noteWrite counts a write for the watermark, and leaves its patch if the graph is being queried.
func (db *DB) noteWrite(ctx context.Context, workspace string, from, to head, parameters []byte, ids row) error {
	watched, err := db.do(ctx, "EVAL", `
		redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
		return redis.call('EXISTS', KEYS[2])`,
		2, db.writesKey(), db.watchKey(workspace), workspace, to.writes).Bool()
	if err != nil || !watched {
		return err
	}
	entry := append([]byte(digestIDs(ids)+" "), parameters...)
	return db.do(ctx, "SET", db.patchKey(workspace, from.stamp), entry, "PX", replayWindow.Milliseconds()).Err()
}

// watch has patches left from now on, and reports whether they already were.
func (db *DB) watch(ctx context.Context, workspace string) (watched bool, err error) {
	err = db.do(ctx, "SET", db.watchKey(workspace), 1, "PX", replayWindow.Milliseconds(), "GET").Err()
	if errors.Is(err, redis.Nil) {
		return false, nil
	}
	return err == nil, err
}

// replay brings a sandbox's copy to a head by patches, and reports whether that worked.
func (db *DB) replay(ctx context.Context, box *sandbox, workspace string, to head, watched bool) (bool, error) {
	graph := db.graphKey(workspace)
	for {
		held, err := box.scalars(ctx, "GRAPH.RO_QUERY", graph, `MATCH (h:_Graph) RETURN h._stamp, h._writes`)
		switch {
		case err != nil && !isNoGraph(err):
			return false, err
		case held == nil || to.stamp == 0:
			return false, nil
		case held.int(0) == to.stamp:
			return true, nil
		case !watched || held.int(1) >= to.writes:
			return false, nil
		}
		entry, err := db.awaitPatch(ctx, workspace, held.int(0), held.int(1)+1 == to.writes)
		if err != nil || entry == "" {
			return false, err
		}
		digest, parameters, _ := strings.Cut(entry, " ")
		created, err := box.scalars(ctx, "GRAPH.QUERY", graph, parameters+patchQuery)
		if err != nil {
			box.unsettled = true
			return false, err
		}
		if created == nil || digestIDs(created.list(0)) != digest {
			return false, do(ctx, box.conn, "DEL", graph).Err()
		}
	}
}

// awaitPatch gives nothing for a patch that was not left, or has expired. Only the latest can still be on its way.
func (db *DB) awaitPatch(ctx context.Context, workspace string, from int64, latest bool) (string, error) {
	for begun := time.Now(); ; {
		entry, err := db.do(ctx, "GET", db.patchKey(workspace, from)).Text()
		if !errors.Is(err, redis.Nil) {
			return entry, err
		}
		if !latest || time.Since(begun) > patchPatience {
			return "", nil
		}
		if err := ops.Sleep(ctx, 5*time.Millisecond); err != nil {
			return "", err
		}
	}
}

// scalars runs one of this package's queries, and gives its first row, if any.
func (s *sandbox) scalars(ctx context.Context, command, graph, query string) (row, error) {
	reply, err := do(ctx, s.conn, command, graph, query, "--compact", "TIMEOUT", 0).Slice()
	if err != nil {
		return nil, err
	}
	result, err := decodeResult(ctx, s.conn, graph, reply)
	if err != nil || len(result.Rows) == 0 {
		return nil, err
	}
	return result.Rows[0], nil
}

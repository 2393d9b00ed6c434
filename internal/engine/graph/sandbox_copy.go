package graph

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc64"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// copyInto gives a sandbox the workspace's graph as it is now, unless it has that already, and returns its head.
func (db *DB) copyInto(ctx context.Context, box *sandbox, workspace string) (head, error) {
	reading, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if err := db.checkApart(reading, box); err != nil {
		return head{}, err
	}
	watched, err := db.watch(reading, workspace)
	if err != nil {
		return head{}, err
	}
	h, err := db.head(reading, workspace)
	if err != nil {
		return head{}, err
	}
	graph := db.graphKey(workspace)
	if err := do(ctx, box.conn, "PEXPIRE", graph, sandboxIdle.Milliseconds()).Err(); err != nil {
		return head{}, err
	}
	if current, err := db.replay(ctx, box, workspace, h, watched); err != nil || current {
		return h, err
	}
	dump, err := db.dump(ctx, graph)
	if err != nil {
		return head{}, err
	}
	if err := box.load(ctx, graph, dump); err != nil {
		box.unsettled = true
		return head{}, fmt.Errorf("copy the graph into the sandbox: %w", err)
	}
	_, err = db.watch(ctx, workspace) // copying may have taken long
	return h, err
}

// checkApart catches a sandbox that is the graphs' own server, while that is still empty.
func (db *DB) checkApart(ctx context.Context, box *sandbox) error {
	if box.launch != nil {
		return nil
	}
	ours, err := info(ctx, db.falkor.Conn, "server", "run_id")
	if err != nil {
		return err
	}
	theirs, err := info(ctx, box.conn, "server", "run_id")
	if err != nil || ours != theirs {
		return err
	}
	slog.ErrorContext(ctx, "--falkordb-sandbox-url must be another server than --falkordb-url")
	return errors.Join(ErrNoSandbox, db.do(ctx, "DEL", markKey).Err())
}

// dump gives nil for a graph that does not exist. The server does nothing else while it makes a dump, so each is
// followed by a pause of twice its length: however many queries come, they take at most a third of its time.
func (db *DB) dump(ctx context.Context, graph string) ([]byte, error) {
	release, err := db.dumping.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := ops.Sleep(ctx, time.Until(db.nextDump)); err != nil {
		return nil, err
	}
	begun := time.Now()
	// A caller who hangs up does not stop the server, and must not shorten the pause.
	dumping, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestClaim)
	defer cancel()
	dump := db.falkor.Conn.Dump(dumping, graph)
	db.nextDump = time.Now().Add(min(2*time.Since(begun), longestClaim/2))
	payload, err := dump.Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("FalkorDB: dump the graph: %w", err)
	}
	return forAnyRedis(payload), nil
}

// oldestDumpFormat is that of Redis 7.2, the oldest that FalkorDB runs on.
const oldestDumpFormat = 11

var redisCRC = crc64.MakeTable(0x95ac9329ac4bc9b5)

// forAnyRedis rewrites the format number at the end of a dump, and the checksum after it. Redis refuses the dumps
// of a later Redis, though a module's value is written the same way in all of them. FalkorDB has its own version in it.
func forAnyRedis(dump []byte) []byte {
	format, sum := len(dump)-10, len(dump)-8
	binary.LittleEndian.PutUint16(dump[format:], oldestDumpFormat)
	binary.LittleEndian.PutUint64(dump[sum:], ^crc64.Update(^uint64(0), redisCRC, dump[:sum]))
	return dump
}

// load replaces the sandbox's copy. Without a dump the graph is empty: a count is then 0, and a mistake still shows.
func (s *sandbox) load(ctx context.Context, graph string, dump []byte) error {
	last, err := do(ctx, s.conn, "GET", markKey).Text()
	if err != nil {
		return err
	}
	// FalkorDB crashes on a RESTORE under another name, or over a graph of that name.
	fill := []any{"RESTORE", graph, 0, dump}
	if dump == nil {
		fill = []any{"GRAPH.QUERY", graph, "RETURN 0"}
	}
	const largestDump = "8gb"
	for _, command := range [][]any{
		{"CONFIG", "SET", "proto-max-bulk-len", largestDump, "client-query-buffer-limit", largestDump, "save", ""},
		// This stops a query at the row that shows that there are more.
		{"GRAPH.CONFIG", "SET", "RESULTSET_SIZE", MaxQueryRows + 1},
		{"DEL", last, graph},
		{"SET", markKey, graph},
		fill,
		{"PEXPIRE", graph, sandboxIdle.Milliseconds()},
	} {
		if err := do(ctx, s.conn, command...).Err(); err != nil {
			return err
		}
	}
	return nil
}

package graph

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// The watermark is three hashes beside the graphs, saved in the same snapshots:
//
//	offsets  how far each Kafka partition has been written, and when. A server that comes back empty or old
//	         is behind the committed offsets.
//	writes   how many writes each graph has had. A graph that alone is deleted or put back is behind this.
//	repair   from when on units have to be written again, while that is pending.
//
// Whoever finds the watermark behind asks for a repair before moving it on, so a loss is never covered up.

func (db *DB) offsetsKey() string { return db.prefix + ":offsets" }
func (db *DB) writesKey() string  { return db.prefix + ":writes" }
func (db *DB) repairKey() string  { return db.prefix + ":repair" }

// requestRepairLua starts a repair, or widens the pending one and makes it start over.
const requestRepairLua = `
local function request(since)
	local pending = redis.call('HGET', KEYS[1], 'since')
	if pending and tonumber(pending) < tonumber(since) then since = pending end
	redis.call('HSET', KEYS[1], 'since', since, 'token', ARGV[1])
end
`

// RequestRepair has the ingestors write again what was stored since the given time; the zero time means everything.
func (db *DB) RequestRepair(ctx context.Context, since time.Time) error {
	return db.do(ctx, "EVAL", requestRepairLua+`request(ARGV[2]) return 0`, 1, db.repairKey(), rand.Text(),
		max(0, since.UnixMilli())).Err()
}

// Adopt asks for a whole repair the first time that an ingestor sees this server, if there is anything to repair from.
// The offsets cannot tell of that loss when Kafka is new as well, as after a restore.
func (db *DB) Adopt(ctx context.Context, hasUnits func() (bool, error)) error {
	adopted := db.prefix + ":adopted"
	if known, err := db.do(ctx, "EXISTS", adopted).Bool(); err != nil || known {
		return err
	}
	needed, err := hasUnits()
	if err == nil && needed {
		err = db.RequestRepair(ctx, time.Time{})
	}
	if err != nil {
		return err
	}
	return db.do(ctx, "SET", adopted, 1).Err()
}

// Span is the offsets of a partition from First up to, but not including, Next.
type Span struct {
	Partition   int32
	First, Next int64
}

// Advance records that a batch, begun at the given time, is in the graphs. Call it before committing the batch.
// If the watermark had not reached the start of the batch, it asks for a repair.
func (db *DB) Advance(ctx context.Context, batch []Span, begun time.Time) error {
	return db.mark(ctx, batch, begun, true)
}

// Verify asks for a repair if FalkorDB lacks anything from before the committed offsets, which are by partition
// and must have been read before the call.
func (db *DB) Verify(ctx context.Context, committed map[int32]int64) error {
	var spans []Span
	for partition, offset := range committed {
		spans = append(spans, Span{partition, offset, offset})
	}
	if err := db.mark(ctx, spans, time.Now(), false); err != nil {
		return err
	}
	_, behind, err := db.heads(ctx)
	for _, workspace := range behind {
		if _, err := db.checkedHead(ctx, workspace); err != nil {
			return err
		}
	}
	return err
}

func (db *DB) mark(ctx context.Context, spans []Span, at time.Time, always bool) error {
	args := []any{"EVAL", requestRepairLua + `
		for i = 4, #ARGV, 3 do
			local mark = redis.call('HMGET', KEYS[2], ARGV[i], 'at ' .. ARGV[i])
			local behind = tonumber(mark[1] or 0) < tonumber(ARGV[i+1])
			if behind then request(mark[2] or '0') end
			if behind or ARGV[3] == '1' then redis.call('HSET', KEYS[2], ARGV[i], ARGV[i+2], 'at ' .. ARGV[i], ARGV[2]) end
		end
		return 0`, 2, db.repairKey(), db.offsetsKey(), rand.Text(), at.UnixMilli(), always}
	for _, s := range spans {
		args = append(args, s.Partition, s.First, s.Next)
	}
	return db.do(ctx, args...).Err()
}

// RepairPending reports whether the graphs lack something that the ingestors have committed, whether or not
// they have noticed. It changes nothing. committed is the sum of their committed offsets, read before the call:
// End minus Lag of their stage in kafka.Progress.
func (db *DB) RepairPending(ctx context.Context, committed int64) (bool, error) {
	// The request is read last, since it is made before the watermark moves.
	_, behind, err := db.heads(ctx)
	if err != nil {
		return false, err
	}
	marks, err := db.hash(ctx, db.offsetsKey())
	if err != nil {
		return false, err
	}
	for field, offset := range marks {
		if _, err := strconv.Atoi(field); err == nil {
			committed -= offset
		}
	}
	requested, err := db.do(ctx, "EXISTS", db.repairKey()).Bool()
	return requested || committed > 0 || len(behind) > 0, err
}

func (db *DB) countWrites(ctx context.Context, workspace string, writes int64) error {
	return db.do(ctx, "HSET", db.writesKey(), workspace, writes).Err()
}

// checkedHead reads a graph's head, and asks for a repair if the graph has lost writes.
func (db *DB) checkedHead(ctx context.Context, workspace string) (head, error) {
	writes, err := db.do(ctx, "HGET", db.writesKey(), workspace).Int64()
	if err != nil && !errors.Is(err, redis.Nil) {
		return head{}, err
	}
	h, err := db.head(ctx, workspace)
	if err != nil || h.writes >= writes {
		return h, err
	}
	if err := db.RequestRepair(ctx, time.UnixMilli(h.written)); err != nil {
		return head{}, err
	}
	return h, db.countWrites(ctx, workspace, h.writes)
}

// heads reads the head of every graph, and lists the workspaces whose graphs have lost writes.
func (db *DB) heads(ctx context.Context) (heads map[string]head, behind []string, err error) {
	counted, err := db.hash(ctx, db.writesKey())
	if err != nil {
		return nil, nil, err
	}
	heads = map[string]head{}
	for workspace, writes := range counted {
		heads[workspace], err = db.head(ctx, workspace)
		if err != nil {
			return nil, nil, err
		}
		if heads[workspace].writes < writes {
			behind = append(behind, workspace)
		}
	}
	return heads, behind, nil
}

func (db *DB) hash(ctx context.Context, name string) (map[string]int64, error) {
	flat, err := db.do(ctx, "HGETALL", name).StringSlice()
	fields := map[string]int64{}
	for i := 0; i < len(flat) && err == nil; i += 2 {
		fields[flat[i]], err = strconv.ParseInt(flat[i+1], 10, 64)
	}
	return fields, err
}

package graph

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// The watermark is some keys beside the graphs, saved in the same snapshots:
//
//	offsets  how far each Kafka partition has been written, and when. A server that comes back empty or old,
//	         or was passed over for a while, is behind the committed offsets.
//	audited  the run of the server that was last compared with ClickHouse. After a power cut Kafka may have gone
//	         back as far as the graph, and the offsets then show nothing.
//	writes   how many writes each graph has had. A graph that alone is deleted or put back is behind this.
//	repair   from when on units have to be written again, while that is pending.
//
// Whoever finds the watermark behind asks for a repair before moving it on, so a loss is never covered up.

func (db *DB) offsetsKey() string { return db.prefix + ":offsets" }
func (db *DB) auditedKey() string { return db.prefix + ":audited" }
func (db *DB) writesKey() string  { return db.prefix + ":writes" }
func (db *DB) repairKey() string  { return db.prefix + ":repair" }

// requestRepairLua asks for a repair, or widens the one that was asked for. One that is under way goes on, and is
// followed by this.
const requestRepairLua = `
local function request(since)
	local pending = redis.call('HGET', KEYS[1], 'since')
	if not pending or tonumber(since) < tonumber(pending) then redis.call('HSET', KEYS[1], 'since', since) end
end
`

// RequestRepair has the ingestors write again what was stored since the given time; the zero time means everything.
func (db *DB) RequestRepair(ctx context.Context, since time.Time) error {
	return db.do(ctx, "EVAL", requestRepairLua+`request(ARGV[1]) return 0`, 1, db.repairKey(),
		max(0, since.UnixMilli())).Err()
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

// headsPerVerify is how many graphs that nobody has written to are checked at a time.
const headsPerVerify = 16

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
	_, behind, err := db.allHeads(ctx, headsPerVerify)
	for _, workspace := range behind {
		if _, err := db.checkedHead(ctx, workspace); err != nil {
			return err
		}
	}
	return err
}

// markLua moves the watermark. After a start of the server or of the caller, it first asks for a repair of all that
// was stored since the watermark last moved, whatever the offsets say.
const markLua = requestRepairLua + `
local at, always = ARGV[1], ARGV[2] == '1'
local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
if ARGV[3] ~= '1' or redis.call('GET', KEYS[3]) ~= run then
	local marks, working = redis.call('HGETALL', KEYS[2]), redis.call('HGET', KEYS[1], 'working')
	if #marks == 0 then request('0') end
	if working then request(working) end
	for i = 1, #marks, 2 do
		if string.sub(marks[i], 1, 3) == 'at ' then request(marks[i+1]) end
	end
	redis.call('SET', KEYS[3], run)
	always = true
end
for i = 4, #ARGV, 3 do
	local mark = redis.call('HMGET', KEYS[2], ARGV[i], 'at ' .. ARGV[i])
	local behind = tonumber(mark[1] or 0) < tonumber(ARGV[i+1])
	if behind then request(mark[2] or '0') end
	if behind or always then redis.call('HSET', KEYS[2], ARGV[i], ARGV[i+2], 'at ' .. ARGV[i], at) end
end
return 0`

func (db *DB) mark(ctx context.Context, spans []Span, at time.Time, always bool) error {
	args := []any{
		"EVAL", markLua, 3, db.repairKey(), db.offsetsKey(), db.auditedKey(), at.UnixMilli(), always, db.audited.Load(),
	}
	for _, s := range spans {
		args = append(args, s.Partition, s.First, s.Next)
	}
	err := db.do(ctx, args...).Err()
	if err == nil {
		db.audited.Store(true)
	}
	return err
}

// Health is how a workspace's graph stands.
type Health struct {
	// Behind says that it lacks, or may lack, something that the ingestors have committed, noticed by them or not.
	Behind bool
	// Unaudited says that no ingestor has compared it with ClickHouse since the server started.
	Unaudited bool
	// LastRepair is zero unless a repair has written to it.
	LastRepair Restored
}

// Health changes nothing. committed is the sum of the ingestors' committed offsets, read before the call:
// End minus Lag of their stage in kafka.Progress.
func (db *DB) Health(ctx context.Context, workspace string, committed int64) (health Health, err error) {
	writes, err := db.number(ctx, db.writesKey(), workspace)
	if err != nil {
		return health, err
	}
	h, err := db.head(ctx, workspace)
	if err != nil {
		return health, err
	}
	// The request is read last, since it is made before the count of writes is put right.
	state, err := db.do(ctx, "EVAL", `
		local marks, written = redis.call('HGETALL', KEYS[2]), 0
		for i = 1, #marks, 2 do
			if tonumber(marks[i]) then written = written + marks[i+1] end
		end
		local audited = redis.call('GET', KEYS[3]) == string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
		return {written, redis.call('EXISTS', KEYS[1]), audited and 1 or 0, redis.call('HGET', KEYS[4], ARGV[1]) or '{}'}`,
		4, db.repairKey(), db.offsetsKey(), db.auditedKey(), db.restoredKey(), workspace).Slice()
	if err != nil {
		return health, err
	}
	r := row(state)
	health.Behind = h.writes < writes || r.int(0) < committed || r.int(1) == 1
	health.Unaudited = r.int(2) == 0
	return health, json.Unmarshal([]byte(r.text(3)), &health.LastRepair)
}

func (db *DB) countWrites(ctx context.Context, workspace string, writes int64) error {
	return db.do(ctx, "HSET", db.writesKey(), workspace, writes).Err()
}

// checkedHead reads a graph's head, and asks for a repair if the graph has lost writes.
func (db *DB) checkedHead(ctx context.Context, workspace string) (head, error) {
	writes, err := db.number(ctx, db.writesKey(), workspace)
	if err != nil {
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

// number is zero for a field that a hash lacks.
func (db *DB) number(ctx context.Context, hash, field string) (int64, error) {
	n, err := db.do(ctx, "HGET", hash, field).Int64()
	if errors.Is(err, redis.Nil) {
		return 0, nil
	}
	return n, err
}

func (db *DB) hash(ctx context.Context, name string) (map[string]int64, error) {
	flat, err := db.do(ctx, "HGETALL", name).StringSlice()
	fields := map[string]int64{}
	for i := 0; i < len(flat) && err == nil; i += 2 {
		fields[flat[i]], err = strconv.ParseInt(flat[i+1], 10, 64)
	}
	return fields, err
}

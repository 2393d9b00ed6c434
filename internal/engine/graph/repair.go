package graph

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// Repair is a pending repair that one process has taken on.
type Repair struct {
	// Since is when the first of the lost writes may have begun, by the ingestors' clocks.
	Since time.Time

	db           *DB
	owner, token string
}

// ErrRepairSuperseded says that the server went back or another process took over, so the repair must start again.
var ErrRepairSuperseded = errors.New("the repair was superseded")

// repairLease is how long a repair that makes no progress stays with its owner.
const repairLease = 10 * time.Second

// ClaimRepair returns the pending repair, or nil if there is none or it is with another owner.
func (db *DB) ClaimRepair(ctx context.Context, owner string) (*Repair, error) {
	r := &Repair{db: db, owner: owner, token: rand.Text()}
	since, err := db.do(ctx, "EVAL", `
		local asked, working = unpack(redis.call('HMGET', KEYS[1], 'since', 'working'))
		local since, owner = asked or working, redis.call('GET', KEYS[2])
		if not since or (owner and owner ~= ARGV[1]) then return nil end
		if working and tonumber(working) < tonumber(since) then since = working end
		redis.call('HDEL', KEYS[1], 'since')
		redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2])
		redis.call('HSET', KEYS[1], 'working', since, 'token', ARGV[3])
		return since`, 2, db.repairKey(), db.leaseKey(), owner, repairLease.Milliseconds(), r.token).Int64()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r.Since = time.UnixMilli(since)
	return r, nil
}

func (db *DB) leaseKey() string { return db.prefix + ":repairer" }

// Progress renews the claim. Each call leaves a new token, so that a return to an earlier snapshot is noticed too.
func (r *Repair) Progress(ctx context.Context) error {
	return r.step(ctx, `redis.call('HSET', KEYS[1], 'token', ARGV[2]) redis.call('SET', KEYS[2], ARGV[3], 'PX', ARGV[4])`)
}

// Finish ends the repair. Another may have been asked for meanwhile.
func (r *Repair) Finish(ctx context.Context) error {
	return r.step(ctx, `redis.call('HDEL', KEYS[1], 'working', 'token') redis.call('DEL', KEYS[2])`)
}

func (r *Repair) step(ctx context.Context, script string) error {
	next := rand.Text()
	held, err := r.db.do(ctx, "EVAL",
		`if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return 0 end `+script+` return 1`,
		2, r.db.repairKey(), r.db.leaseKey(), r.token, next, r.owner, repairLease.Milliseconds()).Bool()
	if err == nil && !held {
		return ErrRepairSuperseded
	}
	r.token = next
	return err
}

// Summarized is a unit as ClickHouse has it.
type Summarized struct {
	Unit     string
	Revision uint64
	HasRuns  bool
}

// Lacking tells for each unit whether the graph is without it, or has an earlier revision.
func (db *DB) Lacking(ctx context.Context, workspace string, units []Summarized) ([]bool, error) {
	keys := make([]key, len(units))
	for i, u := range units {
		keys[i] = nameKey(u.Unit)
	}
	found, err := db.lookUp(ctx, workspace, unitLabel, keys)
	if err != nil {
		return nil, err
	}
	lacking := make([]bool, len(units))
	for i, u := range units {
		r, exists := found[keys[i]]
		if !exists {
			lacking[i] = u.HasRuns
			continue
		}
		state, err := unitStateOf(r)
		if err != nil {
			return nil, err
		}
		lacking[i] = state.Revision < u.Revision
	}
	return lacking, nil
}

// Restored is what one repair wrote to a workspace's graph.
type Restored struct {
	At    time.Time `json:"at"`
	Units int       `json:"units"`
}

func (db *DB) restoredKey() string { return db.prefix + ":restored" }

// NoteRestored keeps the count of units that a repair has written so far, for Health.
func (db *DB) NoteRestored(ctx context.Context, workspace string, units int) error {
	note := must(json.Marshal(Restored{time.Now().UTC().Truncate(time.Millisecond), units}))
	return db.do(ctx, "HSET", db.restoredKey(), workspace, note).Err()
}

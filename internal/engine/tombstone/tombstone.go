// Package tombstone remembers what was deleted or has expired, and keeps it from being stored again.
//
// A tombstone is a hash and a cutoff. The cutoff is a receive time, so it tells what was in flight from what is new
// whatever the senders' clocks say. A resent request is received anew, and is known by its trace and event ids.
package tombstone

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// ExpiryKept is how long retention's own tombstones are kept once their data is off the disk.
const ExpiryKept = 90 * 24 * time.Hour

// Kind is what a tombstone stands for.
type Kind string

const (
	// Workspace stops all that the workspace received before the cutoff. Its key is 0.
	Workspace Kind = "workspace"
	// User stops the units of a person that began to arrive before the cutoff.
	User Kind = "user"
	// Session does the same for a session. A unit that is the session itself starts afresh at the cutoff.
	Session Kind = "session"
	// Trace stops a trace for good, or one session's share of it.
	Trace Kind = "trace"
	// Part says that a trace is deleted in part: its events must each be judged. See PartKey and Partial.
	Part Kind = "part"
	// Event stops one event that has no trace, or whose session has a tombstone, or whose trace has a Part.
	Event Kind = "event"
)

// SQL for the keys of a row, in a table with the column that each names.
const (
	UserKeySQL    = "xxh3(concat('user/', toString(user)))"
	SessionKeySQL = "xxh3(concat('session/', toString(session)))"
	RecordKeySQL  = "xxh3(concat('record/', toString(id)))"
	TraceKeySQL   = "xxh3(lower(hex(trace_id)))"
)

// UserKey is the key of a person's tombstone.
func UserKey(user string) uint64 { return xxh3.HashString("user/" + user) }

// SessionKey is the key of a session's tombstone, and of the unit that is that session.
func SessionKey(session string) uint64 { return store.UnitKey(facts.SessionUnit(session)) }

// RecordKey stands for a record among a talk's sources.
func RecordKey(id string) uint64 { return xxh3.HashString("record/" + id) }

// traceKey is also the key of the unit that is that trace.
func traceKey(id []byte) uint64 { return store.UnitKey(facts.TraceUnit(event.TraceIDOf(id))) }

// EventKey is the key of an event's tombstone.
func EventKey(e *event.Event) uint64 { return eventKey(e.TraceID, uint64(e.ID)) }

func eventKey(trace event.TraceID, id uint64) uint64 {
	var both [24]byte
	binary.BigEndian.PutUint64(both[copy(both[:], trace[:]):], id)
	return xxh3.Hash(both[:])
}

// Cutoff parts what is deleted from what is new. Its upper half is a receive time in Unix seconds. Its lower half is
// the generation of the facts that follow, which puts a unit that starts afresh above all its earlier revisions.
// The zero Cutoff covers nothing.
type Cutoff uint64

// NewCutoff covers what was received before the second in which a time lies.
func NewCutoff(received time.Time) Cutoff {
	// A replay adds one to the highest generation so far, so the clock stays ahead of all of them.
	return Cutoff(received.Unix()<<32 | (time.Now().Unix() + 2))
}

// Seconds is Time as Unix seconds.
func (c Cutoff) Seconds() int64 { return int64(c >> 32) }

// Time is the first moment that the cutoff spares.
func (c Cutoff) Time() time.Time { return time.Unix(c.Seconds(), 0) }

// Covers reports whether what was received at some Unix nanoseconds lies before the cutoff.
func (c Cutoff) Covers(received int64) bool { return c != 0 && received < c.Seconds()*1e9 }

// Generation is the least that facts have after the cutoff.
func (c Cutoff) Generation() uint32 { return uint32(c) }

// Revision is below that of a unit that started afresh at the cutoff, and above all that it had before.
func (c Cutoff) Revision() uint64 { return uint64(c.Generation()) << 32 }

// Stage is how far a deletion has come.
type Stage uint8

// The stages, in order.
const (
	Asked Stage = iota + 1
	Hidden
	Purged
)

// Deletion is some tombstones with one cutoff, and the work of removing what they stand for.
type Deletion struct {
	Workspace string
	ID        uint64
	Cutoff    Cutoff
	// Expiry says that retention made it, so that summaries and what people wrote stay.
	Expiry  bool
	Stage   Stage
	Changed time.Time
}

// Begin stores a deletion with its first tombstones. From then on some process will finish it.
func (d *Deletion) Begin(ctx context.Context, s *store.Store, keys map[Kind][]uint64) error {
	d.ID = rand.Uint64()
	if err := d.Reach(ctx, s, Asked); err != nil {
		return err
	}
	return d.Add(ctx, s, keys)
}

// Reach notes a stage.
func (d *Deletion) Reach(ctx context.Context, s *store.Store, stage Stage) error {
	d.Stage, d.Changed = stage, time.Now()
	return d.save(ctx, s)
}

// handOver is Begin for a stage, which tries again after a crash but leaves the work to others: it is overdue at once.
func (d *Deletion) handOver(ctx context.Context, s *store.Store, keys map[Kind][]uint64) error {
	d.ID, d.Stage, d.Changed = rand.Uint64(), Asked, time.Unix(0, 0)
	if err := d.Add(ctx, s, keys); err != nil {
		return err
	}
	return d.save(ctx, s)
}

func (d *Deletion) save(ctx context.Context, s *store.Store) error {
	return s.InsertRows(ctx, "deletions (workspace, id, cutoff, expiry, stage, changed)",
		[]any{d.Workspace, d.ID, uint64(d.Cutoff), d.Expiry, uint8(d.Stage), d.Changed})
}

// Add stores tombstones.
func (d *Deletion) Add(ctx context.Context, s *store.Store, keys map[Kind][]uint64) error {
	var rows [][]any
	for kind, keys := range keys {
		for _, key := range keys {
			rows = append(rows, []any{d.Workspace, key, string(kind), d.ID, uint64(d.Cutoff), d.Expiry})
		}
	}
	return s.InsertRows(ctx, "tombstones (workspace, key, kind, deletion, cutoff, expiry)", rows...)
}

// AddSelected stores a tombstone for each value in the column key of a query.
func (d *Deletion) AddSelected(ctx context.Context, s *store.Store, kind Kind, query string, args ...any) error {
	return s.Conn().Exec(ctx, "INSERT INTO tombstones (workspace, key, kind, deletion, cutoff, expiry) SELECT DISTINCT "+
		"?, key, ?, ?, ?, ? FROM ("+query+")",
		append([]any{d.Workspace, string(kind), d.ID, uint64(d.Cutoff), d.Expiry}, args...)...)
}

// Keys gives those of the deletion's tombstones of one kind.
func (d *Deletion) Keys(ctx context.Context, s *store.Store, kind Kind) ([]uint64, error) {
	return store.Column[uint64](ctx, s,
		"SELECT DISTINCT key FROM tombstones WHERE workspace = ? AND deletion = ? AND kind = ?", d.Workspace, d.ID,
		string(kind))
}

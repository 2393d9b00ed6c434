package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Replay is what one replay of one workspace asks of the store. Close it after use.
type Replay struct {
	// Generation is above that of all the workspace's facts when the replay began.
	Generation uint32
	// Events is about how many there are to parse, repeats included.
	Events uint64
	// Attributes are the keys that the workspace's sessions carry.
	Attributes []string

	store     *Store
	workspace string
	since     int64 // Unix seconds
	run       uint64

	// The places at which the next pages start.
	lastBundle *bundleKey
	lastUnit   *uint64
}

// bundleKey is a place in the order of the events table. Its texts are hex.
type bundleKey struct {
	sender         uint8
	trace, session string
}

// after is SQL for the bundles that come later. The primary key does not serve a comparison of tuples.
func (k *bundleKey) after() (condition string, args []any) {
	const trace = "toFixedString(unhex(?), 16)"
	return "(sender > ? OR (sender = ? AND (trace_id > " + trace + " OR (trace_id = " + trace +
			" AND session > unhex(?)))))",
		[]any{k.sender, k.sender, k.trace, k.trace, k.session}
}

// EventWorkspaces lists the workspaces that have events.
func (s *Store) EventWorkspaces(ctx context.Context) (workspaces []string, err error) {
	err = s.conn.QueryRow(ctx, "SELECT arraySort(groupUniqArray(toString(workspace))) FROM events").Scan(&workspaces)
	return workspaces, err
}

// BeginReplay prepares to read the events that were received at or after a time.
func (s *Store) BeginReplay(ctx context.Context, workspace string, since time.Time) (*Replay, error) {
	r := &Replay{store: s, workspace: workspace, since: max(0, since.Unix()), run: rand.Uint64()}
	where, args := r.bundles()
	err := s.conn.QueryRow(ctx, `SELECT sum(events),
		assumeNotNull((SELECT toUInt32(max(generation) + 1) FROM steps WHERE workspace = ?)),
		(SELECT groupUniqArrayArray(mapKeys(attributes)) FROM units WHERE workspace = ?) FROM events `+where,
		append([]any{workspace, workspace}, args...)...).Scan(&r.Events, &r.Generation, &r.Attributes)
	if err != nil {
		return nil, fmt.Errorf("query ClickHouse: %w", err)
	}
	return r, nil
}

// bundles selects those that are still to be read.
func (r *Replay) bundles() (where string, args []any) {
	where, args = "WHERE workspace = ? AND signal != ? AND received >= toDateTime64(?, 3)",
		[]any{r.workspace, uint8(event.Point), r.since}
	if r.lastBundle != nil {
		later, more := r.lastBundle.after()
		where, args = where+" AND "+later, append(args, more...)
	}
	return where, args
}

// NextBundles visits the next page of bundles, and reports whether there was one.
func (r *Replay) NextBundles(ctx context.Context, rows int, visit func(*pb.Bundle) error) (found bool, err error) {
	where, args := r.bundles()
	var end *bundleKey
	err = r.store.Each(ctx,
		"SELECT sender, hex(trace_id), hex(session) FROM events "+where+
			" ORDER BY workspace, sender, trace_id, session LIMIT ?",
		append(slices.Clip(args), rows), func(rows driver.Rows) error {
			end = new(bundleKey)
			return rows.Scan(&end.sender, &end.trace, &end.session)
		})
	if err != nil || end == nil {
		return false, err
	}
	r.lastBundle = end
	later, more := end.after()
	// The driver holds a block at a time, and a bundle can be large.
	return true, r.store.EachBundleWhere(ctx, where+" AND NOT "+later+" SETTINGS max_block_size = 32, max_threads = 1",
		append(args, more...), visit)
}

// Placement says that an event belongs to a unit, by their keys.
type Placement struct{ Event, Unit uint64 }

// Place notes where events have gone.
func (r *Replay) Place(ctx context.Context, placed []Placement) error {
	return table[Placement]{"replayed", []column[Placement]{
		columnOf("run", "UInt64", func(*Placement) *uint64 { return &r.run }),
		columnOf("event_key", "UInt64", func(p *Placement) *uint64 { return &p.Event }),
		columnOf("unit_key", "UInt64", func(p *Placement) *uint64 { return &p.Unit }),
	}}.insert(ctx, r.store.conn, placed)
}

// Placed gives the units that this replay has put events in. An event that it has not seen has none.
func (r *Replay) Placed(ctx context.Context, events []uint64) (map[uint64][]uint64, error) {
	units := map[uint64][]uint64{}
	for some := range slices.Chunk(events, 50_000) {
		err := r.store.Each(ctx, "SELECT DISTINCT event_key, unit_key FROM replayed WHERE run = ? AND event_key IN ?",
			[]any{r.run, some},
			func(rows driver.Rows) error {
				var p Placement
				err := rows.Scan(&p.Event, &p.Unit)
				units[p.Event] = append(units[p.Event], p.Unit)
				return err
			})
		if err != nil {
			return nil, err
		}
	}
	return units, nil
}

// NextOldUnits gives the keys of the next units that have facts of an earlier generation, until those units' facts
// come to about so many bytes. It gives none at the end.
func (r *Replay) NextOldUnits(ctx context.Context, bytes uint64) (keys []uint64, err error) {
	where, args := "workspace = ?", []any{r.workspace}
	if r.lastUnit != nil {
		where, args = where+" AND unit_key > ?", append(args, *r.lastUnit)
	}
	var total uint64
	err = r.store.Each(ctx, "SELECT unit_key, sum(length(facts)) FROM steps WHERE "+where+` GROUP BY workspace, unit_key
		HAVING max(generation < ? AND toUnixTimestamp(received) >= ?) ORDER BY workspace, unit_key LIMIT 2000 SETTINGS optimize_aggregation_in_order = 1`,
		append(args, r.Generation, r.since), func(rows driver.Rows) error {
			var key, size uint64
			err := rows.Scan(&key, &size)
			if total < bytes {
				keys, total, r.lastUnit = append(keys, key), total+size, &key
			}
			return err
		})
	return keys, err
}

// LoadSteps visits all the stored facts of some units.
func (r *Replay) LoadSteps(ctx context.Context, keys []uint64, visit func(*pb.UnitFacts)) error {
	return r.store.EachStepWhere(ctx, "WHERE workspace = ? AND unit_key IN ?", []any{r.workspace, keys}, visit)
}

// DeleteOldSteps hides the earlier generations of some units.
func (r *Replay) DeleteOldSteps(ctx context.Context, keys []uint64) error {
	if len(keys) == 0 {
		return nil
	}
	return r.store.Delete(ctx, "steps", "workspace = ? AND generation < ? AND unit_key IN ?",
		r.workspace, r.Generation, keys)
}

// BundleID tells a stored bundle from all but its copies.
type BundleID struct {
	// place is enough to pass over most bundles without reading their content.
	place, content uint64
}

// BundleIDOf takes a bundle as it was read from the store.
func BundleIDOf(b *pb.Bundle) BundleID {
	trace := event.TraceIDOf(b.TraceId)
	return BundleID{
		place:   xxh3.HashString(string(trace[:]) + b.Session + strconv.FormatInt(b.FirstTime, 10)),
		content: xxh3.Hash(slices.Concat(trace[:], []byte(b.Session), b.Shapes, b.Refs, b.Opaque, b.Binary, b.Text)),
	}
}

// DeleteBundles takes bundles off the disk.
func (r *Replay) DeleteBundles(ctx context.Context, bundles []BundleID) error {
	const remove = `ALTER TABLE events DELETE WHERE workspace = ?
		AND xxh3(concat(trace_id, session, toString(first_time))) IN ?
		AND xxh3(concat(trace_id, session, shapes, refs, opaque, binary, text)) IN ? SETTINGS mutations_sync = 1`
	for some := range slices.Chunk(bundles, 25_000) {
		var places, contents []uint64
		for _, id := range some {
			places, contents = append(places, id.place), append(contents, id.content)
		}
		if err := r.store.conn.Exec(ctx, remove, r.workspace, places, contents); err != nil {
			return err
		}
	}
	return nil
}

// FreeDisk rewrites the parts in which rows are hidden.
func (r *Replay) FreeDisk(ctx context.Context) error {
	return r.store.Purge(ctx, "steps")
}

// Close drops the placements.
func (r *Replay) Close(ctx context.Context) error {
	return r.store.conn.Exec(ctx, "ALTER TABLE replayed DROP PARTITION ?", r.run)
}

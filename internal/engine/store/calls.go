package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/proto/pb"
)

// CallLedger remembers the rows that the table calls has of one unit, so that the next write is only the difference.
// Its zero value is that of a unit with none.
type CallLedger struct {
	session string
	parts   map[*resolve.Part]bool
	digests map[rowKey]uint64
}

// Shed lets go of the resolved unit, at the price of comparing every row at the next write.
func (l *CallLedger) Shed() { l.parts, l.session = nil, "" }

// Unwritten is about the number of rows that Revise will give.
func (l *CallLedger) Unwritten(r *resolve.Resolved) (rows int) {
	for _, part := range r.Parts {
		if !l.parts[part] {
			rows += len(part.Runs) + len(part.ModelCalls) + len(part.ToolCalls) + len(part.Messages)
			rows += len(part.Turns) + len(part.Traces)
		}
	}
	return rows
}

// Revise appends the rows that bring the table in line with a unit, and takes them as written.
func (l *CallLedger) Revise(rows []Call, workspace string, r *resolve.Resolved) []Call {
	session, unitKey := r.Summary.Session, UnitKey(r.Unit)
	if session != l.session {
		l.parts = nil
	}
	if l.digests == nil {
		l.digests = make(map[rowKey]uint64, l.Unwritten(r))
	}
	parts := make(map[*resolve.Part]bool, len(r.Parts))
	for _, part := range r.Parts {
		parts[part] = true
	}
	doubtful := l.rowsOutside(parts)
	for _, part := range r.Parts {
		if l.parts[part] {
			continue
		}
		eachCall(part, session, func(c *Call) {
			key, digest := c.key(), c.digest()
			delete(doubtful, key)
			if l.digests[key] != digest {
				l.digests[key] = digest
				c.workspace, c.unitKey, c.revision = workspace, unitKey, r.Revision
				rows = append(rows, *c)
			}
		})
	}
	for key := range doubtful {
		delete(l.digests, key)
		retraction := Call{workspace: workspace, unitKey: unitKey, revision: r.Revision, retracted: 1, callKey: key.call()}
		retraction.traceID = asString(zeros[:16])
		rows = append(rows, retraction)
	}
	l.session, l.parts = session, parts
	return rows
}

// rowsOutside gives the keys of the rows that were written from other parts than these.
func (l *CallLedger) rowsOutside(parts map[*resolve.Part]bool) map[rowKey]uint64 {
	if l.parts == nil {
		return maps.Clone(l.digests)
	}
	keys := map[rowKey]uint64{}
	for part := range l.parts {
		if !parts[part] {
			eachCall(part, l.session, func(c *Call) { keys[c.key()] = 0 })
		}
	}
	return keys
}

// InsertCalls stores what CallLedger.Revise gave.
func (s *Store) InsertCalls(ctx context.Context, rows []Call) error {
	return calls.insert(ctx, s.forUnits, rows)
}

// LoadCallLedgers fills the empty ledgers of some units from the table. A unit's rows below the revision that
// least gives are left out.
func (s *Store) LoadCallLedgers(ctx context.Context, ledgers map[UnitID]*CallLedger, least func(UnitID) uint64) error {
	type keyed struct {
		workspace string
		key       uint64
	}
	ids := make(map[keyed]UnitID, len(ledgers))
	for id := range ledgers {
		ids[keyed{id.Workspace, UnitKey(id.Unit)}] = id
	}
	for some := range slices.Chunk(slices.Collect(maps.Keys(ledgers)), KeysPerQuery) {
		clauses, args := whereUnits(some)
		err := calls.each(ctx, s, "FINAL "+clauses, args, func(c *Call) error {
			id, wanted := ids[keyed{c.workspace, c.unitKey}]
			if !wanted || c.revision < least(id) {
				return nil
			}
			l := ledgers[id]
			if l.digests == nil {
				l.digests = map[rowKey]uint64{}
			}
			l.digests[c.key()] = c.digest()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CopyCalls gives some units' rows below a revision to other units, by their keys.
func (s *Store) CopyCalls(ctx context.Context, workspace string, from, to []uint64, below uint64) error {
	if len(from) == 0 {
		return nil
	}
	return s.conn.Exec(ctx, `INSERT INTO calls
		SELECT * REPLACE (toUInt64(arrayElement($3, indexOf($2, unit_key))) AS unit_key)
		FROM (SELECT * FROM calls FINAL WHERE workspace = $1 AND has($2, unit_key) AND revision < $4)`,
		workspace, from, to, below)
}

// EachCall visits the rows of one kind that some units of a workspace have, in no order.
// For a unit that the backfill has not reached, it works them out from the facts.
func (s *Store) EachCall(ctx context.Context, units []UnitSummary, kind string, visit func(*Call)) error {
	var stored []uint64
	var pending []UnitID
	for _, u := range units {
		if u.HasCalls {
			stored = append(stored, UnitKey(u.Unit))
		} else {
			pending = append(pending, u.UnitID)
		}
	}
	for keys := range slices.Chunk(stored, KeysPerQuery) {
		const clauses = "FINAL WHERE workspace = ? AND unit_key IN ? AND kind = ?"
		err := calls.each(ctx, s, clauses, []any{units[0].Workspace, keys, kind}, func(c *Call) error {
			visit(c)
			return nil
		})
		if err != nil {
			return err
		}
	}
	const unitsAtOnce = 500
	for some := range slices.Chunk(pending, unitsAtOnce) {
		if err := s.eachCallFromFacts(ctx, some, kind, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) eachCallFromFacts(ctx context.Context, ids []UnitID, kind string, visit func(*Call)) error {
	units := map[string]*resolve.Unit{}
	err := s.LoadSteps(ctx, ids, func(batch *pb.UnitFacts) {
		if units[batch.Unit] == nil {
			units[batch.Unit] = resolve.NewUnit(batch.Unit)
		}
		units[batch.Unit].Add(batch)
	})
	for _, u := range units {
		for _, r := range u.Resolve().All() {
			for _, part := range r.Parts {
				eachCall(part, r.Summary.Session, func(c *Call) {
					if c.Kind == kind {
						visit(c)
					}
				})
			}
		}
	}
	return err
}

// Turns gives up to limit turns of a unit that is a session: its top-level runs, each with all the runs below it.
// They are in order of Start and then of ID, which is a position's Key. If the unit HasCalls, the cost does not
// grow with the session.
func (s *Store) Turns(ctx context.Context, unit UnitSummary, from Position, limit int) ([]resolve.Extent, error) {
	var turns []resolve.Extent
	var failure error
	add := func(c *Call) {
		if from.Compare(Position{c.Start, c.SpanID}) <= 0 {
			turn, err := c.Extent()
			turns, failure = append(turns, turn), cmp.Or(failure, err)
		}
	}
	var err error
	if unit.HasCalls {
		const clauses = `FINAL WHERE workspace = ? AND unit_key = ? AND kind = ?
			AND started >= ? AND (started > ? OR span_id >= ?)
			ORDER BY workspace, unit_key, kind, started, span_id LIMIT ?`
		args := []any{unit.Workspace, UnitKey(unit.Unit), KindTurn, from.Start, from.Start, from.Key, limit}
		err = extentsOnly.each(ctx, s, clauses, args, func(c *Call) error {
			add(c)
			return nil
		})
	} else {
		err = s.eachCallFromFacts(ctx, []UnitID{unit.UnitID}, KindTurn, add)
	}
	slices.SortFunc(turns, func(a, b resolve.Extent) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID))
	})
	return turns[:min(limit, len(turns))], cmp.Or(err, failure)
}

var extentsOnly = calls.only("kind", "started", "span_id", "trace_id", "duration", "extent")

// withoutCalls is SQL for the workspace and key of each unit that lacks its rows in calls, or their newest
// columns, and has the facts for them.
const withoutCalls = `SELECT workspace, unit_key FROM units WHERE (workspace, unit_key) IN (
		SELECT workspace, unit_key FROM steps WHERE (workspace, unit_key) IN (
			SELECT workspace, unit_key FROM units WHERE NOT has_network))
	GROUP BY workspace, unit_key HAVING NOT argMax(has_network, (revision, written))`

// CallsBackfill counts a workspace's units that still lack their rows in calls, and if any do, all its units.
func (s *Store) CallsBackfill(ctx context.Context, workspace string) (remaining, total uint64, err error) {
	err = s.conn.QueryRow(ctx, "SELECT count() FROM ("+withoutCalls+") WHERE workspace = ?", workspace).Scan(&remaining)
	if err == nil && remaining > 0 {
		err = s.conn.QueryRow(ctx, "SELECT uniqExact(unit_key) FROM units WHERE workspace = ?", workspace).Scan(&total)
	}
	return remaining, total, err
}

// UnitsWithoutCalls gives, by workspace, the keys of the units that lack their rows in calls.
func (s *Store) UnitsWithoutCalls(ctx context.Context) (map[string][]uint64, error) {
	keys := map[string][]uint64{}
	err := s.Each(ctx, withoutCalls+" ORDER BY max(received) DESC", nil, func(rows driver.Rows) error {
		var workspace string
		var key uint64
		err := rows.Scan(&workspace, &key)
		keys[workspace] = append(keys[workspace], key)
		return err
	})
	return keys, err
}

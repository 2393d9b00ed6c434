package retention

import (
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	isSessionUnit = "startsWith(unit, 'session/')"
	isShareUnit   = "startsWith(unit, 'share/')"
	// instant is Unix seconds for a DateTime64 column. Given a plain DateTime as the bound of <,
	// ClickHouse passes over the parts whose rows all lie within the last second before it.
	instant = "toDateTime64(?, 3)"
)

// mark gives tombstones to all that is stored and that the deletion's tombstones so far imply:
// a person's sessions, a session's traces, and the events that no trace's tombstone covers.
func (j *job) mark(ctx context.Context) error {
	whole, err := j.Keys(ctx, j.Store, tombstone.Workspace)
	j.whole = len(whole) > 0
	if err != nil {
		return err
	}
	if j.whole {
		err = j.markWorkspace(ctx)
	} else {
		err = j.markUnits(ctx)
	}
	if err != nil {
		return err
	}
	return j.markEvents(ctx)
}

func (j *job) markWorkspace(ctx context.Context) error {
	const events = " AS key FROM events WHERE workspace = ? AND received < " + instant + " AND "
	const units = " UNION ALL SELECT unit_key FROM units WHERE workspace = ? AND revision < ? AND "
	args := []any{j.Workspace, j.Cutoff.Seconds(), j.Workspace, j.Cutoff.Revision()}
	if err := j.AddSelected(ctx, j.Store, tombstone.Trace,
		"SELECT "+tombstone.TraceKeySQL+events+"NOT "+store.NoTrace+units+"NOT "+isSessionUnit, args...); err != nil {
		return err
	}
	return j.AddSelected(ctx, j.Store, tombstone.Session,
		"SELECT "+tombstone.SessionKeySQL+events+store.NoTrace+units+isSessionUnit, args...)
}

func (j *job) markUnits(ctx context.Context) error {
	users, err := j.Keys(ctx, j.Store, tombstone.User)
	if err != nil {
		return err
	}
	err = j.inOldUnits(users, tombstone.UserKeySQL, func(units store.Condition) error {
		query := "SELECT " + tombstone.SessionKeySQL + " AS key FROM units FINAL WHERE session != '' AND " + units.SQL
		return j.AddSelected(ctx, j.Store, tombstone.Session, query, units.Args...)
	})
	if err != nil {
		return err
	}
	if j.sessions, err = j.Keys(ctx, j.Store, tombstone.Session); err != nil {
		return err
	}
	if !j.Expiry { // there, each unit has its own age
		if err := j.markTraces(ctx, users); err != nil {
			return err
		}
		if err := j.markPerson(ctx, users); err != nil {
			return err
		}
	}
	if j.traces, err = j.Keys(ctx, j.Store, tombstone.Trace); err != nil {
		return err
	}
	// A trace that goes whole takes its shares with it.
	err = j.inScope(j.traces, store.SourceKeySQL, func(scope string, args ...any) error {
		query := "SELECT unit_key AS key FROM units WHERE " + isShareUnit + " AND " + scope
		return j.AddSelected(ctx, j.Store, tombstone.Trace, query, args...)
	})
	if err != nil {
		return err
	}
	if j.traces, err = j.Keys(ctx, j.Store, tombstone.Trace); err != nil {
		return err
	}
	parts, err := j.Keys(ctx, j.Store, tombstone.Part)
	if err != nil {
		return err
	}
	j.partial = page.Map(parts, tombstone.PartKey)
	more, err := j.markSuiteRuns(ctx)
	if more && err == nil {
		return j.markUnits(ctx)
	}
	return err
}

// markTraces gives tombstones to what the deleted sessions have of their traces.
func (j *job) markTraces(ctx context.Context, users []uint64) error {
	var targets []tombstone.Target
	err := j.inOldUnits(j.sessions, tombstone.SessionKeySQL, func(units store.Condition) error {
		query := "SELECT unit, session, user FROM units FINAL WHERE NOT " + isSessionUnit + " AND " + units.SQL
		return j.Store.Each(ctx, query, units.Args, func(rows driver.Rows) error {
			var t tombstone.Target
			err := rows.Scan(&t.Unit, &t.Session, &t.User)
			if !slices.Contains(users, tombstone.UserKey(t.User)) {
				t.User = ""
			}
			targets = append(targets, t)
			return err
		})
	})
	if err != nil {
		return err
	}
	if j.ofSessions == nil {
		j.ofSessions, j.otherTraces = map[uint64]bool{}, map[uint64]bool{}
	}
	for _, t := range targets {
		j.ofSessions[store.UnitKey(facts.SourceUnit(t.Unit))] = true
	}
	return j.addTargets(ctx, targets)
}

func (j *job) addTargets(ctx context.Context, targets []tombstone.Target) error {
	for some := range slices.Chunk(targets, tombstone.TargetsAtOnce) {
		keys, err := j.KeysFor(ctx, j.Store, some)
		if err != nil {
			return err
		}
		if err := j.Add(ctx, j.Store, keys); err != nil {
			return err
		}
	}
	return nil
}

// inOldUnits hands do conditions for the units in which the SQL `by` gives one of the keys,
// and whose facts began to arrive before the cutoff.
func (j *job) inOldUnits(keys []uint64, by string, do func(units store.Condition) error) error {
	return j.inScope(keys, by, func(scope string, args ...any) error {
		return do(store.Where(scope+" AND "+store.SourceKeySQL+` NOT IN (
			SELECT unit_key FROM steps WHERE workspace = ? AND unit_key IN (
				SELECT `+store.SourceKeySQL+` FROM units WHERE `+scope+`)
			GROUP BY unit_key HAVING min(received) >= toDateTime(?))`,
			slices.Concat(args, []any{j.Workspace}, args, []any{j.Cutoff.Seconds()})...))
	})
}

func (j *job) markEvents(ctx context.Context) error {
	var reader bundle.Reader
	var keys []uint64
	flush := func() error {
		defer func() { keys = keys[:0] }()
		return j.Add(ctx, j.Store, map[tombstone.Kind][]uint64{tombstone.Event: keys})
	}
	uncovered := store.NoTrace
	if !j.whole {
		uncovered = tombstone.TraceKeySQL + " NOT IN (SELECT key FROM tombstones WHERE workspace = ? AND deletion = ?)"
	}
	err := j.inScope(j.sessions, tombstone.SessionKeySQL, func(scope string, args ...any) error {
		args = append(args, j.Cutoff.Seconds())
		if !j.whole {
			args = append(args, j.Workspace, j.ID)
		}
		return j.Store.EachBundleWhere(ctx,
			"PREWHERE "+scope+" AND received < "+instant+" AND "+uncovered+" SETTINGS max_block_size = 32", args,
			func(b *pb.Bundle) error {
				_ = reader.Each(b, func(e *event.Event) { keys = append(keys, tombstone.EventKey(e)) }) // a damaged bundle is deleted all the same
				if len(keys) < store.KeysPerQuery {
					return nil
				}
				return flush()
			})
	})
	if err != nil {
		return err
	}
	return flush()
}

// inScope hands do SQL conditions that together select the rows in which the SQL `by` gives one of the keys,
// or all the rows of a workspace that is deleted whole.
func (j *job) inScope(keys []uint64, by string, do func(scope string, args ...any) error) error {
	if j.whole {
		return do("workspace = ?", j.Workspace)
	}
	for some := range slices.Chunk(keys, store.KeysPerQuery) {
		if err := do("workspace = ? AND "+by+" IN ?", j.Workspace, some); err != nil {
			return err
		}
	}
	return nil
}

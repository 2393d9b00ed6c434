package retention

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	isSessionUnit = "startsWith(unit, 'session/')"
	// instant is Unix seconds for a DateTime64 column. Given a plain DateTime as the bound of <,
	// ClickHouse passes over the parts whose rows all lie within the last second before it.
	instant = "toDateTime64(?, 3)"
)

// mark gives tombstones to all that is stored and that the deletion's tombstones so far imply:
// a person's sessions, a session's traces, and the events that no trace's tombstone covers.
func (j *job) mark(ctx context.Context) error {
	whole, err := j.Keys(ctx, j.Store, tombstone.Workspace)
	if j.whole = len(whole) > 0; err != nil {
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
	if err := j.AddSelected(ctx, j.Store, tombstone.Trace, "SELECT "+tombstone.TraceKeySQL+events+"NOT "+store.NoTrace+units+"NOT "+isSessionUnit, args...); err != nil {
		return err
	}
	return j.AddSelected(ctx, j.Store, tombstone.Session, "SELECT "+tombstone.SessionKeySQL+events+store.NoTrace+units+isSessionUnit, args...)
}

func (j *job) markUnits(ctx context.Context) error {
	users, err := j.Keys(ctx, j.Store, tombstone.User)
	if err != nil {
		return err
	}
	if err := j.markAmong(ctx, users, tombstone.UserKeySQL, tombstone.Session, tombstone.SessionKeySQL, "session != ''"); err != nil {
		return err
	}
	if j.sessions, err = j.Keys(ctx, j.Store, tombstone.Session); err != nil {
		return err
	}
	if !j.Expiry { // there, each unit has its own age
		if err := j.markAmong(ctx, j.sessions, tombstone.SessionKeySQL, tombstone.Trace, "unit_key", "NOT "+isSessionUnit); err != nil {
			return err
		}
	}
	j.traces, err = j.Keys(ctx, j.Store, tombstone.Trace)
	return err
}

// markAmong looks at the units in which the SQL `by` gives one of the keys, and that began to arrive before the cutoff.
// For each that meets a condition it adds a tombstone, whose key the SQL `to` gives.
func (j *job) markAmong(ctx context.Context, keys []uint64, by string, kind tombstone.Kind, to, condition string) error {
	return j.inScope(keys, by, func(scope string, args ...any) error {
		return j.AddSelected(ctx, j.Store, kind, "SELECT "+to+" AS key FROM units FINAL WHERE "+condition+" AND "+scope+` AND unit_key NOT IN (
			SELECT unit_key FROM steps WHERE workspace = ? AND unit_key IN (SELECT unit_key FROM units WHERE `+scope+`)
			GROUP BY unit_key HAVING min(received) >= toDateTime(?))`, slices.Concat(args, []any{j.Workspace}, args, []any{j.Cutoff.Seconds()})...)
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
		if args = append(args, j.Cutoff.Seconds()); !j.whole {
			args = append(args, j.Workspace, j.ID)
		}
		return j.Store.EachBundleWhere(ctx, "PREWHERE "+scope+" AND received < "+instant+" AND "+uncovered+" SETTINGS max_block_size = 32", args, func(b *pb.Bundle) error {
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

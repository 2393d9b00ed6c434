package retention

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

var (
	// spared outlast their workspace. Without its keys a server might open up, and the rest is the proof of the deletion.
	spared = []string{"api_keys", "audit_log", "tombstones", "deletions"}
	// piped are written by the pipeline while a deletion runs, so they are swept by the cutoff.
	piped = []string{"events", "steps", "units", "calls"}
)

// tablesWith lists the tables that have all of some columns, and are not spared.
func (d Deleter) tablesWith(ctx context.Context, columns ...string) ([]string, error) {
	return store.Column[string](ctx, d.Store, `SELECT table FROM system.columns WHERE database = currentDatabase() AND name IN ? AND table NOT IN ?
		AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND endsWith(engine, 'MergeTree'))
		GROUP BY table HAVING count() = ? ORDER BY table`, columns, spared, len(columns))
}

// sweepOtherTables empties every table that is not piped. Their rows tell no old from new, so a sweep after the first
// takes only those of sessions that have not started afresh: what work in progress wrote meanwhile.
func (j *job) sweepOtherTables(ctx context.Context) error {
	columns, keys := []string{"workspace", "session"}, j.sessions
	if j.whole && j.Stage == tombstone.Asked {
		columns = columns[:1]
	} else if j.Stage != tombstone.Asked {
		live, err := j.liveSessions(ctx)
		if err != nil || (j.whole && len(live) > 0) {
			return err
		}
		keys = slices.DeleteFunc(slices.Clone(keys), func(key uint64) bool { return live[key] })
	}
	tables, err := j.tablesWith(ctx, columns...)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if slices.Contains(piped, table) {
			continue
		}
		remove := func(scope string, args ...any) error {
			if table == "names" && !j.whole {
				if err := sessions.RetireNames(ctx, j.Store, scope, args...); err != nil {
					return err
				}
			} else if len(columns) > 1 && j.whole {
				if table == "names" {
					return nil // it also names what is no session
				}
				scope += " AND session != ''"
			}
			return j.Store.Delete(ctx, table, scope, args...)
		}
		if err := j.inScope(keys, tombstone.SessionKeySQL, remove); err != nil {
			return err
		}
		if j.whole {
			continue
		}
		// Each trace may have been a placeholder session, under its own id.
		if err := j.inScope(slices.Concat(j.traces, j.partial), "xxh3(toString(session))", remove); err != nil {
			return err
		}
	}
	return j.sweepTraceRecords(ctx)
}

// sweepTraceRecords removes the records that were made of the deleted traces that have no session.
func (j *job) sweepTraceRecords(ctx context.Context) error {
	if j.whole {
		return nil
	}
	return j.inScope(slices.Concat(j.traces, j.partial), "xxh3(trace_id)", func(scope string, args ...any) error {
		ids, err := store.Column[string](ctx, j.Store, "SELECT id FROM records WHERE session = '' AND "+scope, args...)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := j.Store.Delete(ctx, "evidence", "workspace = ? AND record IN ?", j.Workspace, ids); err != nil {
			return err
		}
		return j.Store.Delete(ctx, "records", "workspace = ? AND id IN ?", j.Workspace, ids)
	})
}

// liveSessions gives the keys of the deleted sessions that have units again. Of a deleted workspace it gives one at
// most.
func (j *job) liveSessions(ctx context.Context) (map[uint64]bool, error) {
	live := map[uint64]bool{}
	return live, j.inScope(j.sessions, tombstone.SessionKeySQL, func(scope string, args ...any) error {
		keys, err := store.Column[uint64](ctx, j.Store,
			"SELECT DISTINCT "+tombstone.SessionKeySQL+" FROM units WHERE "+scope+" LIMIT ?",
			append(args, max(1, len(j.sessions)))...)
		for _, key := range keys {
			live[key] = true
		}
		return err
	})
}

package retention

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

// hasScores spares the workspaces that have none the work of finding whose they are.
func (d Deleter) hasScores(ctx context.Context, workspace string) (bool, error) {
	return d.Store.Holds(ctx, "scores", "workspace = ?", workspace)
}

// sweepScores removes every version of the scores that are of the deleted sessions, whatever they name.
func (j *job) sweepScores(ctx context.Context) error {
	found, err := j.hasScores(ctx, j.Workspace)
	if err != nil || !found || j.whole {
		return err
	}
	old := store.ScoreRowsWhere(j.Workspace, store.Where("received < ?", j.Cutoff.Time().UnixNano()))
	remove := func(scope string, args ...any) error {
		query := store.Format("SELECT key FROM (%s) WHERE %s", old, store.Where(scope, args...))
		keys, err := store.Column[uint64](ctx, j.Store, query.SQL, query.Args...)
		if err != nil {
			return err
		}
		return j.inScope(keys, "key", func(scope string, args ...any) error {
			return j.Store.Delete(ctx, "scores", scope, args...)
		})
	}
	if err := j.inScope(j.sessions, tombstone.SessionKeySQL, remove); err != nil {
		return err
	}
	// A score that names only a trace of several sessions may be about any of them.
	return j.inScope(slices.Concat(j.traces, j.partial), "if(session = '', anchor, 0)", remove)
}

// pinScores has the scores of expiring units name their session, which their trace will no longer lead to.
func (j *job) pinScores(ctx context.Context) error {
	found, err := j.hasScores(ctx, j.Workspace)
	if err != nil || !found || len(j.sessions) == 0 {
		return err
	}
	unnamed := store.ScoresWhere(j.Workspace, store.Where("session = ''"))
	pinned := store.Format("SELECT * FROM (%s) WHERE session != ''", unnamed)
	return j.rewriteScores(ctx, pinned)
}

// rewriteScores stores the rows of a query that has the table's columns.
func (d Deleter) rewriteScores(ctx context.Context, query store.Condition) error {
	const columns = "workspace, key, received, deleted, id, source, author, time, session, trace_id, span_id, anchor, " +
		"name, kind, number, text, comment"
	insert := store.Format("INSERT INTO scores ("+columns+") SELECT "+columns+" FROM (%s)", query)
	return d.Store.Conn().Exec(ctx, insert.SQL, insert.Args...)
}

// expireScoreText takes the words out of old scores. Numbers and booleans stay, as a session's figures do.
func (d Deleter) expireScoreText(ctx context.Context, workspace string, before time.Time) error {
	worded := store.Where("workspace = ? AND received < ? AND (text != '' OR comment != '')", workspace, before.UnixNano())
	found, err := d.Store.Holds(ctx, "scores", worded.SQL, worded.Args...)
	if err != nil || !found {
		return err
	}
	bare := store.Format(`SELECT * REPLACE (kind = 'text' AS deleted, '' AS text, '' AS comment)
		FROM (SELECT * FROM scores FINAL WHERE %s)`, worded)
	if err := d.rewriteScores(ctx, bare); err != nil {
		return err
	}
	return d.expireRows(ctx, workspace, before, "scores", worded.SQL, worded.Args...)
}

func (d Deleter) expireScores(ctx context.Context, workspace string, before time.Time) error {
	return d.expireRows(ctx, workspace, before, "scores", "workspace = ? AND received < ?", workspace, before.UnixNano())
}

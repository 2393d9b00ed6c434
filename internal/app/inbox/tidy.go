package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Tidy does the inbox's chores in every workspace. Any number of processes may do so at once.
func (in *Inbox) Tidy(ctx context.Context, now time.Time) error {
	table := retention.SettingsTable{Store: in.Store}
	marked, err := store.Column[string](ctx, in.Store, "SELECT DISTINCT workspace FROM marks")
	for _, workspace := range marked {
		err = errors.Join(err, in.inherit(ctx, workspace, time.Time{}))
	}
	configured, listing := table.Workspaces(ctx)
	for _, workspace := range configured {
		chosen, failure := table.Get(ctx, workspace)
		if failure == nil {
			failure = in.reopenFailed(ctx, workspace)
		}
		if failure == nil && *chosen.CloseCleanAfterHours > 0 {
			failure = in.closeClean(ctx, workspace, now.Add(-time.Duration(*chosen.CloseCleanAfterHours)*time.Hour))
		}
		err = errors.Join(err, failure)
	}
	return errors.Join(err, listing)
}

// closeClean makes Done the sessions that have been quiet since a time, that nobody has taken up, and whose record
// covers
// all their events and shows nothing worse than low findings. The marks are dated 1, so they lose to any
// person's.
func (in *Inbox) closeClean(ctx context.Context, workspace string, quietSince time.Time) error {
	outcome, err := scores.Table{Store: in.Store, Workspace: workspace}.RecordOutcome(ctx)
	if err != nil {
		return err
	}
	return in.Store.Conn().Exec(ctx, `INSERT INTO marks (workspace, session, field, value, unit_key, written)
		SELECT ?, session, 'status', ?, anchor, 1 FROM (
			SELECT session, argMin(unit_key, started) AS anchor, sum(events) AS size FROM units FINAL
			WHERE workspace = ? AND session_key NOT IN (
				SELECT session_key FROM marks FINAL WHERE workspace = ? AND (field = 'status' OR (field IN ('flagged', 'assignee') AND value != ''))
				UNION ALL SELECT xxh3(session) FROM talks WHERE workspace = ?)
			GROUP BY session HAVING max(written) < fromUnixTimestamp64Milli(?)
		) WHERE (session, size) IN (
			SELECT session, argMax(session_events, created) FROM records WHERE workspace = ? AND trace_id = '' GROUP BY session
			HAVING argMax(`+outcome.SQL+` != 'failed' AND empty(check_errors)
				AND arrayAll(severity -> severity = 'low', findings.severity), created))`,
		append([]any{workspace, Done, workspace, workspace, workspace, quietSince.UnixMilli(), workspace},
			outcome.Args...)...)
}

// reopenFailed brings back the sessions that closeClean closed, and that have since turned out to have failed.
// Those marks are dated 1, or a little later if they have moved to a successor.
func (in *Inbox) reopenFailed(ctx context.Context, workspace string) error {
	outcomes, err := scores.Table{Store: in.Store, Workspace: workspace}.Outcomes(ctx)
	if err != nil {
		return err
	}
	insert := store.Format(`INSERT INTO marks (workspace, session, field, value, unit_key, written)
		SELECT workspace, session, field, %s, unit_key, written + 1 FROM marks FINAL
		WHERE %s AND session_key IN (SELECT session_key FROM (%s) WHERE real_outcome = 'failed')`,
		store.Where("?", NeedsReview),
		store.Where("workspace = ? AND field = 'status' AND value = ? AND written < 1000", workspace, Done), outcomes)
	return in.Store.Conn().Exec(ctx, insert.SQL, insert.Args...)
}

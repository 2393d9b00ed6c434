package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

// recordTables expire together, by their column created. Evidence goes last, so that no record is left without it.
var recordTables = []string{"records", "evidence"}

// Expire removes what is past its workspace's retention at a time.
func (d Deleter) Expire(ctx context.Context, now time.Time) error {
	table := SettingsTable{Store: d.Store}
	workspaces, err := table.Workspaces(ctx)
	for _, workspace := range workspaces {
		chosen, failure := table.Get(ctx, workspace)
		if days := *chosen.EventRetentionDays; failure == nil && days > 0 {
			before := daysBefore(now, days)
			failure = errors.Join(d.expireEvents(ctx, workspace, before), d.expireScoreText(ctx, workspace, before),
				d.expireRows(ctx, workspace, before, "learning_examples", "workspace = ? AND received < toDateTime(?)",
					workspace, before.Unix()))
		}
		if days := *chosen.RecordRetentionDays; failure == nil && days > 0 {
			before := daysBefore(now, days)
			failure = errors.Join(d.expireRecords(ctx, workspace, before), d.expireScores(ctx, workspace, before))
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("workspace %s: %w", workspace, failure))
		}
	}
	return err
}

func daysBefore(now time.Time, days int) time.Time {
	return time.Unix(max(1, now.Unix()-int64(days)*24*60*60), 0)
}

func (d Deleter) expiry(workspace string, before time.Time) *job {
	return &job{
		Deleter: d, Deletion: tombstone.Deletion{Workspace: workspace, Cutoff: tombstone.NewCutoff(before), Expiry: true},
	}
}

func (d Deleter) expireEvents(ctx context.Context, workspace string, before time.Time) error {
	for {
		idle, err := d.idleUnits(ctx, workspace, before)
		if err != nil {
			return err
		}
		j := d.expiry(workspace, before)
		if len(idle) == 0 {
			if idle, err = j.idleShares(ctx); err != nil {
				return err
			}
		}
		if len(idle) == 0 {
			break
		}
		if err := j.Begin(ctx, d.Store, idle); err != nil {
			return err
		}
		time.Sleep(tombstone.Notice)
		if _, err := j.hide(ctx); err != nil {
			return err
		}
	}
	// Events of no unit, such as data points, go by their own age. The list is made here: a DELETE must not hold a query.
	const old = "workspace = ? AND received < " + instant
	const place = "xxh3(concat(toString(hex(trace_id)), session))"
	const units = " NOT IN (SELECT unit_key FROM steps WHERE workspace = ?)"
	places, err := store.Column[uint64](ctx, d.Store, "SELECT DISTINCT "+place+" FROM events WHERE "+old+
		" AND "+tombstone.TraceKeySQL+units+" AND "+tombstone.SessionKeySQL+units, workspace, before.Unix(), workspace,
		workspace)
	for some := range slices.Chunk(places, store.KeysPerQuery) {
		err = errors.Join(err,
			d.expireRows(ctx, workspace, before, "events", old+" AND "+place+" IN ?", workspace, before.Unix(), some))
	}
	return err
}

// idleUnits gives the keys of some of the units of which nothing was received since a time.
func (d Deleter) idleUnits(
	ctx context.Context, workspace string, before time.Time,
) (map[tombstone.Kind][]uint64, error) {
	idle := map[tombstone.Kind][]uint64{}
	// The events have the last word: they include data points, and those of a session's unit within an application's
	// trace.
	err := d.Store.Each(ctx, `WITH idle AS (SELECT unit_key FROM steps WHERE workspace = ? GROUP BY unit_key HAVING max(received) < toDateTime(?))
		SELECT DISTINCT unit_key, `+isSessionUnit+` FROM units WHERE workspace = ? AND unit_key IN (SELECT unit_key FROM idle) AND unit_key NOT IN (
			SELECT arrayJoin([`+tombstone.TraceKeySQL+`, `+tombstone.SessionKeySQL+`]) AS key FROM events
			WHERE workspace = ? AND received >= `+instant+` AND key IN (SELECT unit_key FROM idle)) LIMIT ?`,
		[]any{workspace, before.Unix(), workspace, workspace, before.Unix(), store.KeysPerQuery},
		func(rows driver.Rows) error {
			var key uint64
			var isSession bool
			err := rows.Scan(&key, &isSession)
			kind := tombstone.Trace
			if isSession {
				kind = tombstone.Session
			}
			idle[kind] = append(idle[kind], key)
			return err
		})
	return idle, err
}

// idleShares gives the tombstones for some sessions that have been idle since the cutoff, within traces that go on.
func (j *job) idleShares(ctx context.Context) (map[tombstone.Kind][]uint64, error) {
	var targets []tombstone.Target
	const shares = "workspace = $1 AND " + isShareUnit
	err := j.Store.Each(ctx, `SELECT unit, session FROM units FINAL
		PREWHERE unit_key IN (SELECT unit_key FROM units WHERE `+shares+`)
		WHERE workspace = $1 AND events > 0 AND received < toDateTime64($2, 3) AND revision < $3
		AND `+store.SourceKeySQL+` IN (
			SELECT unit_key FROM steps WHERE workspace = $1 AND unit_key IN (
				SELECT `+store.SourceKeySQL+` FROM units WHERE `+shares+`))
		LIMIT $4`, []any{j.Workspace, j.Cutoff.Seconds(), j.Cutoff.Revision(), tombstone.TargetsAtOnce},
		func(rows driver.Rows) error {
			var t tombstone.Target
			err := rows.Scan(&t.Unit, &t.Session)
			targets = append(targets, t)
			return err
		})
	if err != nil {
		return nil, err
	}
	return j.KeysFor(ctx, j.Store, targets)
}

func (d Deleter) expireRecords(ctx context.Context, workspace string, before time.Time) error {
	talks, err := store.Column[string](ctx, d.Store,
		"SELECT DISTINCT session FROM talk_sources WHERE workspace = ? AND source IN (SELECT "+
			tombstone.RecordKeySQL+" FROM records WHERE workspace = ? AND created < "+instant+")", workspace, workspace,
		before.Unix())
	if err == nil {
		_, err = d.talks(ctx, workspace, talks)
	}
	if err != nil {
		return err
	}
	for _, table := range recordTables {
		if err := d.expireRows(ctx, workspace, before, table, "workspace = ? AND created < "+instant, workspace,
			before.Unix()); err != nil {
			return err
		}
	}
	return nil
}

// expireRows hides rows that need no tombstones, and has them taken off the disk.
func (d Deleter) expireRows(
	ctx context.Context, workspace string, before time.Time, table, condition string, args ...any,
) error {
	if found, err := d.Store.Holds(ctx, table, condition, args...); err != nil || !found {
		return err
	}
	j := d.expiry(workspace, before)
	if err := j.Begin(ctx, d.Store, nil); err != nil {
		return err
	}
	if err := d.Store.Delete(ctx, table, condition, args...); err != nil {
		return err
	}
	return j.Reach(ctx, d.Store, tombstone.Hidden)
}

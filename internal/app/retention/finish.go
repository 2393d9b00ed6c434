package retention

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

const (
	// abandonedAfter is when a deletion that is not yet hidden counts as having lost its process. Doing one twice is
	// safe.
	abandonedAfter = 30 * time.Second
	// purgeAfter lets work end that had read the data before it was hidden, such as an analysis.
	purgeAfter = 5 * time.Minute
	// purgeExpiredAfter spares ClickHouse from rewriting its oldest parts at every round of retention.
	purgeExpiredAfter = 24 * time.Hour
)

// Finish does what is due at a time: it hides the deletions that were abandoned, and takes hidden ones off the disk.
func (d Deleter) Finish(ctx context.Context, now time.Time) error {
	jobs, err := d.unfinished(ctx)
	if err != nil {
		return err
	}
	var due, expired []*job
	for _, j := range jobs {
		switch age := now.Sub(j.Changed); {
		case j.Stage == tombstone.Asked && age >= abandonedAfter:
			_, failure := j.hide(ctx)
			err = errors.Join(err, failure)
		case j.Stage == tombstone.Hidden && j.Expiry:
			expired = append(expired, j)
		case j.Stage == tombstone.Hidden && age >= purgeAfter:
			due = append(due, j)
		}
	}
	if slices.ContainsFunc(expired, func(j *job) bool { return now.Sub(j.Changed) >= purgeExpiredAfter }) {
		due = append(due, expired...)
	}
	if len(due) > 0 {
		return errors.Join(err, d.purge(ctx, due))
	}
	if len(jobs) > 0 {
		return errors.Join(err, d.freeSpace(ctx))
	}
	return err
}

// unfinished lists them oldest first.
func (d Deleter) unfinished(ctx context.Context) (jobs []*job, err error) {
	err = d.Store.Each(ctx, "SELECT workspace, id, cutoff, expiry, stage, changed FROM deletions FINAL WHERE stage < ? "+
		"ORDER BY cutoff",
		[]any{uint8(tombstone.Purged)}, func(rows driver.Rows) error {
			j := &job{Deleter: d}
			jobs = append(jobs, j)
			return rows.Scan(&j.Workspace, &j.ID, (*uint64)(&j.Cutoff), &j.Expiry, (*uint8)(&j.Stage), &j.Changed)
		})
	return jobs, err
}

// purge sweeps once more, for what was written behind the first sweep, and rewrites the parts that hold hidden rows.
func (d Deleter) purge(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		if err := j.sweep(ctx); err != nil {
			return err
		}
		// The time of a stage is kept in whole seconds.
		if _, err := j.deleteTalks(ctx, j.Changed.Add(time.Second)); err != nil {
			return err
		}
	}
	if err := errors.Join(d.Store.DropDamagedParts(ctx), d.rewriteTables(ctx, d.Store.Purge)); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.Reach(ctx, d.Store, tombstone.Purged); err != nil {
			return err
		}
	}
	return nil
}

// freeSpace takes hidden rows off a disk that is low, without waiting for their purge.
func (d Deleter) freeSpace(ctx context.Context) error {
	disk, err := d.Store.Disk(ctx)
	if err != nil || !disk.Low() {
		return err
	}
	return d.rewriteTables(ctx, d.Store.FreeSpace)
}

// rewriteTables goes on after a failure, since one table may free the space that another lacks.
func (d Deleter) rewriteTables(ctx context.Context, rewrite func(context.Context, string) error) error {
	tables, err := d.tablesWith(ctx, "workspace")
	if err != nil {
		return err
	}
	begun := time.Now()
	for _, table := range tables {
		err = errors.Join(err, rewrite(ctx, table))
	}
	// A part that is copied for lack of room brings back what was deleted from it during the copy.
	jobs, failure := d.unfinished(ctx)
	for _, j := range jobs {
		if j.Stage == tombstone.Hidden && !j.Changed.Add(time.Second).Before(begun) {
			err = errors.Join(err, j.sweep(ctx))
		}
	}
	return errors.Join(err, failure)
}

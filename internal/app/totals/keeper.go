package totals

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// Keeper brings the totals up to date. Any number may work at once, but each is for one goroutine.
type Keeper struct {
	Store *store.Store
	// Quiet is how long a session must have been left alone. It must be longer than an insert takes, and than the
	// ingestors' clocks differ from this one; a unit that is missed for that reason is found by the hourly audit.
	Quiet time.Duration
	// Least is the fewest units that are worth a batch, and at least 1.
	Least uint64
	// Pause, if set, comes before each workspace. Its error ends the update.
	Pause func(context.Context) error

	// Every workspace was seen at lastAll, and since then those that had changed by lastSome.
	lastAll, lastSome time.Time
}

// Update adds up the sessions that are quiet at a time.
func (k *Keeper) Update(ctx context.Context, now time.Time) error {
	all := now.Sub(k.lastAll) >= auditEvery
	since := k.lastSome.Add(-k.Quiet).Unix()
	if all {
		since = 0
	}
	workspaces, err := store.Column[string](ctx, k.Store, `SELECT workspace FROM units WHERE workspace IN (
			SELECT DISTINCT workspace FROM units WHERE written >= toDateTime($1)
			UNION ALL SELECT workspace FROM deletions WHERE changed >= toDateTime($1))
		GROUP BY workspace HAVING count() >= $2`, since, k.Least)
	if err != nil {
		return err
	}
	var paused time.Duration
	for _, workspace := range workspaces {
		if k.Pause != nil {
			begun := time.Now()
			if err := k.Pause(ctx); err != nil {
				return err
			}
			paused += time.Since(begun)
		}
		at := now.Add(paused)
		if failure := update(ctx, k.Store, workspace, at, at.Add(-k.Quiet), k.Least); failure != nil {
			err = errors.Join(err, fmt.Errorf("workspace %s: %w", workspace, failure))
		}
	}
	if err != nil {
		return err
	}
	k.lastSome = now
	if all {
		k.lastAll = now
	}
	return nil
}

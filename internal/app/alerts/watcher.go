package alerts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Watcher finds and sends the events of every workspace. Its rounds must not overlap.
type Watcher struct {
	Store    *store.Store
	Sessions *sessions.Reader
	Prices   *pricing.Table
	Log      *slog.Logger

	progress map[string]*looked
	// sending has the alerts whose deliveries are under way.
	sending sync.Map
	senders sync.WaitGroup
}

// Round looks for silences and problems, and starts to send what is due.
// Without an alert it costs one query of an empty table.
func (w *Watcher) Round(ctx context.Context, now time.Time) error {
	all, err := readAlerts(ctx, w.Store, "true")
	if err != nil {
		return err
	}
	if w.progress == nil {
		w.progress = map[string]*looked{}
	}
	maps.DeleteFunc(w.progress, func(workspace string, _ *looked) bool { return all[workspace] == nil })
	for workspace, alerts := range all {
		q := queue{w.Store, workspace}
		if failure := errors.Join(w.look(ctx, q, alerts, now), w.startSending(ctx, q, alerts, now)); failure != nil {
			err = errors.Join(err, fmt.Errorf("workspace %s: %w", workspace, failure))
		}
	}
	return err
}

// Wait returns once the sending that has started is done.
func (w *Watcher) Wait() { w.senders.Wait() }

// startSending gives each alert a goroutine of its own, so that a slow receiver holds up no other.
func (w *Watcher) startSending(ctx context.Context, q queue, alerts []Alert, now time.Time) error {
	due, err := q.due(ctx, alerts, now)
	if err != nil {
		return err
	}
	begun := time.Now()
	clock := func() time.Time { return now.Add(time.Since(begun)) }
	for _, a := range alerts {
		own := slices.DeleteFunc(slices.Clone(due), func(d Delivery) bool { return d.alert != a.ID })
		if len(own) == 0 {
			continue
		}
		if _, busy := w.sending.LoadOrStore(a.ID, true); busy {
			continue
		}
		w.senders.Go(func() {
			defer w.sending.Delete(a.ID)
			for i := 0; i < len(own) && ctx.Err() == nil; i++ {
				if err := w.attempt(ctx, q, a, &own[i], clock); err != nil {
					w.Log.Warn("an alert was not delivered", "workspace", q.Workspace, "alert", a.ID, "attempt", own[i].Attempts,
						"state", own[i].State, "error", err)
					return // the rest would fare no better just now
				}
			}
		})
	}
	return nil
}

// attempt is finished even at shutdown, since one that is cut short has to be made again.
func (w *Watcher) attempt(ctx context.Context, q queue, a Alert, d *Delivery, clock func() time.Time) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/2)
	defer cancel()
	if mine, err := q.claim(ctx, d, clock()); !mine || err != nil {
		return err
	}
	failure := a.send(ctx, *d)
	return errors.Join(failure, q.settle(ctx, d, failure, clock()))
}

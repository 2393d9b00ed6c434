package findings

import (
	"context"
	"errors"
	"time"
)

// backlogAge is how long a record may wait in Kafka before analysis makes way.
const backlogAge = 2 * time.Second

var errBacklog = errors.New("the pipeline has a backlog")

// work does one step, after a pause if one is owed.
func (w *Watcher) work(ctx context.Context, step func() error) error {
	if w.worked > 100*time.Millisecond {
		if err := w.makeWay(ctx); err != nil {
			return err
		}
	}
	begun := time.Now()
	err := step()
	w.worked += min(time.Since(begun), 10*time.Second) // any more was a wait for a server
	return err
}

// makeWay pauses in proportion to the work done, and then refuses more if a stage is behind. Behind goes by
// time, not by a count of records, which a busy but healthy pipeline would always exceed.
func (w *Watcher) makeWay(ctx context.Context) error {
	before, err := w.progress(ctx)
	if err != nil {
		return err
	}
	pause := time.Duration(float64(w.worked) * (1 - w.cfg.Share) / w.cfg.Share)
	if w.worked = 0; !before.Idle {
		pause = max(pause, backlogAge)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
	}
	if before.Idle {
		return nil
	}
	after, err := w.progress(ctx)
	for i, stage := range after.Stages {
		if stage.End-stage.Lag < before.Stages[i].End {
			return errBacklog
		}
	}
	return err
}

package ops

import (
	"context"
	"log/slog"
	"time"
)

// retryChoreAfter is the longest pause after a failure.
const retryChoreAfter = time.Minute

// Chore is background work that is done again and again.
type Chore struct {
	Name  string // a verb and its object, as in "trim the graph"
	Every time.Duration
	Wake  Wake // may be nil
	Do    func(context.Context) error
}

// Run does the chore at once, after each pause and when woken, until ctx ends. It logs the first of a row of failures.
func (c Chore) Run(ctx context.Context, log *slog.Logger) {
	failing := false
	for {
		err := c.Do(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("cannot "+c.Name+"; trying again", "error", err)
		}
		failing = err != nil
		pause := c.Every
		if failing {
			pause = min(pause, retryChoreAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.Wake:
		case <-time.After(pause):
		}
	}
}

// Wake cuts a chore's pause short.
type Wake chan struct{}

// NewWake makes one that keeps a signal which comes while the chore works.
func NewWake() Wake { return make(Wake, 1) }

// Signal never blocks.
func (w Wake) Signal() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Sleep waits for a time, and returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

package api

import (
	"context"
	"time"
)

// retryChoreAfter is the longest pause after a failure.
const retryChoreAfter = time.Minute

// every makes a background task that does a chore at the start, after each pause, and when woken.
// It logs only the first of a row of failures.
func (s *Server) every(pause time.Duration, wake <-chan struct{}, chore string, do func(context.Context, time.Time) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for failing := false; ; {
			err := do(ctx, time.Now())
			if err != nil && !failing && ctx.Err() == nil {
				s.Log.Warn("cannot "+chore+"; trying again", "error", err)
			}
			wait := pause
			if failing = err != nil; failing {
				wait = min(pause, retryChoreAfter)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-wake:
			case <-time.After(wait):
			}
		}
	}
}

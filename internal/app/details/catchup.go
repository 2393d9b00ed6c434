package details

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/base/ops"
)

const (
	// clockSlack allows for an ingestor whose clock is behind, or whose insert took long.
	clockSlack = 2 * time.Minute
	// A workspace is busy if a round of reading finds so many events.
	busyEvents = 1000
	// A busy workspace is followed for so long after a request, with a pause between rounds.
	followFor, followPause = 5 * time.Minute, time.Second
	// followLag is how old the last round may be for a request not to wait.
	followLag = 5 * time.Second
)

// never is later than any ingestor's clock.
var never = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// progress is how far this process knows a workspace to be read.
type progress struct {
	// turn keeps requests from doing the same work.
	turn chan struct{}

	mu sync.Mutex
	// checked is when the last whole round began, and asked when a request last needed one.
	checked, asked time.Time
	// busy says that the last round found much to read, and followed that Follow made it.
	busy, followed bool
}

// CatchUp reads all the units that are outdated now. It gives ErrBehind if that takes longer than some time; what it
// has done by then is kept.
func (x *Index) CatchUp(ctx context.Context, workspace string, patience time.Duration, stored Await) error {
	p, _ := x.ask(workspace)
	defer x.wake.Signal()
	return x.round(ctx, workspace, p, patience, stored, false)
}

// IsFollowed tells whether Follow is keeping up with heavy ingest, so that only its last few seconds are unread.
func (x *Index) IsFollowed(workspace string) bool {
	_, followed := x.ask(workspace)
	return followed
}

// ask notes that a request needs a workspace's details.
func (x *Index) ask(workspace string) (p *progress, followed bool) {
	known, _ := x.workspaces.LoadOrStore(workspace, &progress{turn: make(chan struct{}, 1)})
	p = known.(*progress) //nolint:forcetypeassert // nothing else is stored
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = time.Now()
	return p, p.busy && p.followed && time.Since(p.checked) < followLag
}

// round reads the units that have changed since the last whole one.
func (x *Index) round(
	ctx context.Context, workspace string, p *progress, patience time.Duration, stored Await, following bool,
) error {
	begun := time.Now()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-time.After(patience):
		return ErrBehind
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.checked.After(begun) { // by the round that this one waited for
		return nil
	}
	checking := time.Now()
	storedSoon := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return stored(ctx)
	}
	events, err := x.updateAll(ctx, workspace, p.checked.Add(-clockSlack), never, storedSoon, func(left int) error {
		if time.Since(begun) > patience {
			return fmt.Errorf("%w: %d traces are left", ErrBehind, left)
		}
		return nil
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy, p.followed = events >= busyEvents, following
	if err == nil {
		p.checked = checking
	}
	return err
}

// Follow reads the new units of busy workspaces for as long as requests need them, so that only the first has to wait.
// It works for at most half of the time, and returns when ctx ends.
func (x *Index) Follow(ctx context.Context, stored Await) {
	ops.Chore{Name: "read new titles and attributes", Every: time.Hour, Wake: x.wake, Do: func(ctx context.Context) error {
		for took := time.Duration(0); ; {
			wanted := x.toFollow()
			if len(wanted) == 0 {
				return nil
			}
			if err := ops.Sleep(ctx, max(followPause, took)); err != nil {
				return err
			}
			begun := time.Now()
			for workspace, p := range wanted {
				if err := x.round(ctx, workspace, p, followLag, stored, true); err != nil && !errors.Is(err, ErrBehind) {
					return err
				}
			}
			took = time.Since(begun)
		}
	}}.Run(ctx, x.log)
}

func (x *Index) toFollow() map[string]*progress {
	wanted := map[string]*progress{}
	for workspace, known := range x.workspaces.Range {
		p := known.(*progress) //nolint:forcetypeassert // nothing else is stored
		p.mu.Lock()
		if p.busy && time.Since(p.asked) < followFor {
			wanted[workspace.(string)] = p //nolint:forcetypeassert // as above
		}
		p.mu.Unlock()
	}
	return wanted
}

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
	// storeLag is how long after its summary a unit's events are stored, if nothing holds them up.
	storeLag = 3 * time.Second
)

// never is later than any ingestor's clock.
var never = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// progress is how far this process knows a workspace to be read.
type progress struct {
	// turn keeps requests from doing the same work.
	turn chan struct{}

	mu sync.Mutex
	// checked is when the last round began that came to its end, and whole the last that also allowed no lag.
	checked, whole time.Time
	// asked is when a request last needed a round.
	asked time.Time
	// busy counts the latest rounds that have all found much to read. One may be a burst that is over.
	busy int
}

// CatchUp reads all the units that are outdated now. It gives ErrBehind if that takes longer than some time; what it
// has done by then is kept.
func (x *Index) CatchUp(ctx context.Context, workspace string, patience time.Duration, stored Await) error {
	p, _ := x.ask(workspace)
	defer x.wake.Signal()
	return x.round(ctx, workspace, p, patience, stored, 0)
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
	return p, p.busy > 1 && time.Since(p.checked) < followLag
}

// round reads the units that have changed since the last one. See pass.lag for lag.
func (x *Index) round(
	ctx context.Context, workspace string, p *progress, patience time.Duration, stored Await, lag time.Duration,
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
	if p.whole.After(begun) { // by the round that this one waited for
		return nil
	}
	checking := time.Now()
	storedSoon := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return stored(ctx)
	}
	goOn := func(left int) error {
		if time.Since(begun) > patience {
			return fmt.Errorf("%w: %d traces are left", ErrBehind, left)
		}
		return nil
	}
	events, err := x.updateAll(ctx, workspace,
		pass{from: p.checked.Add(-clockSlack), to: never, stored: storedSoon, lag: lag, goOn: goOn})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy++
	if events < busyEvents {
		p.busy = 0
	}
	if err == nil {
		p.checked = checking
	}
	if err == nil && lag == 0 {
		p.whole = checking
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
				if err := x.round(ctx, workspace, p, followLag, stored, storeLag); err != nil && !errors.Is(err, ErrBehind) {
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
		if p.busy > 0 && time.Since(p.asked) < followFor {
			wanted[workspace.(string)] = p //nolint:forcetypeassert // as above
		}
		p.mu.Unlock()
	}
	return wanted
}

package analyzer

import (
	"context"
	"errors"
	"time"

	"github.com/synapsee/synapsee/internal/base/ops"
)

const (
	// backlogAge is how long the pipeline may take over what it holds before analysis stops for it. That goes by time,
	// not by a count of records, which a busy but healthy pipeline would always exceed.
	backlogAge = 5 * time.Second
	// Less work than leastWork earns no pause yet. Any more than mostWork at a stretch was a wait for a server.
	leastWork, mostWork = 100 * time.Millisecond, 10 * time.Second
)

var errBacklog = errors.New("the pipeline has a backlog")

// pacer keeps analysis to its share of the time, and behind ingest. It is not safe for concurrent use.
type pacer struct {
	share   float64
	catchUp func(context.Context) error
	// worked is the time spent since the last pause, up to workingSince, which is zero at rest.
	worked       time.Duration
	workingSince time.Time
}

// rest stops the count of the time worked.
func (p *pacer) rest() {
	if !p.workingSince.IsZero() {
		p.worked += min(time.Since(p.workingSince), mostWork)
	}
	p.workingSince = time.Time{}
}

// pauseIfOwed comes before each step of work.
func (p *pacer) pauseIfOwed(ctx context.Context) error {
	p.rest()
	if p.worked > leastWork {
		if err := p.pause(ctx); err != nil {
			return err
		}
	}
	p.workingSince = time.Now()
	return nil
}

// pause waits in proportion to the work done, and until the pipeline has stored all that it held at the call.
func (p *pacer) pause(ctx context.Context) error {
	until := time.Now().Add(time.Duration(float64(p.worked) * (1 - p.share) / p.share))
	p.worked = 0
	waiting, cancel := context.WithTimeout(ctx, backlogAge)
	defer cancel()
	err := p.catchUp(waiting)
	if err != nil && waiting.Err() != nil {
		return errBacklog
	}
	if err != nil {
		return err
	}
	return ops.Sleep(ctx, time.Until(until))
}

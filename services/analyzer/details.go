package analyzer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/base/ops"
)

// detailsChore reads the titles and attributes that the analysis has not. It keeps to the same share of the time, and
// stops for a backlog of ingest.
func (a *Analyzer) detailsChore() ops.Chore {
	p := &pacer{share: cmp.Or(a.cfg.Share, 0.25), catchUp: a.Admin.CatchUp}
	pause := func(ctx context.Context) error {
		p.rest()
		err := p.pause(ctx)
		p.workingSince = time.Now()
		return err
	}
	// What an earlier release has just stored may have its record already, and so would wait in vain.
	recent := true
	// Looking at all units is costly, but only that finds rows that were lost, or written by a clock far behind.
	var since, lookedAtAll time.Time
	return ops.Chore{Name: "read titles and attributes", Every: 2 * time.Minute, Do: func(ctx context.Context) error {
		defer p.rest()
		if time.Since(lookedAtAll) > time.Hour {
			since, lookedAtAll = time.Time{}, time.Now()
		}
		next, err := a.App.Details.Fill(ctx, since, recent, pause)
		since, recent = next, false
		if errors.Is(err, errBacklog) || errors.Is(err, details.ErrBehind) {
			return nil
		}
		return err
	}}
}

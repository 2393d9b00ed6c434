package analyzer

import (
	"context"
	"errors"
	"time"

	"github.com/synapsee/synapsee/internal/app/totals"
	"github.com/synapsee/synapsee/internal/base/ops"
)

// totalsChore keeps to a small share of the time, since reports are only slower while it trails.
func (a *Analyzer) totalsChore() ops.Chore {
	p := &pacer{share: 0.05, catchUp: a.Admin.CatchUp}
	keeper := &totals.Keeper{Store: a.App.Store, Quiet: time.Minute, Least: 200, Pause: p.pauseIfOwed}
	return ops.Chore{Name: "add up quiet sessions", Every: 30 * time.Second, Do: func(ctx context.Context) error {
		defer p.rest()
		err := keeper.Update(ctx, time.Now())
		if errors.Is(err, errBacklog) {
			return nil
		}
		return err
	}}
}

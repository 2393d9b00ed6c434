package gateway

import (
	"context"
	"fmt"
	"time"
)

const (
	watchInterval = 500 * time.Millisecond
	watchTimeout  = 10 * time.Second
)

// watch keeps outage and backlog current, so that a request is refused without waiting on Kafka.
// While no request comes and nothing is wrong, it asks Kafka nothing.
func (g *Gateway) watch(ctx context.Context) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var lastError string
	for {
		err := g.look(ctx)
		if err == nil {
			lastError = ""
		} else if ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			g.deps.Log.Warn("waiting for Kafka", "error", err)
		}
		g.flushNotices()
		g.rates.prune(time.Now())
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (g *Gateway) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	if g.outage.Load() != nil {
		// A broker may come back without its topics.
		if err := g.admin.EnsureTopics(ctx); err != nil {
			return err
		}
		g.outage.Store(nil)
		g.deps.Log.Debug("Kafka is available")
	}
	if g.cfg.MaxBacklog == 0 || !g.busy.Swap(false) && g.backlog.Load() == nil {
		return nil
	}
	progress, err := g.admin.Progress(ctx)
	if err != nil {
		return err
	}
	for _, stage := range progress.Stages {
		if stage.Lag > g.cfg.MaxBacklog {
			behind := unavailable(fmt.Sprintf("the %s is %d records behind", stage.Name, stage.Lag))
			if g.backlog.Swap(behind) == nil {
				g.deps.Log.Warn("the backlog is over --max-backlog; senders are told to retry", "stage",
					stage.Name, "lag", stage.Lag)
			}
			return nil
		}
	}
	g.backlog.Store(nil)
	return nil
}

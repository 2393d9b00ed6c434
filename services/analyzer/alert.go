package analyzer

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

// longestAlertLinger is a bound because a loop that lingers holds up its group's rebalancing.
const longestAlertLinger = 5 * time.Second

// alert queues a delivery for each changed session that is past a threshold, and passes on changes of settings.
func (a *Analyzer) alert(ctx context.Context, records []*kgo.Record) error {
	changed := map[string][]string{}
	for _, record := range records {
		session, valid := kafka.ChangedSession(record)
		switch {
		case !valid: // enqueue rejects it
		case session.ID == "":
			a.settingsChange.Signal()
		default:
			changed[session.Workspace] = append(changed[session.Workspace], session.ID)
		}
	}
	if a.cfg.AlertEvery == 0 || len(changed) == 0 {
		return nil
	}
	for workspace, ids := range changed {
		slices.Sort(ids)
		changed[workspace] = slices.Compact(ids)
	}
	found, err := a.alerts.CheckThresholds(ctx, changed, time.Now())
	if found {
		a.alertsDue.Signal()
	}
	return err
}

package alerts

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// CheckThresholds queues a delivery for each of some sessions, given by workspace, that is past an alert's threshold.
// It reports whether there was one, is safe to repeat, and may run beside a round.
func (w *Watcher) CheckThresholds(ctx context.Context, ids map[string][]string, now time.Time) (found bool, err error) {
	all, err := readAlerts(ctx, w.Store, "true")
	if err != nil {
		return false, err
	}
	for workspace, alerts := range all {
		alerts = slices.DeleteFunc(alerts, func(a Alert) bool { return !a.hasThreshold() })
		if len(alerts) == 0 {
			continue
		}
		for some := range slices.Chunk(ids[workspace], 1000) {
			loaded, err := w.loadSound(ctx, workspace, some)
			if err != nil {
				return found, err
			}
			r := round{Watcher: w, workspace: workspace, now: now}
			for _, session := range loaded {
				r.checkSession(session, alerts)
			}
			if err := (queue{w.Store, workspace}).add(ctx, r.found); err != nil {
				return found, err
			}
			found = found || len(r.found) > 0
		}
	}
	return found, nil
}

func (a Alert) hasThreshold() bool { return a.SpendUSD > 0 || a.Tokens > 0 || a.Failures > 0 }

// loadSound leaves out a session whose summary is damaged, which would otherwise stop all checks for good.
func (w *Watcher) loadSound(ctx context.Context, workspace string, ids []string) ([]*sessions.Whole, error) {
	loaded, err := w.Sessions.Load(ctx, workspace, ids...)
	if !errors.Is(err, store.ErrMalformedSummary) {
		return loaded, err
	}
	if len(ids) == 1 {
		w.Log.Error("a session's thresholds cannot be checked", "workspace", workspace, "session", ids[0], "error", err)
		return nil, nil
	}
	loaded, err = w.loadSound(ctx, workspace, ids[:len(ids)/2])
	if err != nil {
		return nil, err
	}
	more, err := w.loadSound(ctx, workspace, ids[len(ids)/2:])
	return append(loaded, more...), err
}

func (r *round) checkSession(w *sessions.Whole, alerts []Alert) {
	w = w.WithoutSuiteRuns()
	if w == nil || w.History != resolve.NoHistory {
		return
	}
	var bill pricing.Bill
	// A replay changes sessions too, but keeps the time at which their events were received.
	var received time.Time
	for _, unit := range w.Units {
		received = latest(received, unit.Received)
		bill.AddAll(r.Prices, &unit.Summary)
	}
	spend, usd, failures := bill.Spend(), 0.0, apitypes.FiguresOf(&w.Summary).Errors
	tokens := float64(spend.InputTokens + spend.OutputTokens)
	if spend.USD != nil {
		usd = *spend.USD
	}
	for _, a := range alerts {
		if !a.covers(w.Service) || received.Before(r.since(a).Truncate(time.Millisecond)) {
			continue
		}
		check := func(kind string, value, threshold float64, format string) {
			if threshold > 0 && value >= threshold {
				// The first unit stays the same when a placeholder session gets its real id.
				path := "/sessions/" + url.PathEscape(w.Session)
				r.found = append(r.found, a.delivery(r.now, kind, w.Units[0].Unit, path, apitypes.AlertEventData{
					SessionID: w.Session, Service: w.Service, Value: value, Threshold: threshold,
					Text: fmt.Sprintf("The session %s of %s has "+format+".", w.Session, w.Service, value, threshold),
				}))
			}
		}
		check("session.spend", usd, a.SpendUSD, "cost $%.4f, at a threshold of $%g")
		check("session.tokens", tokens, float64(a.Tokens), "used %.0f tokens, at a threshold of %.0f")
		check("session.failures", float64(failures), float64(a.Failures),
			"a failure count of %.0f, at a threshold of %.0f")
	}
}

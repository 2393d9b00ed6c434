package findings

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

const (
	// A service's usual runs are usualSample of the sessions in its latest usualWindow units. The very latest would not
	// do: in a busy service they have only just begun.
	usualSample, usualWindow = 200, 10_000
	usualLife                = 5 * time.Minute
)

type serviceKey struct{ workspace, service string }

type usualRuns struct {
	*rules.Usual
	read time.Time
}

// usualOf gives what readUsual has found, or nil.
func (s *Service) usualOf(workspace, service string) *rules.Usual {
	held, _ := s.usual.Get(serviceKey{workspace, service})
	return held.Usual
}

// readUsual learns what the runs of some services usually cost and take, unless it has lately. A service with too few
// runs is looked at each time, with one query for all. A failure only keeps the rules on outliers from being applied.
func (s *Service) readUsual(ctx context.Context, workspace string, services ...string) {
	services = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(services))), func(service string) bool {
		held, _ := s.usual.Get(serviceKey{workspace, service})
		return time.Since(held.read) < usualLife
	})
	if len(services) == 0 {
		return
	}
	if err := s.sampleUsual(ctx, workspace, services); err != nil && ctx.Err() == nil {
		s.Log.Warn("the usual runs could not be read, so outliers may be missed", "workspace", workspace, "error", err)
	}
}

func (s *Service) sampleUsual(ctx context.Context, workspace string, services []string) error {
	const runs = " FROM units WHERE workspace = ? AND active AND NOT suite_run AND "
	ready, err := store.Column[string](ctx, s.Store,
		"SELECT toString(service)"+runs+"has(?, service) GROUP BY service HAVING uniq(session_key) >= ?",
		workspace, services, rules.MinUsualRuns)
	if err != nil {
		return err
	}
	for _, service := range services {
		key := serviceKey{workspace, service}
		if !slices.Contains(ready, service) {
			s.usual.Remove(key)
			continue
		}
		ids, err := store.Column[string](ctx, s.Store, "SELECT session FROM (SELECT session"+runs+
			"service = ? ORDER BY started DESC LIMIT ?) "+
			"WHERE session != '' GROUP BY session ORDER BY xxh3(session) LIMIT ?",
			workspace, service, usualWindow, usualSample)
		if err != nil {
			return err
		}
		found, err := s.Sessions.Load(ctx, workspace, ids...)
		if err != nil {
			return err
		}
		// A session belongs to the service of its first unit.
		found = slices.DeleteFunc(found, func(w *sessions.Whole) bool { return w.Service != service })
		usual := rules.UsualOf(page.Map(found, summariesOf), s.Prices)
		if usual != nil || len(ids) == usualSample { // else the next few runs may be enough
			s.usual.Add(key, usualRuns{usual, time.Now()})
		}
	}
	return nil
}

func summariesOf(w *sessions.Whole) []*resolve.Summary {
	return page.Map(w.Units, func(u store.UnitSummary) *resolve.Summary { return &u.Summary })
}

func servicesOf(jobs []job) []string { return page.Map(jobs, func(j job) string { return j.Service }) }

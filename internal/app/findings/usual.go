package findings

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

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
	// usualPerLoad is how many services' samples are read with one query, and so held at once.
	usualPerLoad = 16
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

// usualIDs is the sample of a service that has enough runs.
type usualIDs struct {
	service  string
	sessions []string
}

func (s *Service) sampleUsual(ctx context.Context, workspace string, services []string) error {
	const query = `SELECT toString(service), arraySlice(arraySort(id -> xxh3(id), arrayFilter(id -> id != '',
			arrayDistinct(arrayMap(unit -> unit.2, groupArraySorted(?)((-started, session)))))), 1, ?)
		FROM units WHERE workspace = ? AND active AND NOT suite_run AND has(?, service)
		GROUP BY service HAVING uniq(session_key) >= ?`
	var samples []usualIDs
	args := []any{usualWindow, usualSample, workspace, services, rules.MinUsualRuns}
	err := s.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		var sample usualIDs
		err := rows.Scan(&sample.service, &sample.sessions)
		samples = append(samples, sample)
		return err
	})
	if err != nil {
		return err
	}
	for _, service := range services {
		if !slices.ContainsFunc(samples, func(sample usualIDs) bool { return sample.service == service }) {
			s.usual.Remove(serviceKey{workspace, service})
		}
	}
	for some := range slices.Chunk(samples, usualPerLoad) {
		if err := s.loadUsual(ctx, workspace, some); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) loadUsual(ctx context.Context, workspace string, samples []usualIDs) error {
	sampled := map[string][]string{} // a session's services
	for _, sample := range samples {
		for _, id := range sample.sessions {
			sampled[id] = append(sampled[id], sample.service)
		}
	}
	found, err := s.Sessions.Load(ctx, workspace, slices.Collect(maps.Keys(sampled))...)
	if err != nil {
		return err
	}
	runs := map[string][][]*resolve.Summary{}
	for _, w := range found {
		// A session belongs to the service of its first unit.
		if slices.Contains(sampled[w.Session], w.Service) {
			runs[w.Service] = append(runs[w.Service], summariesOf(w))
		}
	}
	for _, sample := range samples {
		usual := rules.UsualOf(runs[sample.service], s.Prices)
		if usual != nil || len(sample.sessions) == usualSample { // else the next few runs may be enough
			s.usual.Add(serviceKey{workspace, sample.service}, usualRuns{usual, time.Now()})
		}
	}
	return nil
}

func summariesOf(w *sessions.Whole) []*resolve.Summary {
	return page.Map(w.Units, func(u store.UnitSummary) *resolve.Summary { return &u.Summary })
}

func servicesOf(jobs []job) []string { return page.Map(jobs, func(j job) string { return j.Service }) }

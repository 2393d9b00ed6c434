package usage

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/app/totals"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// need is what a query wants of the entries.
type need struct {
	kinds []string
	// groupings are the names of what it tells apart.
	groupings []string
}

// The totals have model calls twice: by where they were made, and by person.
var (
	placeGroupings  = []string{"agent", "model", "service", "runtime", "environment", "build", "day", "hour"}
	personGroupings = []string{"person", "user", "model", "day", "hour"}
)

func (n need) within(groupings []string) bool {
	return !slices.ContainsFunc(n.groupings, func(name string) bool { return !slices.Contains(groupings, name) })
}

// totalKinds gives the kinds of rows in usage_totals that meet a need, or nil if none do.
func (s Scope) totalKinds(n need) []string {
	switch {
	case s.Among.SQL != "" || len(s.Attributes) > 0:
		return nil
	case s.User == "" && n.within(placeGroupings):
		return n.kinds
	case s.Runtime+s.Service+s.Environment+s.Build+s.Agent == "" && n.within(personGroupings) &&
		slices.Equal(n.kinds, []string{"model"}):
		return []string{"person"}
	}
	return nil
}

// read calls add with the scope's sources. It may do so again, and add must then start afresh.
func (r Reader) read(ctx context.Context, s Scope, n need, add func(sources) error) error {
	withPlan := func(plan totals.Plan) error {
		from, err := r.sources(ctx, s, n, plan)
		if err != nil {
			return err
		}
		return add(from)
	}
	if s.totalKinds(n) == nil {
		return withPlan(totals.Plan{})
	}
	return totals.Read(ctx, r.Store, s.Workspace, s.From, s.To, withPlan)
}

// totalsAsUses gives a row of usage_totals the columns of an entry of uses.
const totalsAsUses = ` FROM (SELECT user, runtime, environment, build, kind AS "uses.kind",
	agent_service AS "uses.service", agent AS "uses.agent", name AS "uses.name", detail AS "uses.detail",
	rate AS "uses.rate", hour AS "uses.hour", count AS "uses.count", failures AS "uses.failures",
	fresh AS "uses.fresh", cache_read AS "uses.cache_read", cache_write AS "uses.cache_write", output AS "uses.output",
	reasoning AS "uses.reasoning", cost_nano_usd AS "uses.cost_nano_usd", cache_write_hour AS "uses.cache_write_hour",
	audio_fresh AS "uses.audio_fresh", audio_cache_read AS "uses.audio_cache_read", audio_output AS "uses.audio_output",
	latency.1 AS "uses.latency_buckets", latency.2 AS "uses.latency_counts"
	FROM usage_totals WHERE %s)`

// totals is the entries of the sessions that a plan takes from the totals.
func (s Scope) totals(n need, plan totals.Plan) store.Condition {
	rows := append(sessions.UnitConditions(s.Workspace, s.Provenance, s.Among),
		store.Where("kind IN ?", s.totalKinds(n)), plan.Rows(slices.Contains(n.groupings, "hour")))
	return store.Format(totalsAsUses, store.All(append(rows, s.named("agent", "name")...)...))
}

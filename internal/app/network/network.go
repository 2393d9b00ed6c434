// Package network adds up who worked with whom and with what, over all that ClickHouse holds.
package network

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/app/totals"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Scope picks steps. A zero field does not narrow.
type Scope struct {
	Workspace string
	graph.Filter
	// Among is from sessions.Reader.Keys, or zero.
	Among store.Condition
}

// Read gives what graph.DB.Network would if the graph had no bound, and kept what has expired.
func Read(ctx context.Context, s *store.Store, scope Scope) (network graph.Network, err error) {
	read := func(plan totals.Plan) (err error) {
		network, err = scope.read(ctx, s, plan)
		return err
	}
	if scope.Session != "" || scope.Among.SQL != "" {
		err = read(totals.Plan{})
	} else {
		err = totals.Read(ctx, s, scope.Workspace, scope.From, scope.To, read)
	}
	return network, err
}

func (s Scope) read(ctx context.Context, tables *store.Store, plan totals.Plan) (graph.Network, error) {
	calls := totals.Calls{Workspace: s.Workspace, Units: s.units(plan), Within: s.during("started", "started")}
	steps, compositions := calls.Steps(), calls.Compositions()
	if plan.UsesTotals() {
		steps = store.Format("%s UNION ALL SELECT "+totals.StepColumns+" FROM network_totals WHERE %s",
			steps, plan.Rows(false))
		compositions = store.Format("%s UNION ALL SELECT "+totals.CompositionColumns+" FROM composition_totals WHERE %s",
			compositions, plan.Rows(false))
	}
	sum := graph.NewNetworkSum()
	var formed []graph.Composition
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.addSteps(ctx, tables, steps, sum) })
	group.Go(func() (err error) {
		formed, err = s.compositions(ctx, tables, compositions)
		return err
	})
	if err := group.Wait(); err != nil {
		return graph.Network{}, err
	}
	for _, c := range formed {
		sum.AddComposition(c)
	}
	return sum.Network(), nil
}

// units selects the sessions that are read step by step.
func (s Scope) units(plan totals.Plan) store.Condition {
	if plan.UsesTotals() {
		return plan.Rest()
	}
	own := store.Where("workspace = ?", s.Workspace)
	var sessions []store.Condition
	if s.Session != "" {
		sessions = append(sessions, store.Where("session_key = ?", store.SessionKey(s.Session)))
	} else if !s.From.IsZero() || !s.To.IsZero() {
		sessions = append(sessions, store.Format("session_key IN (SELECT session_key FROM units WHERE %s AND %s)",
			own, s.during("started", "greatest(ended, evaluated)")))
	}
	if s.Among.SQL != "" {
		sessions = append(sessions, store.Format("session_key IN (%s)", s.Among))
	}
	if len(sessions) == 0 {
		return store.Where("true")
	}
	// An earlier revision of a unit may have been of another session, so the one that counts is asked again.
	where := store.All(sessions...)
	return store.Format(`unit_key IN (SELECT unit_key FROM units FINAL
		PREWHERE %s AND unit_key IN (SELECT unit_key FROM units WHERE %s AND %s) WHERE %s)`, own, own, where, where)
}

// during is a condition on SQL for a start and an end.
func (s Scope) during(start, end string) store.Condition {
	var bounds []store.Condition
	if !s.From.IsZero() {
		bounds = append(bounds, store.Where(end+" >= ?", s.From.UnixNano()))
	}
	if !s.To.IsZero() {
		bounds = append(bounds, store.Where(start+" < ?", s.To.UnixNano()))
	}
	return store.All(bounds...)
}

// picks is a condition on a step, by SQL for its service and runtime and for whether it has a given agent.
func (s Scope) picks(service, runtime string, agent store.Condition) store.Condition {
	var conditions []store.Condition
	if s.Service != "" {
		conditions = append(conditions, store.Where(service+" = ?", s.Service))
	}
	if s.Runtime != "" {
		conditions = append(conditions, store.Where(runtime+" = ?", s.Runtime))
	}
	if s.Agent != "" {
		conditions = append(conditions, agent)
	}
	return store.All(conditions...)
}

func (s Scope) addSteps(ctx context.Context, tables *store.Store, from store.Condition, sum graph.NetworkSum) error {
	agent := store.Where("agent = ? OR step != 'tool' AND name = ?", s.Agent, s.Agent)
	query := store.Format(`SELECT step, service, agent, to_service, name, sum(count), sum(failures)
		FROM (%s) WHERE %s GROUP BY ALL`, from, s.picks("service", "runtime", agent))
	return tables.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var step string
		var by, to resolve.Agent
		var tally graph.Tally
		if err := rows.Scan(&step, &by.Service, &by.Name, &to.Service, &to.Name, &tally.Count, &tally.Failures); err != nil {
			return err
		}
		switch step {
		case store.KindRun:
			sum.AddRuns(by, tally)
		case store.KindTool:
			sum.AddCalls(by, to.Name, tally)
		default:
			sum.AddMessages(by, to, step, tally)
		}
		return nil
	})
}

// compositions counts the sessions with a run that is picked. A session fails if one of those does.
func (s Scope) compositions(
	ctx context.Context, tables *store.Store, from store.Condition,
) (all []graph.Composition, err error) {
	query := store.Format(`WITH arrayFilter(run -> %s, runs) AS picked
		SELECT arrayMap(member -> member.1, members), arrayMap(member -> member.2, members),
			minIf(composition, composition != ''), sum(count), sumIf(count, arrayExists(run -> run.4, picked))
		FROM (%s) WHERE notEmpty(picked) GROUP BY members`,
		s.picks("run.1", "run.3", store.Where("run.2 = ?", s.Agent)), from)
	err = tables.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var c graph.Composition
		var services, names []string
		if err := rows.Scan(&services, &names, &c.Name, &c.Sessions.Count, &c.Sessions.Failures); err != nil {
			return err
		}
		for i, name := range names {
			c.Members = append(c.Members, resolve.Agent{Service: services[i], Name: name})
		}
		all = append(all, c)
		return nil
	})
	return all, err
}

package sessions

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

func (w *Whole) byAgent(prices *pricing.Table) []apitypes.AgentShare {
	runs, bills := map[string]int64{}, map[string]pricing.Bill{}
	for _, unit := range w.Units {
		for _, use := range unit.Agents {
			runs[use.Agent.Name] += use.Count
		}
		for _, use := range unit.Models {
			bill := bills[use.Agent.Name]
			bill.Add(prices, &use)
			bills[use.Agent.Name] = bill
		}
	}
	return page.Map(slices.Sorted(maps.Keys(runs)), func(name string) apitypes.AgentShare {
		return apitypes.AgentShare{Agent: name, Runs: runs[name], Spend: bills[name].Spend()}
	})
}

func (r *Reader) traces(ctx context.Context, workspace string, w *Whole) ([]apitypes.SessionTrace, error) {
	traces := []apitypes.SessionTrace{}
	for _, unit := range w.Units {
		if facts.IsExpiredUnit(unit.Unit) {
			continue
		}
		if _, isSession := facts.SessionOfUnit(unit.Unit); !isSession {
			f := apitypes.FiguresOf(&unit.Summary)
			traces = append(traces, apitypes.SessionTrace{
				TraceID: facts.SourceUnit(unit.Unit), Start: apitypes.Time(unit.Start),
				DurationMS: apitypes.Milliseconds(unit.End - unit.Start), Events: f.Events, Agents: f.Agents,
				Errors: f.Errors,
			})
		} else if len(unit.Traces) > 0 {
			var batches []*pb.UnitFacts
			if err := r.Store.LoadSteps(ctx, []store.UnitID{unit.UnitID}, func(b *pb.UnitFacts) { batches = append(batches, b) }); err != nil {
				return nil, err
			}
			traces = append(traces, tracesWithin(resolve.Explain(unit.Unit, batches...))...)
		}
	}
	slices.SortFunc(traces, func(a, b apitypes.SessionTrace) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID))
	})
	// An application's spans may share a trace with a session that is a unit.
	listed := map[string]bool{}
	return slices.DeleteFunc(traces, func(t apitypes.SessionTrace) bool {
		again := listed[t.TraceID]
		listed[t.TraceID] = true
		return again
	}), nil
}

// tracesWithin lists the traces of a unit that is a session, whose summary has only their ids.
func tracesWithin(unit *resolve.Resolved) (traces []apitypes.SessionTrace) {
	type extent struct {
		start, end, events, errors int64
		agents                     []string
	}
	extents := map[event.TraceID]*extent{}
	widen := func(id event.TraceID, start, end int64) *extent {
		if extents[id] == nil {
			extents[id] = &extent{start: start, end: end}
		}
		e := extents[id]
		e.start, e.end = min(e.start, start), max(e.end, end)
		return e
	}
	step := func(s *resolve.Step, run *resolve.Run) {
		e := widen(s.TraceID, s.Start, s.End)
		if e.agents = append(e.agents, run.Agent.Name); s.Failed {
			e.errors++
		}
	}
	for _, part := range unit.Parts {
		for _, p := range part.Events {
			widen(p.TraceID, p.Facts.Start, p.Facts.Start+p.Facts.Duration).events++
		}
		for _, run := range part.Runs {
			step(&run.Step, run)
		}
		for _, call := range part.ModelCalls {
			step(&call.Step, call.Run)
		}
		for _, call := range part.ToolCalls {
			step(&call.Step, call.Run)
		}
	}
	// The summary leaves out the turn of events that are part of no run, such as those of start-up.
	for _, id := range unit.Summary.Traces {
		e := extents[id]
		if e == nil { // a derived id, of a turn whose real one has come
			continue
		}
		slices.Sort(e.agents)
		traces = append(traces, apitypes.SessionTrace{
			TraceID: id.String(), Start: apitypes.Time(e.start),
			DurationMS: apitypes.Milliseconds(e.end - e.start), Events: e.events,
			Agents: page.NotNil(slices.Compact(e.agents)), Errors: e.errors,
		})
	}
	return traces
}

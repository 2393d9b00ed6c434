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
)

func (w *Whole) byAgent(prices *pricing.Table) []apitypes.AgentShare {
	runs, bills := map[resolve.Agent]int64{}, map[resolve.Agent]pricing.Bill{}
	for _, unit := range w.Units {
		for _, use := range unit.Agents {
			runs[use.Agent] += use.Count
		}
		for _, use := range unit.Models {
			bill := bills[use.Agent]
			bill.Add(prices, &use)
			bills[use.Agent] = bill
		}
	}
	agents := slices.SortedFunc(maps.Keys(runs), resolve.Agent.Compare)
	namesakes := apitypes.Namesakes(agents)
	return page.Map(agents, func(agent resolve.Agent) apitypes.AgentShare {
		share := apitypes.AgentShare{Agent: agent.Name, Runs: runs[agent], Spend: bills[agent].Spend()}
		if namesakes[agent.Name] {
			share.Service = agent.Service
		}
		return share
	})
}

// ContextSizes gives the size of each model call's prompt that is known, in order of start.
func (r *Reader) ContextSizes(ctx context.Context, w *Whole) ([]apitypes.ContextSize, error) {
	sizes := []apitypes.ContextSize{}
	err := r.Store.EachCall(ctx, w.Units, store.KindModel, func(c *store.Call) {
		if c.Tokens.Input() > 0 {
			sizes = append(sizes, apitypes.ContextSize{
				Agent: c.Agent, TraceID: c.TraceID().String(), SpanID: event.SpanID(c.SpanID).String(),
				Time: apitypes.Time(c.Start), InputTokens: c.Tokens.Input(),
			})
		}
	})
	slices.SortFunc(sizes, func(a, b apitypes.ContextSize) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.SpanID, b.SpanID))
	})
	return sizes, err
}

func (r *Reader) traces(ctx context.Context, w *Whole) ([]apitypes.SessionTrace, error) {
	traces := []apitypes.SessionTrace{}
	var wholeSessions []store.UnitSummary
	for _, unit := range w.Units {
		if _, isSession := facts.SessionOfUnit(unit.Unit); isSession {
			wholeSessions = append(wholeSessions, unit)
		} else if !facts.IsExpiredUnit(unit.Unit) {
			f := apitypes.FiguresOf(&unit.Summary)
			traces = append(traces, apitypes.SessionTrace{
				TraceID: facts.SourceUnit(unit.Unit), Start: apitypes.Time(unit.Start),
				DurationMS: apitypes.Milliseconds(unit.End - unit.Start), Events: f.Events, Agents: f.Agents,
				Errors: f.Errors,
			})
		}
	}
	var failure error
	err := r.Store.EachCall(ctx, wholeSessions, store.KindTrace, func(c *store.Call) {
		x, err := c.Extent()
		failure = cmp.Or(failure, err)
		traces = append(traces, apitypes.SessionTrace{
			TraceID: x.TraceID.String(), Start: apitypes.Time(x.Start), Events: x.Events,
			DurationMS: apitypes.Milliseconds(x.End - x.Start), Agents: page.NotNil(x.Agents), Errors: x.Errors,
		})
	})
	if err := cmp.Or(err, failure); err != nil {
		return nil, err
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

package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/facts"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/proto/pb"
)

// SessionDetail is a summary with what is too long for a list.
type SessionDetail struct {
	Session
	ByAgent       []AgentShare   `json:"by_agent"`
	Traces        []SessionTrace `json:"traces" doc:"In order of start."`
	EventsExpired string         `json:"events_expired" enum:"none,some,all" doc:"Whether retention has removed events. The figures still count them, but traces, search and the graph do not."`
}

// AgentShare is one agent's part of a session.
type AgentShare struct {
	Agent string `json:"agent"`
	Runs  int64  `json:"runs"`
	pricing.Spend
}

// SessionTrace is one of a session's traces, real or derived from logs.
type SessionTrace struct {
	TraceID    string    `json:"trace_id"`
	Start      time.Time `json:"start"`
	DurationMS float64   `json:"duration_ms"`
	Events     int64     `json:"events"`
	Agents     []string  `json:"agents"`
	Errors     int64     `json:"errors"`
}

func (w *Whole) byAgent(prices *pricing.Table) []AgentShare {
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
	return page.Map(slices.Sorted(maps.Keys(runs)), func(name string) AgentShare { return AgentShare{name, runs[name], bills[name].Spend()} })
}

func (r *Reader) traces(ctx context.Context, workspace string, w *Whole) ([]SessionTrace, error) {
	traces := []SessionTrace{}
	for _, unit := range w.Units {
		if facts.IsExpiredUnit(unit.Unit) {
			continue
		}
		if _, isSession := facts.SessionOfUnit(unit.Unit); !isSession {
			f := FiguresOf(&unit.Summary)
			traces = append(traces, SessionTrace{unit.Unit, Time(unit.Start), Milliseconds(unit.End - unit.Start), f.Events, f.Agents, f.Errors})
		} else if len(unit.Traces) > 0 {
			var batches []*pb.UnitFacts
			if err := r.Store.LoadSteps(ctx, []store.UnitID{unit.UnitID}, func(b *pb.UnitFacts) { batches = append(batches, b) }); err != nil {
				return nil, err
			}
			traces = append(traces, tracesWithin(resolve.Explain(unit.Unit, batches...))...)
		}
	}
	slices.SortFunc(traces, func(a, b SessionTrace) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID))
	})
	// An application's spans may share a trace with a session that is a unit.
	listed := map[string]bool{}
	return slices.DeleteFunc(traces, func(t SessionTrace) bool {
		again := listed[t.TraceID]
		listed[t.TraceID] = true
		return again
	}), nil
}

// tracesWithin lists the traces of a unit that is a session, whose summary has only their ids.
func tracesWithin(unit *resolve.Resolved) (traces []SessionTrace) {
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
		traces = append(traces, SessionTrace{id.String(), Time(e.start), Milliseconds(e.end - e.start), e.events, page.NotNil(slices.Compact(e.agents)), e.errors})
	}
	return traces
}

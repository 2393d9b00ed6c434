package sessions

import (
	"context"
	"fmt"
	"math"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Trace loads a trace by its id, real or derived.
func (l Loader) Trace(ctx context.Context, workspace string, id event.TraceID) (*Load, error) {
	if id.IsZero() { // under which the store keeps all events that have no trace
		return nil, fmt.Errorf("%w: no trace has an id of all zeros", ErrNoEvents)
	}
	d := l.Begin()
	if err := d.loadTrace(ctx, workspace, id); err != nil {
		d.Close()
		return nil, fmt.Errorf("trace %s in the workspace %s: %w", id, workspace, err)
	}
	return d, nil
}

func (d *Load) loadTrace(ctx context.Context, workspace string, id event.TraceID) error {
	if err := d.addSelection(ctx, store.Selection{Workspace: workspace, Traces: []event.TraceID{id}}); err != nil {
		return err
	}
	units := d.builder.Units()
	if len(units) == 0 { // no event has this id, so it is derived
		summaries, err := d.store.TraceUnits(ctx, workspace, id)
		if err != nil {
			return err
		}
		for _, s := range summaries {
			units = append(units, s.Unit)
		}
	}
	for _, unit := range units {
		session, isSession := facts.SessionOfUnit(unit)
		if !isSession {
			continue
		}
		var err error
		if id, err = d.addTurn(ctx, workspace, session, id); err != nil {
			return err
		}
	}
	return d.set(d.builder.BuildTrace(id))
}

func (d *Load) addSelection(ctx context.Context, selection store.Selection) error {
	bundles, err := d.Fetch(ctx, maxLoadBytes, func(visit func(*pb.Bundle) error) error {
		return d.store.EachBundle(ctx, selection, visit)
	})
	if err != nil {
		return err
	}
	return d.add(ctx, bundles)
}

// addTurn adds a session's facts, which say what belongs to the trace, and its events of that time that
// have no trace id. It gives the trace's real id, should one have come since id was derived.
func (d *Load) addTurn(ctx context.Context, workspace, session string, id event.TraceID) (event.TraceID, error) {
	unit := facts.SessionUnit(session)
	batches, err := d.addFacts(ctx, workspace, unit)
	if err != nil {
		return id, err
	}
	selection := store.Selection{Workspace: workspace, From: math.MaxInt64, To: math.MinInt64}
	for _, part := range resolve.Explain(unit, batches...).Parts {
		if real, replaced := part.RealTraces[id]; replaced {
			id, selection.Traces = real, []event.TraceID{real}
		}
		for _, p := range part.Events {
			if f := p.Facts; p.TraceID == id && len(f.Context.TraceId) == 0 {
				selection.Session = session
				selection.From, selection.To = min(selection.From, f.Start), max(selection.To, f.Start+f.Duration)
			}
		}
	}
	return id, d.addSelection(ctx, selection)
}

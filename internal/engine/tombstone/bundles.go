package tombstone

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Bundles gives the bundles without the events that are deleted.
func (f *Filter) Bundles(ctx context.Context, bundles []*pb.Bundle) ([]*pb.Bundle, error) {
	workspaces, err := f.workspaces(ctx)
	if err != nil || len(workspaces) == 0 {
		return bundles, err
	}
	stones := cutoffs{}
	for _, b := range bundles {
		if workspaces[b.Workspace] != 0 {
			stones.want(b.Workspace, 0, traceKey(b.TraceId), PartKey(traceKey(b.TraceId)), SessionKey(b.Session))
		}
	}
	if err := f.lookUp(ctx, stones, "true"); err != nil || len(stones) == 0 {
		return bundles, err
	}

	var kept, doubtful []*pb.Bundle
	var reader bundle.Reader
	events, caught := cutoffs{}, map[Deletion]map[Kind][]uint64{}
	for _, b := range bundles {
		session := SessionKey(b.Session)
		switch cutoff := stones.of(b.Workspace, 0, session); {
		case stones.of(b.Workspace, traceKey(b.TraceId)) != 0:
		case cutoff.Covers(b.Received):
			// It was in flight. Should it be sent again, only its ids will tell.
			d := Deletion{Workspace: b.Workspace, Cutoff: cutoff}
			if caught[d] == nil {
				caught[d] = map[Kind][]uint64{}
			}
			keys := caught[d]
			if len(b.TraceId) > 0 && stones.of(b.Workspace, 0).Covers(b.Received) {
				keys[Trace] = append(keys[Trace], traceKey(b.TraceId))
				continue
			}
			if stones.of(b.Workspace, session) == 0 {
				keys[Session] = append(keys[Session], session)
			}
			_ = reader.Each(b, func(e *event.Event) { keys[Event] = append(keys[Event], EventKey(e)) }) // what is damaged cannot be read later either
		case stones.of(b.Workspace, session) != 0 || (len(b.TraceId) == 0 && workspaces[b.Workspace] != 0):
			doubtful = append(doubtful, b)
			_ = reader.Each(b, func(e *event.Event) { events.want(b.Workspace, EventKey(e)) })
		default:
			kept = append(kept, b)
		}
	}
	for d, keys := range caught {
		if err := d.Add(ctx, f.Store, keys); err != nil {
			return nil, err
		}
	}
	if err := f.lookUp(ctx, events, "true"); err != nil {
		return nil, err
	}
	for _, b := range doubtful {
		kept = append(kept, bundle.Without(b,
			func(e *event.Event) bool { return events.of(b.Workspace, EventKey(e)) != 0 })...)
	}
	return f.withoutPartial(ctx, stones, kept)
}

// withoutPartial takes out what it can tell is deleted of the traces that are deleted in part. The ingestor has the
// last word, and has the rest removed.
func (f *Filter) withoutPartial(ctx context.Context, stones cutoffs, bundles []*pb.Bundle) ([]*pb.Bundle, error) {
	var traces []store.UnitID
	var gatherer *facts.Gatherer
	for _, b := range bundles {
		if len(b.TraceId) == 0 || stones.of(b.Workspace, PartKey(traceKey(b.TraceId))) == 0 {
			continue
		}
		if gatherer == nil {
			gatherer = facts.NewGatherer()
		}
		traces = append(traces, traceOf(b.Workspace, b.TraceId))
		_ = gatherer.Add(b) // what is damaged cannot be read later either
	}
	if gatherer == nil {
		return bundles, nil
	}
	partials, err := f.partials(ctx, stones, traces, gatherer.TakeFacts())
	var kept []*pb.Bundle
	for _, b := range bundles {
		kept = append(kept, partials.Without(b)...)
	}
	return kept, err
}

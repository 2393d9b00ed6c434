package ingestor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/facts"
	"github.com/synapsee/synapsee/internal/graph"
	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/proto/pb"
)

// handle writes one poll to both stores.
func (in *Ingestor) handle(ctx context.Context, records []*kgo.Record) error {
	begun := time.Now()
	var rejects kafka.Rejects
	batches := make([]*pb.UnitFacts, 0, len(records))
	for _, record := range records {
		if batch, err := facts.Decode(record.Value); err != nil {
			rejects.Add(record, err)
		} else {
			batches = append(batches, batch)
		}
	}
	units, err := in.storeFacts(ctx, batches)
	if err != nil {
		return err
	}
	if err := in.storeResolved(ctx, units); err != nil {
		return err
	}
	if err := in.Graph.Advance(ctx, spansOf(records), begun); err != nil {
		return err
	}
	in.cache.put(units)
	return rejects.Err()
}

func idOf(batch *pb.UnitFacts) store.UnitID {
	return store.UnitID{Workspace: batch.Workspace, Unit: batch.Unit}
}

// storeFacts adds the facts to their units, stores those that are new, and returns the units.
func (in *Ingestor) storeFacts(ctx context.Context, batches []*pb.UnitFacts) ([]*unit, error) {
	var units []*unit
	byID, missing := map[store.UnitID]*unit{}, map[store.UnitID]*unit{}
	for _, batch := range batches {
		id := idOf(batch)
		if byID[id] != nil {
			continue
		}
		u := in.cache.take(id)
		if u == nil {
			u = newUnit(id)
			missing[id] = u
		}
		byID[id], units = u, append(units, u)
	}
	if err := in.load(ctx, missing); err != nil {
		return nil, err
	}
	for _, batch := range batches {
		u := byID[idOf(batch)]
		// After a replay, live facts join its generation: in an earlier one they would not raise the revision.
		batch.Generation = max(batch.Generation, u.Generation())
		batch.Facts = u.Add(batch)
		u.unwritten = u.unwritten || len(batch.Facts) > 0
	}
	return units, in.Store.InsertSteps(ctx, batches)
}

// load gives units their stored facts.
func (in *Ingestor) load(ctx context.Context, units map[store.UnitID]*unit) error {
	return in.Store.LoadSteps(ctx, slices.Collect(maps.Keys(units)), func(batch *pb.UnitFacts) { units[idOf(batch)].Add(batch) })
}

// storeResolved writes the summaries and then the graph: a repair goes by the summaries to find what the graph may lack.
func (in *Ingestor) storeResolved(ctx context.Context, units []*unit) error {
	var summaries []store.UnitSummary
	byWorkspace := map[string][]graph.Unit{}
	for _, u := range units {
		if !u.unwritten {
			continue
		}
		u.unwritten = false
		resolved := u.Resolve()
		summaries = append(summaries, store.UnitSummary{UnitID: u.id, Revision: resolved.Revision, Written: time.Now(), Summary: resolved.Summary})
		byWorkspace[u.id.Workspace] = append(byWorkspace[u.id.Workspace], graph.Unit{Resolved: resolved, Ledger: &u.ledger})
	}
	if err := in.Store.InsertSummaries(ctx, summaries); err != nil {
		return err
	}
	for workspace, units := range byWorkspace {
		if err := in.Graph.Write(ctx, workspace, units); err != nil {
			return err
		}
	}
	return nil
}

// spansOf gives the offsets that the records cover. Each partition's come in order.
func spansOf(records []*kgo.Record) []graph.Span {
	spans := map[int32]graph.Span{}
	for _, r := range records {
		span, seen := spans[r.Partition]
		if !seen {
			span = graph.Span{Partition: r.Partition, First: r.Offset}
		}
		span.Next = r.Offset + 1
		spans[r.Partition] = span
	}
	return slices.Collect(maps.Values(spans))
}

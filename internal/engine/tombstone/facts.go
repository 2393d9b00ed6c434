package tombstone

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Facts takes the facts of deleted events out of the batches. It also gives the cutoff of each unit that has one:
// what the caller holds or loads of that unit from before it is deleted.
func (f *Filter) Facts(ctx context.Context, batches []*pb.UnitFacts) ([]*pb.UnitFacts, map[store.UnitID]Cutoff, error) {
	workspaces, err := f.workspaces(ctx)
	if err != nil || len(workspaces) == 0 {
		return batches, nil, err
	}
	stones := cutoffs{}
	for _, b := range batches {
		if workspaces[b.Workspace] == 0 {
			continue
		}
		stones.want(b.Workspace, 0, store.UnitKey(b.Unit))
		var last *pb.Context
		for _, fact := range b.Facts {
			if fact.Context != last {
				last = fact.Context
				stones.want(b.Workspace, traceKey(last.TraceId))
			}
		}
	}
	if err := f.lookUp(ctx, stones, "true"); err != nil || len(stones) == 0 {
		return batches, nil, err
	}

	keyOf := func(fact *pb.Facts) uint64 { return eventKey(event.TraceIDOf(fact.Context.TraceId), fact.EventId) }
	units, events := map[store.UnitID]Cutoff{}, cutoffs{}
	for _, b := range batches {
		own := stones.of(b.Workspace, store.UnitKey(b.Unit))
		cutoff := max(own, stones.of(b.Workspace, 0))
		units[store.UnitID{Workspace: b.Workspace, Unit: b.Unit}] = cutoff
		if cutoff.Covers(b.Received) {
			b.Facts = nil
		}
		for i := 0; own != 0 && i < len(b.Facts); i++ {
			events.want(b.Workspace, keyOf(b.Facts[i]))
		}
	}
	if err := f.lookUp(ctx, events, "true"); err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(batches, func(b *pb.UnitFacts) bool {
		if _, isSession := facts.SessionOfUnit(b.Unit); isSession && workspaces[b.Workspace] != 0 {
			b.Facts = slices.DeleteFunc(b.Facts, func(fact *pb.Facts) bool {
				return events.of(b.Workspace, keyOf(fact)) != 0 || stones.of(b.Workspace, traceKey(fact.Context.TraceId)) != 0
			})
		}
		return len(b.Facts) == 0
	}), units, nil
}

// Cutoffs gives what Facts does, for units alone.
func (f *Filter) Cutoffs(ctx context.Context, units []store.UnitID) (map[store.UnitID]Cutoff, error) {
	batches := make([]*pb.UnitFacts, len(units))
	for i, id := range units {
		batches[i] = &pb.UnitFacts{Workspace: id.Workspace, Unit: id.Unit}
	}
	_, found, err := f.Facts(ctx, batches)
	return found, err
}

// Stragglers picks the units that turn out to be of a deleted session or person, though the deletion did not know them:
// their events were in flight, or had not yet named the session. It has them deleted too.
// since gives the Unix nanoseconds at which a unit began to arrive.
func (f *Filter) Stragglers(ctx context.Context, units []store.UnitSummary, since func(store.UnitID) int64) (map[store.UnitID]bool, error) {
	workspaces, err := f.workspaces(ctx)
	if err != nil || len(workspaces) == 0 {
		return nil, err
	}
	stones := cutoffs{}
	for _, u := range units {
		if u.Session != "" && workspaces[u.Workspace].Covers(since(u.UnitID)) {
			stones.want(u.Workspace, SessionKey(u.Session), UserKey(u.User))
		}
	}
	if err := f.lookUp(ctx, stones, "NOT expiry"); err != nil || len(stones) == 0 {
		return nil, err
	}
	stragglers, found := map[store.UnitID]bool{}, map[Deletion]map[Kind][]uint64{}
	for _, u := range units {
		d := Deletion{Workspace: u.Workspace, Cutoff: stones.of(u.Workspace, SessionKey(u.Session), UserKey(u.User))}
		if u.Session == "" || !d.Cutoff.Covers(since(u.UnitID)) {
			continue
		}
		if stragglers[u.UnitID] = true; found[d] == nil {
			found[d] = map[Kind][]uint64{}
		}
		if session := SessionKey(u.Session); stones.of(u.Workspace, session) < d.Cutoff {
			found[d][Session] = append(found[d][Session], session)
		}
		if _, isSession := facts.SessionOfUnit(u.Unit); !isSession {
			found[d][Trace] = append(found[d][Trace], store.UnitKey(u.Unit))
		}
	}
	for d, keys := range found {
		if err := d.handOver(ctx, f.Store, keys); err != nil {
			return nil, err
		}
	}
	return stragglers, nil
}

package tombstone

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Removed is what is deleted of a unit.
type Removed struct {
	// Cutoff covers what the caller holds or loads of the unit from before it.
	Cutoff Cutoff
	// Partial is set for a trace that is deleted in part. It is good for this batch only.
	Partial *Partial
}

// Facts takes the facts of deleted events out of the batches, and says what is deleted of their units.
// A batch stays, though empty, if stored facts of its unit have turned out to be deleted.
func (f *Filter) Facts(
	ctx context.Context, batches []*pb.UnitFacts,
) ([]*pb.UnitFacts, map[store.UnitID]Removed, error) {
	workspaces, err := f.workspaces(ctx)
	if err != nil || len(workspaces) == 0 {
		return batches, nil, err
	}
	stones := cutoffs{}
	var traces []store.UnitID
	for _, b := range batches {
		if workspaces[b.Workspace] == 0 {
			continue
		}
		stones.want(b.Workspace, 0, store.UnitKey(b.Unit), PartKey(store.UnitKey(b.Unit)))
		traces = append(traces, store.UnitID{Workspace: b.Workspace, Unit: b.Unit})
		var last *pb.Context
		for _, fact := range b.Facts {
			if fact.Context != last {
				last = fact.Context
				stones.want(b.Workspace, traceKey(last.TraceId), PartKey(traceKey(last.TraceId)))
				traces = append(traces, traceOf(b.Workspace, last.TraceId))
			}
		}
	}
	if err := f.lookUp(ctx, stones, "true"); err != nil || len(stones) == 0 {
		return batches, nil, err
	}

	keyOf := func(fact *pb.Facts) uint64 { return eventKey(event.TraceIDOf(fact.Context.TraceId), fact.EventId) }
	units, events := map[store.UnitID]Removed{}, cutoffs{}
	for _, b := range batches {
		own := stones.of(b.Workspace, store.UnitKey(b.Unit))
		cutoff := max(own, stones.of(b.Workspace, 0))
		units[store.UnitID{Workspace: b.Workspace, Unit: b.Unit}] = Removed{Cutoff: cutoff}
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
	partials, err := f.partials(ctx, stones, traces, batches)
	if err != nil {
		return nil, nil, err
	}
	for id, p := range partials {
		units[id] = Removed{Cutoff: units[id].Cutoff, Partial: p}
		if err := p.handOver(ctx, f.Store); err != nil {
			return nil, nil, err
		}
	}
	return slices.DeleteFunc(batches, func(b *pb.UnitFacts) bool {
		partials.Drop(b)
		if p := partials[store.UnitID{Workspace: b.Workspace, Unit: b.Unit}]; p != nil && p.Stale {
			return false
		}
		if _, isSession := facts.SessionOfUnit(b.Unit); isSession && workspaces[b.Workspace] != 0 {
			b.Facts = slices.DeleteFunc(b.Facts, func(fact *pb.Facts) bool {
				return events.of(b.Workspace, keyOf(fact)) != 0 || stones.of(b.Workspace, traceKey(fact.Context.TraceId)) != 0
			})
		}
		return len(b.Facts) == 0
	}), units, nil
}

// Removed gives what Facts does, for units alone.
func (f *Filter) Removed(ctx context.Context, units []store.UnitID) (map[store.UnitID]Removed, error) {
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
func (f *Filter) Stragglers(
	ctx context.Context, units []store.UnitSummary, since func(store.UnitID) int64,
) (map[store.UnitID]bool, error) {
	workspaces, err := f.workspaces(ctx)
	if err != nil || len(workspaces) == 0 {
		return nil, err
	}
	stones := cutoffs{}
	for _, u := range units {
		if (u.Session != "" || u.User != "") && workspaces[u.Workspace].Covers(since(u.UnitID)) {
			stones.want(u.Workspace, SessionKey(u.Session), UserKey(u.User))
		}
	}
	if err := f.lookUp(ctx, stones, "NOT expiry"); err != nil || len(stones) == 0 {
		return nil, err
	}
	stragglers := map[store.UnitID]bool{}
	sessions, targets := map[Deletion][]uint64{}, map[Deletion][]Target{}
	for _, u := range units {
		session, user := SessionKey(u.Session), UserKey(u.User)
		d := Deletion{Workspace: u.Workspace, Cutoff: stones.of(u.Workspace, session, user)}
		if !d.Cutoff.Covers(since(u.UnitID)) {
			continue
		}
		stragglers[u.UnitID] = true
		sessions[d] = append(sessions[d], session)
		if _, isSession := facts.SessionOfUnit(u.Unit); isSession {
			continue
		}
		target := Target{Unit: u.Unit, Session: u.Session}
		if stones.of(u.Workspace, user) != 0 {
			target.User = u.User
		}
		targets[d] = append(targets[d], target)
	}
	for d, sessions := range sessions {
		keys, err := d.KeysFor(ctx, f.Store, targets[d])
		if err != nil {
			return nil, err
		}
		keys[Session] = slices.DeleteFunc(sessions, func(key uint64) bool {
			return key == SessionKey("") || stones.of(d.Workspace, key) >= d.Cutoff
		})
		if err := d.handOver(ctx, f.Store, keys); err != nil {
			return nil, err
		}
	}
	return stragglers, nil
}

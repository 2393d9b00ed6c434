package tombstone

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/proto/pb"
)

// Target is a unit to delete that is a trace, or a share of one.
type Target struct {
	Unit, Session string
	// User is set if it is the person who is deleted. Without a Session, the target is what the trace has of them.
	User string
}

func (t Target) isPerson() bool { return t.Session == "" && t.User != "" }

// TargetsAtOnce bounds the traces whose facts KeysFor holds.
const TargetsAtOnce = 500

// KeysFor gives the tombstones that delete some units and spare the other sessions of their traces, also those that
// have yet to arrive. Only a trace that is one run from its root on is stopped whole.
func (d *Deletion) KeysFor(ctx context.Context, s *store.Store, targets []Target) (map[Kind][]uint64, error) {
	keys, byTrace, stones := map[Kind][]uint64{}, map[store.UnitID][]Target{}, cutoffs{}
	var traces []store.UnitID
	for _, target := range targets {
		id := store.UnitID{Workspace: d.Workspace, Unit: facts.SourceUnit(target.Unit)}
		byTrace[id], traces = append(byTrace[id], target), append(traces, id)
		stones.want(d.Workspace, PartKey(store.UnitKey(id.Unit)))
	}
	f := Filter{Store: s}
	if err := f.lookUp(ctx, stones, "true"); err != nil {
		return nil, err
	}
	earlier, err := f.partials(ctx, stones, traces, nil)
	if err != nil {
		return nil, err
	}
	stored := map[store.UnitID][]*pb.UnitFacts{}
	err = s.LoadSteps(ctx, traces, func(batch *pb.UnitFacts) {
		id := store.UnitID{Workspace: d.Workspace, Unit: batch.Unit}
		stored[id] = append(stored[id], batch)
	})
	for id, targets := range byTrace {
		d.takeOut(keys, id, targets, stored[id], earlier[id])
	}
	return keys, err
}

// takeOut adds to keys the tombstones for the targets within one trace. p is nil unless it is deleted in part already.
func (d *Deletion) takeOut(
	keys map[Kind][]uint64, id store.UnitID, targets []Target, stored []*pb.UnitFacts, p *Partial,
) {
	var unit *resolve.Resolved
	hasSession := slices.ContainsFunc(targets, func(t Target) bool { return !t.isPerson() })
	if p == nil {
		unit = resolve.Explain(id.Unit, stored...)
		trace, _ := facts.TraceOfUnit(id.Unit)
		p = &Partial{id: id, trace: trace, stored: eventsOf(unit.All()...)}
		p.link(p.stored)
		if len(stored) == 0 || (unit.Shares == nil && hasSession && (unit.Summary.Placeholder || p.isOneRun())) {
			keys[Trace] = append(keys[Trace], store.UnitKey(id.Unit))
			for _, target := range targets {
				keys[Trace] = append(keys[Trace], store.UnitKey(target.Unit))
			}
			return
		}
	} else {
		unit = p.resolve()
	}

	// An expired share starts afresh, as a session's unit does.
	kind, sessions := Trace, map[string]bool{}
	if d.Expiry {
		kind = Session
	}
	for _, target := range targets {
		if target.isPerson() {
			keys[kind] = append(keys[kind], p.shareKey("", target.User))
			p.removePerson(target.User)
			continue
		}
		sessions[target.Session] = true
		if facts.IsShareUnit(target.Unit) {
			keys[kind] = append(keys[kind], store.UnitKey(target.Unit))
		}
		keys[kind] = append(keys[kind], p.shareKey(target.Session, ""))
		if target.User != "" {
			keys[kind] = append(keys[kind], p.shareKey("", target.User))
		}
	}
	doomed := slices.DeleteFunc(slices.Clone(unit.Shares), func(share *resolve.Resolved) bool {
		return !sessions[share.Summary.Session]
	})
	if len(doomed) == len(unit.Shares) && (unit.Shares != nil || sessions[unit.Summary.Session]) {
		doomed = append(doomed, unit) // the spans of no session go with the last
	}
	for _, unit := range doomed {
		p.remove(unit)
	}
	p.tombstones(keys)
}

// removePerson deletes the events that name a person, and those within them that name nobody.
// A trace that names nobody else is theirs, and goes whole.
func (p *Partial) removePerson(user string) {
	ofAnother := func(f *pb.Facts) bool {
		return f.Context.User != user && (f.Context.User != "" || f.Context.Session != "" || resolve.IsWork(f))
	}
	if !slices.ContainsFunc(p.stored, func(f *pb.Facts) bool { return ofAnother(f) && !p.Gone(f.EventId) }) {
		for _, f := range p.stored {
			p.set(f.EventId, gone)
			if f.Context.User == user {
				p.bury(f) // a run that is still on its way would be theirs
			}
		}
		return
	}
	pending := slices.DeleteFunc(slices.Clone(p.stored), func(f *pb.Facts) bool { return f.Context.User != user })
	for ; len(pending) > 0; pending = pending[1:] {
		if f := pending[0]; !ofAnother(f) && p.set(f.EventId, gone) {
			pending = append(pending, p.children[f.EventId]...)
		}
	}
}

// isOneRun tells whether the trace's root is a run or a call, so that no other session can join it.
func (p *Partial) isOneRun() bool {
	return slices.ContainsFunc(p.stored, func(f *pb.Facts) bool {
		return !f.IsLog && f.ParentId == 0 && resolve.IsWork(f)
	})
}

func eventsOf(units ...*resolve.Resolved) (all []*pb.Facts) {
	for _, unit := range units {
		for _, part := range unit.Parts {
			for _, placed := range part.Events {
				all = append(all, placed.Facts)
			}
		}
	}
	return all
}

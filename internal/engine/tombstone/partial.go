package tombstone

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// PartKey turns the key of a trace's unit into that of its Part tombstone, and back.
func PartKey(key uint64) uint64 { return ^key }

// mark is what an Event tombstone says of an event in a trace that is deleted in part.
type mark uint64

const (
	gone mark = iota
	// inside is for a run or call of a deleted session, and all within it. What comes later within it goes too.
	inside
	// above is for a span that has such a run or call within it.
	above
)

// Partial is what is deleted of a trace that may hold other sessions.
type Partial struct {
	// Cutoff is that of the latest deletion from it.
	Cutoff Cutoff
	// Stale says that some of its stored events have only now turned out to be deleted.
	Stale bool

	id    store.UnitID
	trace event.TraceID
	// stored and arrived are its facts, by where they came from.
	stored, arrived []*pb.Facts

	known    cutoffs
	added    map[uint64]bool
	spans    map[uint64]*pb.Facts
	children map[uint64][]*pb.Facts
}

// Gone tells whether an event of the trace is deleted.
func (p *Partial) Gone(id uint64) bool { return p.has(id, gone) }

// Enclosing gives the spans that were around a deleted session, for resolve.Unit.MarkShared.
func (p *Partial) Enclosing() map[event.SpanID]bool {
	spans := map[event.SpanID]bool{}
	for _, f := range slices.Concat(p.stored, p.arrived) {
		for _, id := range []uint64{f.EventId, f.ParentId} {
			if p.has(id, above) {
				spans[event.SpanID(id)] = true
			}
		}
	}
	return spans
}

func (p *Partial) key(id uint64, m mark) uint64 { return eventKey(p.trace, id) + uint64(m) }

func (p *Partial) has(id uint64, m mark) bool {
	key := p.key(id, m)
	return p.added[key] || p.known.of(p.id.Workspace, key) != 0
}

func (p *Partial) set(id uint64, m mark) (isNew bool) {
	isNew = !p.has(id, m)
	if isNew {
		p.added[p.key(id, m)] = true
	}
	return isNew
}

func (p *Partial) shareKey(session, user string) uint64 {
	return store.UnitKey(facts.ShareUnit(p.id.Unit, session, user))
}

// nameKeys are those of the tombstones that an event's session and user would have within the trace.
func (p *Partial) nameKeys(c *pb.Context) (session, user uint64) {
	return p.shareKey(c.Session, ""), p.shareKey("", c.User)
}

// namesDeleted tells whether an event names a deleted session, or failing any session a deleted person.
func (p *Partial) namesDeleted(f *pb.Facts) bool {
	c := f.Context
	if c.SessionIsUnit || (c.Session == "" && c.User == "") {
		return false
	}
	session, user := p.nameKeys(c)
	if c.Session != "" && p.isDeleted(session) {
		return true
	}
	return c.User != "" && (c.Session == "" || !resolve.IsWork(f)) && p.isDeleted(user)
}

func (p *Partial) link(all []*pb.Facts) {
	p.added, p.spans, p.children = map[uint64]bool{}, map[uint64]*pb.Facts{}, map[uint64][]*pb.Facts{}
	for _, f := range all {
		if !f.IsLog {
			p.spans[f.EventId] = f
		}
		if f.ParentId != 0 {
			p.children[f.ParentId] = append(p.children[f.ParentId], f)
		}
	}
}

// bury deletes a run or call with all within it, and any run around it, since that is of the same session.
func (p *Partial) bury(f *pb.Facts) {
	for pending := []*pb.Facts{f}; len(pending) > 0; {
		f, pending = pending[0], pending[1:]
		p.set(f.EventId, gone)
		if !p.set(f.EventId, inside) {
			continue
		}
		pending = append(pending, p.children[f.EventId]...)
		pending = append(pending, p.markAbove(f.ParentId)...)
	}
}

// markAbove marks a span and those around it, and gives the runs and calls among them.
func (p *Partial) markAbove(id uint64) (work []*pb.Facts) {
	for id != 0 && !p.has(id, inside) && p.set(id, above) && p.spans[id] != nil {
		if resolve.IsWork(p.spans[id]) {
			work = append(work, p.spans[id])
		}
		id = p.spans[id].ParentId
	}
	return work
}

// resolve gives the trace as it is without the deleted events.
func (p *Partial) resolve() *resolve.Resolved {
	left := slices.DeleteFunc(slices.Concat(p.stored, p.arrived), func(f *pb.Facts) bool {
		return p.Gone(f.EventId) || f.Context.SessionIsUnit
	})
	return resolve.ExplainShared(p.id.Unit, p.Enclosing(), &pb.UnitFacts{Facts: left})
}

// remove deletes all the events of a unit or a share.
func (p *Partial) remove(unit *resolve.Resolved) {
	for _, f := range eventsOf(unit) {
		p.set(f.EventId, gone)
		if resolve.IsWork(f) {
			p.bury(f)
		}
	}
}

func (p *Partial) isDeleted(key uint64) bool { return p.known.of(p.id.Workspace, key) == ForGood }

// judge works out from the tombstones which further events are the deleted sessions'.
func (p *Partial) judge() {
	all := slices.Concat(p.stored, p.arrived)
	p.link(all)
	for _, f := range all {
		isAbove := !f.IsLog && p.has(f.EventId, above)
		if p.has(f.ParentId, inside) || (isAbove && resolve.IsWork(f)) {
			p.bury(f)
		} else if isAbove {
			for _, run := range p.markAbove(f.ParentId) {
				p.bury(run)
			}
		}
	}
	if slices.ContainsFunc(all, func(f *pb.Facts) bool { return !p.Gone(f.EventId) && p.namesDeleted(f) }) {
		for _, share := range p.resolve().Shares {
			named := share.Label != resolve.Label{}
			if named && p.isDeleted(p.shareKey(share.Label.Session, share.Label.User)) {
				p.remove(share)
			}
		}
	}
	for _, f := range all {
		if p.namesDeleted(f) {
			p.set(f.EventId, gone)
		}
	}
	// Once only one session is left within such a span, its name would seem to be that session's.
	for id, span := range p.spans {
		if span.Context.Session != "" && p.has(id, above) {
			p.set(id, gone)
		}
	}
	p.dropLeftovers(all)
	p.Stale = slices.ContainsFunc(p.stored, func(f *pb.Facts) bool { return p.added[p.key(f.EventId, gone)] })
}

// dropLeftovers is for a trace in which no other session is known. What arrives there next to deleted spans,
// and names no session, is taken for a late part of the deleted one.
func (p *Partial) dropLeftovers(all []*pb.Facts) {
	ofAnother := func(f *pb.Facts) bool {
		named := f.Context.Session != "" || (f.Context.User != "" && resolve.IsWork(f))
		return named && !p.Gone(f.EventId)
	}
	if slices.ContainsFunc(all, ofAnother) {
		return
	}
	isStored := map[uint64]bool{}
	for _, f := range p.stored {
		isStored[f.EventId] = true
	}
	var pending []*pb.Facts
	for _, f := range p.arrived {
		adjoins := f.ParentId == 0 || p.Gone(f.ParentId) || p.has(f.ParentId, above) || p.has(f.EventId, above)
		if adjoins && !isStored[f.EventId] {
			pending = append(pending, f)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		f := pending[0]
		if p.set(f.EventId, gone) {
			pending = append(pending, p.children[f.EventId]...)
		}
	}
}

// partials judges the facts that have arrived for the traces that are deleted in part, beside those that are stored.
// stones must hold the Part tombstones of the traces, which are given as units.
func (f *Filter) partials(
	ctx context.Context, stones cutoffs, traces []store.UnitID, arrived []*pb.UnitFacts,
) (Partials, error) {
	found, known := Partials{}, cutoffs{}
	var ids []store.UnitID
	for _, id := range traces {
		cutoff := stones.of(id.Workspace, PartKey(store.UnitKey(id.Unit)))
		if trace, isTrace := facts.TraceOfUnit(id.Unit); isTrace && cutoff != 0 && found[id] == nil {
			found[id], ids = &Partial{Cutoff: cutoff, id: id, trace: trace, known: known}, append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	err := f.Store.LoadSteps(ctx, ids, func(batch *pb.UnitFacts) {
		p := found[store.UnitID{Workspace: batch.Workspace, Unit: batch.Unit}]
		p.stored = append(p.stored, slices.DeleteFunc(batch.Facts, (*pb.Facts).GetRetracted)...)
	})
	if err != nil {
		return nil, err
	}
	for _, batch := range arrived {
		for _, fact := range batch.Facts {
			if p := found[traceOf(batch.Workspace, fact.Context.TraceId)]; p != nil && !fact.Retracted {
				p.arrived = append(p.arrived, fact)
			}
		}
	}
	for _, p := range found {
		p.wantKeys()
	}
	if err := f.lookUp(ctx, known, "true"); err != nil {
		return nil, err
	}
	for _, p := range found {
		p.judge()
	}
	return found, nil
}

func (p *Partial) wantKeys() {
	var last *pb.Context
	for _, f := range slices.Concat(p.stored, p.arrived) {
		for m := gone; m <= above; m++ {
			p.known.want(p.id.Workspace, p.key(f.EventId, m), p.key(f.ParentId, m))
		}
		if f.Context != last {
			last = f.Context
			session, user := p.nameKeys(last)
			p.known.want(p.id.Workspace, session, user)
		}
	}
}

func traceOf(workspace string, id []byte) store.UnitID {
	return store.UnitID{Workspace: workspace, Unit: facts.TraceUnit(event.TraceIDOf(id))}
}

// tombstones gives those that judge has added, with the trace's own.
func (p *Partial) tombstones(into map[Kind][]uint64) {
	into[Part] = append(into[Part], PartKey(store.UnitKey(p.id.Unit)))
	for key := range p.added {
		into[Event] = append(into[Event], key)
	}
}

// handOver stores what judge has found, and has those events removed wherever they were stored meanwhile.
func (p *Partial) handOver(ctx context.Context, s *store.Store) error {
	if len(p.added) == 0 {
		return nil
	}
	keys := map[Kind][]uint64{}
	p.tombstones(keys)
	d := Deletion{Workspace: p.id.Workspace, Cutoff: p.Cutoff}
	return d.handOver(ctx, s, keys)
}

// Partials holds traces by their units.
type Partials map[store.UnitID]*Partial

// Drop takes the facts of deleted events out of a batch.
func (all Partials) Drop(batch *pb.UnitFacts) {
	if len(all) == 0 {
		return
	}
	batch.Facts = slices.DeleteFunc(batch.Facts, func(f *pb.Facts) bool {
		p := all[traceOf(batch.Workspace, f.Context.TraceId)]
		return p != nil && p.Gone(f.EventId)
	})
}

// Without gives what is left of a bundle: itself, if none of its events is deleted.
func (all Partials) Without(b *pb.Bundle) []*pb.Bundle {
	p := all[traceOf(b.Workspace, b.TraceId)]
	if p == nil {
		return []*pb.Bundle{b}
	}
	return bundle.Without(b, func(e *event.Event) bool { return p.Gone(uint64(e.ID)) })
}

// Partials judges all that is stored of the traces that a deletion takes in part, given by their units' keys.
// It adds the tombstones that this calls for.
func (f *Filter) Partials(ctx context.Context, d *Deletion, keys []uint64) (Partials, error) {
	stones := cutoffs{}
	for _, key := range keys {
		stones[place{d.Workspace, PartKey(key)}] = d.Cutoff
	}
	var traces []store.UnitID
	args := []any{d.Workspace, keys}
	err := f.Store.EachStepWhere(ctx, "WHERE workspace = ? AND unit_key IN ? LIMIT 1 BY unit_key", args,
		func(batch *pb.UnitFacts) {
			traces = append(traces, store.UnitID{Workspace: d.Workspace, Unit: batch.Unit})
		})
	if err != nil {
		return nil, err
	}
	gatherer := facts.NewGatherer()
	err = f.Store.EachBundleWhere(ctx, "PREWHERE workspace = ? AND "+TraceKeySQL+" IN ? SETTINGS max_block_size = 32",
		args, func(b *pb.Bundle) error {
			traces = append(traces, traceOf(d.Workspace, b.TraceId))
			_ = gatherer.Add(b) // what is damaged cannot be read later either
			return nil
		})
	if err != nil {
		return nil, err
	}
	found, err := f.partials(ctx, stones, traces, gatherer.TakeFacts())
	if err != nil {
		return nil, err
	}
	added := map[Kind][]uint64{}
	for _, p := range found {
		p.tombstones(added)
	}
	return found, d.Add(ctx, f.Store, added)
}

package graph

import (
	"iter"
	"maps"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Ledger remembers what was last written for one unit, so that the next write is only the difference.
// Its zero value is ready for use. It is always safe to pass: if the graph has moved on, the unit is written whole.
type Ledger struct {
	stamp   int64
	session string
	parts   map[*resolve.Part]bool
	steps   map[ref]placed
	size    int64
}

// placed is a step as the graph has it.
type placed struct {
	id     int64
	digest uint64
	size   int64
	edges  [3]edge
}

// Shed lets go of the resolved unit, at the price of comparing every step at the next write.
func (l *Ledger) Shed() { l.parts, l.session = nil, "" }

func (l *Ledger) has(part *resolve.Part, session string) bool {
	return l.session == session && l.parts[part]
}

// unwritten is the most steps that writing r can involve.
func (l *Ledger) unwritten(r *resolve.Resolved) (steps int) {
	for _, part := range r.Parts {
		if !l.has(part, r.Summary.Session) {
			steps += len(part.Runs) + len(part.ToolCalls) + len(part.Messages)
		}
	}
	return steps
}

// revision is a unit's way from its ledger to its new form.
type revision struct {
	from    *Ledger
	session string
	parts   map[*resolve.Part]bool
	// steps are those of the parts that changed.
	steps map[ref]*revised
	order []*revised
	gone  []ref
	size  int64
}

type revised struct {
	ref
	placed
	handle handle
	before [3]edge
}

// revise adds to p the nodes that differ. Their edges follow in relink, once all that they lead to has a handle.
func (l *Ledger) revise(p *patch, unit key, r *resolve.Resolved) *revision {
	v := &revision{
		from: l, session: r.Summary.Session, parts: make(map[*resolve.Part]bool, len(r.Parts)), steps: map[ref]*revised{},
		size: l.size,
	}
	for _, part := range r.Parts {
		v.parts[part] = true
		if l.has(part, v.session) {
			continue
		}
		for s := range stepsOf(part, v.session) {
			old, exists := l.steps[s.ref]
			now := &revised{ref: s.ref, placed: old, handle: existing(old.id), before: old.edges}
			v.steps[s.ref] = now
			now.digest = s.digest()
			if exists && now.digest == old.digest {
				continue
			}
			now.size, now.edges = s.size(), s.edges()
			v.size += now.size - old.size
			v.order = append(v.order, now)
			if exists {
				p.update(old.id, s.label, s.values(unit))
			} else {
				now.handle = p.create(s.label, s.values(unit))
			}
		}
	}
	for r := range l.replaced(v.parts) {
		if v.steps[r] == nil {
			v.gone = append(v.gone, r)
			v.size -= l.steps[r].size
			p.delete(l.steps[r].id)
		}
	}
	return v
}

// replaced lists the steps that were written from other parts than these.
func (l *Ledger) replaced(parts map[*resolve.Part]bool) iter.Seq[ref] {
	if l.parts == nil {
		return maps.Keys(l.steps)
	}
	return func(yield func(ref) bool) {
		for part := range l.parts {
			if parts[part] {
				continue
			}
			for s := range stepsOf(part, l.session) {
				if !yield(s.ref) {
					return
				}
			}
		}
	}
}

// relink adds to p the edges that differ. shared finds agents, tools and sessions.
func (v *revision) relink(p *patch, shared func(ref) handle) {
	find := func(r ref) handle {
		if r.label != traceLabel {
			return shared(r)
		}
		if run := v.steps[r]; run != nil {
			return run.handle
		}
		return existing(v.from.steps[r].id)
	}
	for _, s := range v.order {
		for i, now := range s.edges {
			before := s.before[i]
			if before == now {
				continue
			}
			if before.to != 0 {
				p.unlink(s.handle.n, before.relation, find(before.target()).n)
			}
			if now.to != 0 {
				p.link(s.handle, now.relation, find(now.target()))
			}
		}
	}
}

// record writes into l, which may be a stale ledger of the unit, what the graph now has.
func (v *revision) record(l *Ledger, stamp int64, idOf func(handle) int64) {
	steps := v.from.steps
	if steps == nil {
		steps = make(map[ref]placed, len(v.order))
	}
	for _, r := range v.gone {
		delete(steps, r)
	}
	for _, s := range v.order {
		s.id = idOf(s.handle)
		steps[s.ref] = s.placed
	}
	*l = Ledger{stamp: stamp, session: v.session, parts: v.parts, steps: steps, size: v.size}
}

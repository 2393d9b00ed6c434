package resolve

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/synapsee/synapsee/proto/pb"
)

// division sorts a trace's active events into pieces that bear on each other only through its hubs: the spans and
// runs that are too large for one piece, and those that settled chunks hang from.
type division struct {
	*resolver
	// leader is a union-find forest over the nodes' positions. The last item is the piece that must stay active.
	leader   []int32
	hubSpans []bool
	hubRuns  map[*run]bool
}

// divide gives the chunks that can be settled beside some earlier ones, and the facts that stay active.
func (r *resolver) divide(earlier []*chunk) (chunks []*chunk, active []*pb.Facts) {
	d := division{resolver: r, leader: make([]int32, len(r.byStart)+1)}
	for i := range d.leader {
		d.leader[i] = int32(i)
	}
	windows := r.windows()
	d.keep(r.byStart[len(r.byStart)-1]) // the active set is never empty
	d.findHubs(earlier)
	d.joinSpans()
	d.joinRuns()
	d.joinCalls()
	d.joinWindows(windows)

	sizes := make([]int, len(d.leader))
	for _, n := range r.byStart {
		sizes[d.find(n.position)]++
	}
	// A piece that is far larger than the rest would only be taken back at its next event.
	chunkOf, ofPiece, filled := make([]*chunk, len(r.byStart)), make([]*chunk, len(d.leader)), 0
	for _, n := range r.byStart {
		piece := d.find(n.position)
		if piece == d.find(d.kept()) || sizes[piece] > 8*pieceSize {
			active = append(active, n.Facts)
			continue
		}
		if ofPiece[piece] == nil {
			if len(chunks) == 0 || filled+sizes[piece] > pieceSize {
				chunks, filled = append(chunks, newChunk()), 0
			}
			ofPiece[piece], filled = chunks[len(chunks)-1], filled+sizes[piece]
		}
		chunkOf[n.position] = ofPiece[piece]
	}
	d.fill(chunkOf, windows)
	return chunks, active
}

func (d *division) kept() int32 { return int32(len(d.leader) - 1) }

func (d *division) find(at int32) int32 {
	for d.leader[at] != at {
		d.leader[at] = d.leader[d.leader[at]]
		at = d.leader[at]
	}
	return at
}

// join ignores nil.
func (d *division) join(a, b *node) {
	if a != nil && b != nil {
		d.leader[d.find(a.position)] = d.find(b.position)
	}
}

// keep has events stay active. It ignores nil.
func (d *division) keep(nodes ...*node) {
	for _, n := range nodes {
		if n != nil {
			d.leader[d.find(n.position)] = d.find(d.kept())
		}
	}
}

func (d *division) findHubs(earlier []*chunk) {
	d.hubSpans, d.hubRuns = make([]bool, len(d.byStart)), map[*run]bool{}
	relied := map[uint64]bool{}
	for _, c := range earlier {
		for key := range c.spans {
			relied[key] = true
		}
		for key := range c.runs {
			d.hubRuns[d.runByKey[key]] = true
		}
	}
	below, events := make([]int, len(d.byStart)), map[*run]int{}
	for _, n := range slices.Backward(d.topDown) {
		below[n.position]++
		if below[n.position] > pieceSize || relied[n.key] {
			d.hubSpans[n.position], below[n.position] = true, pieceSize+1
		}
		if n.parent != nil {
			below[n.parent.position] = min(below[n.parent.position]+below[n.position], pieceSize+1)
		}
		n.eachRun(func(run *run, _ runEvent) { events[run]++ })
	}
	for _, run := range d.everyRun {
		for _, other := range d.reliedOnBy(run) {
			events[other]++
		}
	}
	for run, count := range events {
		if run.identity == pb.Run_INHERITED && run.span == nil {
			count *= 16 // its events may lie in many subtrees, which it would all tie together
		}
		if count > pieceSize || (run.span != nil && d.hubSpans[run.span.position]) {
			d.hubRuns[run] = true
		}
	}
}

// joinSpans parts a span from its parent only at a hub that is not within a call.
func (d *division) joinSpans() {
	// Of a hub's children the first of each sort stays, for what it tells the spans above.
	type childSort struct {
		parent                 *node
		calls, failure, tokens bool
	}
	seen := map[childSort]bool{}
	for _, n := range d.topDown {
		if d.hubSpans[n.position] || n.cut {
			d.keep(n)
		}
		parent := n.parent
		if parent == nil {
			continue
		}
		sort := childSort{parent, n.passesOnCalls(), n.passesOnFailure(), n.passesOnTokens()}
		if !d.hubSpans[parent.position] || parent.state().inCall || !seen[sort] {
			d.join(n, parent)
		}
		if d.hubSpans[parent.position] {
			seen[sort] = true
		}
	}
	if slices.ContainsFunc(d.byStart, func(n *node) bool { return n.cut }) {
		d.keep(d.byStart...) // where a cycle is cut depends on all its spans
	}
}

func (d *division) joinRuns() {
	members, seen, last := map[*run]*node{}, map[runEvent]bool{}, map[*run]*node{}
	for _, n := range d.byStart {
		n.eachRun(func(run *run, sort runEvent) {
			members[run] = cmp.Or(members[run], n)
			if !d.hubRuns[run] {
				d.join(n, members[run])
				return
			}
			if !seen[sort] || n.Run.GetBegins() || n.Run.GetEnds() {
				d.keep(n)
			}
			seen[sort] = true
			if sort.covers(run) && (last[run] == nil || endOf(n.Facts) > endOf(last[run].Facts)) {
				last[run] = n
			}
		})
	}
	for _, n := range d.byStart {
		if rival := d.rivalOf(n); rival != nil && !d.hubRuns[rival] {
			d.join(n, members[rival])
		}
	}
	for _, run := range d.everyRun {
		own := members[run]
		if d.hubRuns[run] || (run.identity == pb.Run_ENCLOSING_SPAN && run.Start <= d.numberedUntil) {
			d.keep(own, last[run], run.namedBy)
		}
		d.join(own, run.span)
		d.join(own, run.remote)
		if run.launch != nil {
			d.join(own, run.launch.nodes[0])
		}
		for _, other := range d.reliedOnBy(run) {
			if !d.hubRuns[other] {
				d.join(own, members[other])
			}
		}
	}
}

// reliedOnBy lists the other runs that a run's place depends on.
func (r *resolver) reliedOnBy(of *run) []*run {
	others := []*run{of.parent, of.enclosing(), r.runByKey[of.parentKey]}
	if of.launch != nil {
		others = append(others, of.launch.owner)
	}
	return slices.DeleteFunc(others, func(other *run) bool { return other == nil || other == of })
}

// rivalOf gives the run, if any, that has the key which the event's own would have had: see namedRun.
func (r *resolver) rivalOf(n *node) *run {
	if n.Run.GetAgent() == "" || n.Run.Identity != pb.Run_INHERITED || n.top.ParentId == 0 {
		return nil
	}
	if n.parent != nil && n.parent.owner != nil {
		return nil
	}
	return r.runByKey[spanKey(n.Context.TraceId, n.top.ParentId)]
}

func (d *division) joinCalls() {
	byLink := map[uint64]*node{}
	for _, n := range d.byStart {
		if n.call != nil {
			d.join(n, n.call.nodes[0])
		}
		n.eachCallLink(func(link uint64) {
			d.join(n, byLink[link])
			byLink[link] = n
		})
	}
}

// joinWindows joins the events whose windows overlap and are of one kind and different sides.
func (d *division) joinWindows(windows []window) {
	slices.SortFunc(windows, func(a, b window) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.from, b.from))
	})
	open := map[uint64][]window{} // by side
	for i, w := range windows {
		if i > 0 && windows[i-1].kind != w.kind {
			clear(open)
		}
		for side, others := range open {
			if side == w.side || len(others) == 0 {
				continue
			}
			// Those that are still open become one piece, so the one that stays open longest stands for all.
			longest := others[0]
			for _, other := range others {
				if other.to >= w.from {
					d.join(other.node, w.node)
				}
				if other.to > longest.to {
					longest = other
				}
			}
			open[side] = append(others[:0], longest)
		}
		open[w.side] = append(open[w.side], w)
	}
}

func newChunk() *chunk {
	return &chunk{
		part: &Part{}, enclosedFrom: math.MaxInt64,
		spans: map[uint64]spanState{}, runs: map[uint64]runState{},
		ends: map[uint64]int64{}, firsts: map[runEvent]*pb.Facts{},
	}
}

// fill gives the chunks their events and steps, and notes what each relies on.
func (d *division) fill(chunkOf []*chunk, windows []window) {
	nodes, runs, ofRun := map[*chunk][]*node{}, map[*chunk][]*run{}, map[*Run]*chunk{}
	ofFacts := map[*pb.Facts]*chunk{}
	for _, n := range d.byStart {
		c := chunkOf[n.position]
		if c == nil {
			continue
		}
		c.facts, nodes[c], ofFacts[n.Facts] = append(c.facts, n.Facts), append(nodes[c], n), c
		if n.parent != nil && chunkOf[n.parent.position] == nil {
			c.spans[n.parent.key] = n.parent.state()
		}
		if rival := d.rivalOf(n); d.hubRuns[rival] {
			c.runs[rival.key] = rival.state()
		}
		n.eachRun(func(run *run, sort runEvent) {
			if d.hubRuns[run] {
				c.relyOnEvent(run, sort, n)
			} else if ofRun[run.Run] == nil {
				ofRun[run.Run], runs[c] = c, append(runs[c], run)
				c.relyOnRuns(d, run)
			}
		})
	}
	for _, w := range windows {
		if c := chunkOf[w.node.position]; c != nil {
			w.node = nil
			c.windows = append(c.windows, w)
		}
	}
	d.dealSteps(ofRun, ofFacts)
	for c := range maps.Keys(nodes) {
		c.link(d.resolver, nodes[c], runs[c])
		c.part.count(nodes[c])
		c.witnesses = d.witnessesOf(nodes[c], runs[c]).decisive()
	}
}

func (c *chunk) relyOnEvent(hub *run, sort runEvent, n *node) {
	if _, known := c.runs[hub.key]; !known {
		c.runs[hub.key] = hub.state()
	}
	if c.firsts[sort] == nil {
		c.firsts[sort] = n.Facts
	}
	if end, known := c.ends[hub.key]; sort.covers(hub) && (!known || end < endOf(n.Facts)) {
		c.ends[hub.key] = endOf(n.Facts)
	}
}

func (c *chunk) relyOnRuns(d *division, own *run) {
	for _, other := range d.reliedOnBy(own) {
		if d.hubRuns[other] {
			c.runs[other.key] = other.state()
		}
	}
	if own.identity == pb.Run_ENCLOSING_SPAN {
		c.enclosedFrom = min(c.enclosedFrom, own.Start)
	}
}

func (d *division) dealSteps(ofRun map[*Run]*chunk, ofFacts map[*pb.Facts]*chunk) {
	for _, run := range d.part.Runs {
		if c := ofRun[run]; c != nil {
			c.part.Runs = append(c.part.Runs, run)
		}
	}
	for _, call := range d.part.ModelCalls {
		if c := ofFacts[call.Reports[0]]; c != nil {
			c.part.ModelCalls = append(c.part.ModelCalls, call)
		}
	}
	for _, call := range d.part.ToolCalls {
		if c := ofFacts[call.Reports[0]]; c != nil {
			c.part.ToolCalls = append(c.part.ToolCalls, call)
		}
	}
	for _, operation := range d.part.Operations {
		if c := ofFacts[operation.Reports[0]]; c != nil {
			c.part.Operations = append(c.part.Operations, operation)
		}
	}
	for _, m := range d.part.Messages {
		c := cmp.Or(ofRun[m.Run], ofRun[m.Receiver])
		if c == nil && len(m.Reports) > 0 {
			c = ofFacts[m.Reports[0]]
		}
		if c != nil {
			c.part.Messages = append(c.part.Messages, m)
		}
	}
}

func (c *chunk) link(r *resolver, nodes []*node, runs []*run) {
	has, seeks := map[uint64]bool{}, map[uint64]bool{}
	r.eachLink(nodes, runs, func(link uint64, own bool) {
		if own {
			has[link] = true
		} else {
			seeks[link] = true
		}
	})
	for key := range c.runs {
		delete(seeks, combine(ofRun, key))
	}
	maps.DeleteFunc(seeks, func(link uint64, _ bool) bool {
		_, isActive := c.spans[link]
		return has[link] || isActive
	})
	c.owns, c.awaits = slices.Collect(maps.Keys(has)), slices.Collect(maps.Keys(seeks))
}

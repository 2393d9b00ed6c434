package resolve

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/synapsee/synapsee/proto/pb"
)

// History says how much of a unit was imported long after it happened, and so is no news to anyone.
// The values are stored.
type History int64

const (
	NoHistory History = iota
	// LateAdditions says that the unit came as it ran, and that an import has added to it since.
	LateAdditions
	AllHistory
)

// historyAge is the age from which an imported event is history. It lets a follower outlast an outage.
const historyAge = int64(time.Hour)

func isHistory(f *pb.Facts, received int64) bool {
	return f.Context.Imported && (f.Context.Undated || endOf(f) < received-historyAge)
}

// arrival tells when a unit's events came, in Unix nanoseconds.
type arrival struct {
	// received is when the newest came, and live the newest that was no history.
	received, live    int64
	imported, undated bool
}

func (a *arrival) note(f *pb.Facts, received int64) {
	a.received = max(a.received, received)
	if !isHistory(f, received) {
		a.live = max(a.live, received, 1)
		return
	}
	a.imported, a.undated = true, a.undated || f.Context.Undated
}

func (a *arrival) history() History {
	switch {
	case a.imported && a.live == 0:
		return AllHistory
	case a.imported && a.live < a.received-historyAge:
		return LateAdditions
	}
	return NoHistory
}

// newest is when the newest event came. An undated one that is imported again does not count.
func (u *Unit) newest() (received int64) {
	if !u.undated {
		return u.received
	}
	for _, f := range u.facts {
		received = max(received, f.received)
	}
	return received
}

// leastHistory is the History of a sum. What holds no work, such as a score's own unit, has no say.
func leastHistory(summaries []*Summary) History {
	least, works := AllHistory, false
	for _, s := range summaries {
		if s.Active && !s.OnlyEvaluation {
			least, works = min(least, s.History), true
		}
	}
	if !works {
		return NoHistory
	}
	return least
}

// rankImports prefers what the runtime exported to an import of it, and the first import of what has no times.
func rankImports(a, b *pb.Facts) int {
	if a.Context.GetUndated() && b.Context.GetUndated() {
		return cmp.Compare(b.Start, a.Start)
	}
	return compareBools(b.Context.GetImported(), a.Context.GetImported())
}

func (n *node) isImported() bool { return n.Context.Imported }

func (n *node) isExported() bool { return !n.Context.Imported }

// A transcript and the telemetry of one session are written by one process, so by one clock.
const (
	// importSlack is how far apart they may have one moment.
	importSlack = int64(2 * time.Second)
	// longestQueued is how long a prompt that is typed during a turn may wait to be written to the transcript.
	longestQueued = int64(10 * time.Minute)
)

// distance is how far a moment lies outside a stretch of time.
func distance(at, start, end int64) int64 { return max(0, start-at, at-end) }

// joinImportedTurns makes one turn of each that was both exported and imported, where no id says so.
func (t *turns) joinImportedTurns() {
	named := map[uint64]bool{}
	var exported []*node
	for _, n := range t.beginnings {
		if n.isExported() {
			named[n.Context.Turn], exported = true, append(exported, n)
		}
	}
	t.same = map[*node]*node{}
	taken := map[*node]bool{}
	var last *node
	for _, n := range t.beginnings {
		turn := n.Context.Turn
		switch {
		case n.isExported() || turn != 0 && named[turn]:
			continue
		case last != nil && last.Start == n.Start && last.Context.Turn == turn: // imported again, with other flags
			t.same[n] = cmp.Or(t.same[last], last)
			continue
		}
		last = n
		twin := nearestBeginning(n, exported, taken)
		if twin == nil {
			continue
		}
		t.same[n], taken[twin] = twin, true
		if turn != 0 && len(twin.Context.TraceId) > 0 {
			t.noteTrace(turn, twin.traceID())
		}
	}
}

func nearestBeginning(imported *node, exported []*node, taken map[*node]bool) (nearest *node) {
	start, end := imported.Start, endOf(imported.Facts)
	next := sort.Search(len(exported), func(i int) bool { return exported[i].Start >= start })
	for _, n := range exported[max(0, next-1):min(len(exported), next+1)] {
		bothNamed := imported.Context.Turn != 0 && (n.Context.Turn != 0 || !n.IsLog && n.Start < start-importSlack)
		if taken[n] || bothNamed || n.Start < start-longestQueued || n.Start > end+importSlack {
			continue
		}
		if nearest == nil || distance(n.Start, start, end) < distance(nearest.Start, start, end) {
			nearest = n
		}
	}
	return nearest
}

// mergeImportedCalls counts a call once although it was both exported and imported, where no id says so.
func (r *resolver) mergeImportedCalls() {
	joinImported(r.models, func(exported, imported *call) bool {
		return exported.tokens().Input() == imported.tokens().Input() && exported.fails() == imported.fails()
	})
	joinImported(r.tools, func(exported, imported *call) bool {
		report := exported.nodes[0].Tool // a denial may have a key that is no id
		return (report.GetKey() == 0 || report.GetDenied()) && exported.toolName() == imported.toolName()
	})
	for _, c := range slices.Concat(r.models, r.tools) {
		slices.SortStableFunc(c.nodes, func(a, b *node) int { return compareBools(a.isImported(), b.isImported()) })
	}
}

// joinImported gives each call that was only imported to the nearest one that was only exported and is alike.
func joinImported(calls []*call, alike func(exported, imported *call) bool) {
	type ending struct {
		*call
		end int64
	}
	var exported []ending
	for _, c := range calls {
		if len(c.nodes) > 0 && !slices.ContainsFunc(c.nodes, (*node).isImported) {
			exported = append(exported, ending{c, c.lastEnd()})
		}
	}
	slices.SortStableFunc(exported, func(a, b ending) int { return cmp.Compare(a.end, b.end) })
	for _, c := range calls {
		if len(c.nodes) == 0 || !c.isOnlyImported() {
			continue
		}
		start, end := c.nodes[0].Start, c.lastEnd()
		before := sort.Search(len(exported), func(i int) bool { return exported[i].end > end+importSlack })
		var twin *ending
		for i := before - 1; i >= max(0, before-maxTwinCandidates) && exported[i].end >= start-importSlack; i-- {
			other := &exported[i]
			nearer := twin == nil || distance(other.end, end, end) < distance(twin.end, end, end)
			if other.call != nil && nearer && alike(other.call, c) {
				twin = other
			}
		}
		if twin != nil {
			twin.absorb(c)
			twin.call = nil
		}
	}
}

func (c *call) isOnlyImported() bool { return !slices.ContainsFunc(c.nodes, (*node).isExported) }

func (c *call) lastEnd() (end int64) {
	for _, n := range c.nodes {
		end = max(end, endOf(n.Facts))
	}
	return end
}

func (c *call) fails() bool {
	return slices.ContainsFunc(c.nodes, func(n *node) bool { return n.Failed })
}

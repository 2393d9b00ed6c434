package resolve

import (
	"cmp"
	"slices"
	"sort"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// turns gives a trace id to events that have none.
type turns struct {
	seed uint64
	// traces holds the real trace of each turn that has one.
	traces map[uint64]event.TraceID
	// beginnings are the events that begin turns, in order.
	beginnings []*node
	// same leads from an imported beginning to another report of it.
	same map[*node]*node
}

func findTurns(seed uint64, byStart []*node) turns {
	t := turns{seed: seed}
	for _, n := range byStart {
		// Only top-level events count: a subagent that outlives its turn has the next one's key and its own old trace.
		if n.Run.GetIdentity() != pb.Run_TURN {
			continue
		}
		if n.Run.Begins {
			t.beginnings = append(t.beginnings, n)
		}
		if c := n.Context; c.Turn != 0 && len(c.TraceId) > 0 && t.traces[c.Turn].IsZero() {
			t.noteTrace(c.Turn, n.traceID())
		}
	}
	if slices.ContainsFunc(t.beginnings, (*node).isImported) {
		t.joinImportedTurns()
	}
	return t
}

func (t *turns) noteTrace(turn uint64, id event.TraceID) {
	if t.traces == nil {
		t.traces = map[uint64]event.TraceID{}
	}
	t.traces[turn] = id
}

// traceOf gives an event's own trace, else its turn's. An event that names no turn is of the last one to begin before
// it ended.
func (t turns) traceOf(n *node) event.TraceID {
	if len(n.Context.TraceId) > 0 {
		return n.traceID()
	}
	turn := n.Context.Turn
	if turn == 0 {
		end := endOf(n.Facts)
		if after := sort.Search(len(t.beginnings), func(i int) bool { return t.beginnings[i].Start > end }); after > 0 {
			beginning := t.beginnings[after-1]
			if n.Run.GetBegins() && n.isImported() {
				beginning = n
			}
			beginning = cmp.Or(t.same[beginning], beginning)
			if len(beginning.Context.TraceId) > 0 {
				return beginning.traceID()
			}
			turn = cmp.Or(beginning.Context.Turn, beginning.key)
		}
	}
	if id, real := t.traces[turn]; real {
		return id
	}
	return derivedTrace(t.seed, turn)
}

// replaced maps the derived ids that some event once had to the real ones.
func (t turns) replaced(nodes []*node) (reals map[event.TraceID]event.TraceID) {
	for _, n := range nodes {
		if len(n.Context.TraceId) > 0 {
			continue
		}
		if id, known := t.traces[n.Context.Turn]; known {
			if reals == nil {
				reals = map[event.TraceID]event.TraceID{}
			}
			reals[derivedTrace(t.seed, n.Context.Turn)] = id
		}
	}
	return reals
}

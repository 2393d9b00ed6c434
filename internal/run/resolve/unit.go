package resolve

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Unit gathers the facts of one unit and resolves them, redoing only the parts that new facts touch.
// It keeps the facts that it is given, and is not safe for concurrent use.
type Unit struct {
	name    string
	explain bool

	// facts holds the winning facts of each event, and index finds them.
	facts []versioned
	index map[uint64]int32
	// rivals holds the other facts that an event has had in its generation, so that a repeat of one is known.
	rivals map[uint64][]*pb.Facts

	generation, count uint32
	arrival
	// enclosing is not nil once MarkShared has been called.
	enclosing map[event.SpanID]bool

	layout
	resolved *Resolved
}

// layout is what has been worked out from the facts so far. It can only grow, so facts that change call for a new one.
type layout struct {
	// whole holds facts[:inWhole], while they are of one session.
	whole   *resolution
	inWhole int
	sharing
}

type versioned struct {
	*pb.Facts
	generation uint32
	received   int64
}

// NewUnit starts a unit with no facts.
func NewUnit(name string) *Unit { return &Unit{name: name, index: map[uint64]int32{}} }

// Explain resolves a unit at once, and says where each event belongs. See Resolved.All for a trace of several sessions.
func Explain(name string, batches ...*pb.UnitFacts) *Resolved {
	return ExplainShared(name, nil, batches...)
}

// ExplainShared is Explain after MarkShared, unless enclosing is nil.
func ExplainShared(name string, enclosing map[event.SpanID]bool, batches ...*pb.UnitFacts) *Resolved {
	u := NewUnit(name)
	u.explain, u.enclosing = true, enclosing
	for _, batch := range batches {
		u.Add(batch)
	}
	return u.Resolve()
}

// Len is the number of distinct events, those that were retracted included.
func (u *Unit) Len() int { return len(u.facts) }

// Generation is the latest that any of the unit's facts have.
func (u *Unit) Generation() uint32 { return u.generation }

// Before gives the facts that nothing of a generation, or of a later one, has replaced.
func (u *Unit) Before(generation uint32) (old []*pb.Facts) {
	for _, f := range u.facts {
		if f.generation < generation {
			old = append(old, f.Facts)
		}
	}
	return old
}

// Add takes in facts that each have their Context, and gives those that were not known: what a store must keep.
func (u *Unit) Add(batch *pb.UnitFacts) (fresh []*pb.Facts) {
	fresh = make([]*pb.Facts, 0, len(batch.Facts))
	for _, f := range batch.Facts {
		if !u.add(versioned{f, batch.Generation, batch.Received}) {
			continue
		}
		fresh, u.resolved = append(fresh, f), nil
		u.note(f, batch.Received)
		if batch.Generation > u.generation {
			u.generation, u.count = batch.Generation, 0
		}
		if batch.Generation == u.generation {
			u.count++
		}
	}
	return fresh
}

func (u *Unit) add(f versioned) (fresh bool) {
	key := EventKey(f.Facts)
	at, known := u.index[key]
	if !known {
		u.index[key] = int32(len(u.facts))
		u.facts = append(u.facts, f)
		return true
	}
	held := u.facts[at]
	switch {
	case f.generation < held.generation:
		return false
	case f.generation > held.generation:
		delete(u.rivals, key)
		if f.EqualVT(held.Facts) {
			u.facts[at].generation = f.generation
			return true
		}
	case f.EqualVT(held.Facts) || slices.ContainsFunc(u.rivals[key], f.EqualVT):
		return false
	case Rank(f.Facts, held.Facts) < 0:
		u.addRival(key, f.Facts)
		return true
	default:
		u.addRival(key, held.Facts)
	}
	u.facts[at], u.layout = f, layout{}
	return true
}

func (u *Unit) addRival(key uint64, f *pb.Facts) {
	if u.rivals == nil {
		u.rivals = map[uint64][]*pb.Facts{}
	}
	u.rivals[key] = append(u.rivals[key], f)
}

// Rank compares the facts of two events that have one id. The greater wins: but for imports, the one that ends
// later, then the fuller.
func Rank(a, b *pb.Facts) int {
	c := cmp.Or(rankImports(a, b), cmp.Compare(endOf(a), endOf(b)), cmp.Compare(a.SizeVT(), b.SizeVT()))
	if c != 0 {
		return c
	}
	first, _ := a.MarshalVT() // facts always marshal
	second, _ := b.MarshalVT()
	return bytes.Compare(first, second)
}

// MarkShared says that a trace has held a session that is now removed, and which spans were around it.
// They stay nobody's, so the sessions that are left do not change.
func (u *Unit) MarkShared(enclosing map[event.SpanID]bool) {
	u.enclosing = map[event.SpanID]bool{}
	maps.Copy(u.enclosing, enclosing)
	u.layout, u.resolved = layout{}, nil
}

// Revision is that of what Resolve would give.
func (u *Unit) Revision() uint64 { return uint64(u.generation)<<32 | uint64(u.count) }

// Resolve gives the unit as its facts so far show it.
func (u *Unit) Resolve() *Resolved {
	if u.resolved != nil {
		return u.resolved
	}
	if u.sortOutSessions() {
		u.resolved = u.resolveShares()
		return u.resolved
	}
	if u.whole == nil {
		u.whole = newResolution(u.name, u.explain)
	}
	for ; u.inWhole < len(u.facts); u.inWhole++ {
		if f := u.facts[u.inWhole]; !f.Retracted {
			u.whole.add(f.Facts)
		}
	}
	u.resolved = u.whole.resolve()
	u.resolved.Revision, u.resolved.Received = u.Revision(), u.newest()
	u.resolved.Summary.History = u.history()
	return u.resolved
}

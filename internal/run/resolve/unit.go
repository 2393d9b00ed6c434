package resolve

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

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

	// partition holds facts[:placed].
	partition partition
	placed    int
	resolved  *Resolved
	subtotals []subtotal
}

type versioned struct {
	*pb.Facts
	generation uint32
}

// NewUnit starts a unit with no facts.
func NewUnit(name string) *Unit { return &Unit{name: name, index: map[uint64]int32{}} }

// Explain resolves a unit at once, and says where each event belongs.
func Explain(name string, batches ...*pb.UnitFacts) *Resolved {
	u := NewUnit(name)
	u.explain = true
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
		if !u.add(versioned{f, batch.Generation}) {
			continue
		}
		fresh, u.resolved = append(fresh, f), nil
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
	// Parts only ever merge, so facts that change call for a new partition.
	u.facts[at], u.partition, u.placed = f, partition{}, 0
	return true
}

func (u *Unit) addRival(key uint64, f *pb.Facts) {
	if u.rivals == nil {
		u.rivals = map[uint64][]*pb.Facts{}
	}
	u.rivals[key] = append(u.rivals[key], f)
}

// Rank compares the facts of two events that have one id. The greater wins: the one that ends later, then the fuller.
func Rank(a, b *pb.Facts) int {
	if c := cmp.Or(cmp.Compare(endOf(a), endOf(b)), cmp.Compare(a.SizeVT(), b.SizeVT())); c != 0 {
		return c
	}
	first, _ := a.MarshalVT() // facts always marshal
	second, _ := b.MarshalVT()
	return bytes.Compare(first, second)
}

// Resolve gives the unit as its facts so far show it.
func (u *Unit) Resolve() *Resolved {
	if u.resolved != nil {
		return u.resolved
	}
	for ; u.placed < len(u.facts); u.placed++ {
		if f := u.facts[u.placed].Facts; !f.Retracted {
			u.partition.place(f)
		}
	}
	seed := xxh3.HashString(u.name)
	parts := u.partition.resolve(func(facts []*pb.Facts) *Part { return resolvePart(seed, facts, u.explain) })
	u.resolved = &Resolved{Unit: u.name, Revision: uint64(u.generation)<<32 | uint64(u.count), Parts: parts, Summary: u.sum(parts)}
	return u.resolved
}

// subtotal is the sum of a stretch of parts, which holds while they stay the same.
type subtotal struct {
	parts []*Part
	sum   Summary
}

func (u *Unit) sum(parts []*Part) Summary {
	const stretch = 48
	if len(parts) == 1 {
		return parts[0].summary
	}
	var sums []*Summary
	count := (len(parts) + stretch - 1) / stretch
	u.subtotals = append(u.subtotals[:min(count, len(u.subtotals))], make([]subtotal, max(0, count-len(u.subtotals)))...)
	for i := range u.subtotals {
		held, now := &u.subtotals[i], parts[i*stretch:min(len(parts), (i+1)*stretch)]
		if !slices.Equal(held.parts, now) {
			summaries := make([]*Summary, len(now))
			for j, part := range now {
				summaries[j] = &part.summary
			}
			*held = subtotal{slices.Clone(now), Sum(summaries)}
		}
		sums = append(sums, &held.sum)
	}
	return Sum(sums)
}

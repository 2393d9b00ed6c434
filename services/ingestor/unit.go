package ingestor

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/proto/pb"
)

// unit is a unit in memory.
type unit struct {
	id store.UnitID
	// Unit is nil while the unit is frozen, and encoded then stands for it. That takes a tenth
	// of the memory, and gives the garbage collector nothing to follow.
	*resolve.Unit
	encoded [][]byte
	events  int

	// cutoff is the one under which the unit was loaded. After a further deletion it must be loaded again.
	cutoff tombstone.Cutoff
	// since is when its first event was received, in Unix nanoseconds.
	since int64

	// partial is set for a trace that is deleted in part. Such a unit is loaded for each batch, and never cached.
	partial       *tombstone.Partial
	leastRevision uint64

	own    output
	shares map[string]*output
	// unwritten says that the summary or the graph may lack something that the facts say.
	unwritten bool
	used      time.Time
	// ended says that the unit's latest batch has brought a trace's root span.
	ended bool
}

type unitSet map[store.UnitID]*unit

func newUnit(id store.UnitID) *unit {
	id.Workspace = strings.Clone(id.Workspace) // or it would hold on to the whole record that it was read from
	return &unit{id: id, Unit: resolve.NewUnit(id.Unit), unwritten: true}
}

// without tells a new unit what is deleted of it.
func (u *unit) without(removed tombstone.Removed) {
	u.cutoff, u.partial = removed.Cutoff, removed.Partial
	if u.partial != nil {
		u.MarkShared(u.partial.Enclosing())
		u.leastRevision = u.partial.Cutoff.Revision() + 1
	}
}

// add gives the facts that are new to the unit, and their count.
func (u *unit) add(batch *pb.UnitFacts) (record facts.Record, count int) {
	if u.events == 0 || batch.Received < u.since {
		u.since = batch.Received
	}
	fresh := u.Add(batch)
	if len(fresh) > 0 {
		record = facts.RecordOf(&pb.UnitFacts{
			Workspace: batch.Workspace, Unit: batch.Unit, Generation: batch.Generation, Received: batch.Received,
			Facts: fresh,
		})
		u.encoded = append(u.encoded, slices.Clone(record.Encoded)) // without the room to spare
	}
	u.events = u.Len()
	return record, len(fresh)
}

// hasRoot tells whether the facts are of a trace, and hold its root span.
func hasRoot(batch *pb.UnitFacts) bool {
	_, isSession := facts.SessionOfUnit(batch.Unit)
	return !isSession && slices.ContainsFunc(batch.Facts, func(f *pb.Facts) bool { return !f.IsLog && f.ParentId == 0 })
}

func (u *unit) freeze() {
	u.Unit = nil
	for _, out := range append(slices.Collect(maps.Values(u.shares)), &u.own) {
		out.last = nil
		out.ledger.Shed()
		out.calls.Shed()
	}
}

func (u *unit) thaw() {
	u.Unit = resolve.NewUnit(u.id.Unit)
	for _, encoded := range u.encoded {
		batch, _ := facts.Decode(encoded) // add encoded it
		u.Add(batch)
	}
}

// weight is in events. A unit of one event takes as much memory as a few events do.
func (u *unit) weight() int { return u.events + 3 }

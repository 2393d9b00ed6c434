package ingestor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// output is what the stores hold under one name: a unit's own, or that of one session's share of its trace.
type output struct {
	// last is what was written, if it is still in memory, and session the one that it was of.
	last    *resolve.Resolved
	session string
	ledger  graph.Ledger
	calls   store.CallLedger
}

// change is an output that is to be written.
type change struct {
	*output
	unit     *unit
	resolved *resolve.Resolved
}

func (c change) id() store.UnitID {
	return store.UnitID{Workspace: c.unit.id.Workspace, Unit: c.resolved.Unit}
}

func (c change) summary() store.UnitSummary {
	r := c.resolved
	return store.UnitSummary{
		UnitID: c.id(), Revision: r.Revision, Received: time.Unix(0, r.Received), HasCalls: true, Summary: r.Summary,
	}
}

// changes gives what differs from the last write. A share that is no more is written once again, empty.
func (u *unit) changes() []change {
	resolved := u.Resolve()
	changes := []change{{&u.own, u, resolved}}
	for _, share := range resolved.Shares {
		if out := u.share(share.Unit); out.last != share {
			changes = append(changes, change{out, u, share})
		}
	}
	if len(resolved.Shares) < len(u.shares) {
		ended := maps.Clone(u.shares)
		for _, share := range resolved.Shares {
			delete(ended, share.Unit)
		}
		for name, out := range ended {
			changes = append(changes, change{out, u, &resolve.Resolved{Unit: name, Received: resolved.Received}})
			delete(u.shares, name)
		}
	}
	for i := range changes {
		c := &changes[i]
		revised := *c.resolved
		revised.Revision = max(resolved.Revision, u.leastRevision)
		c.last, c.resolved = c.resolved, &revised
	}
	return changes
}

// share gives the output of one of the unit's shares, which it adds if need be.
func (u *unit) share(name string) *output {
	out := u.shares[name]
	if out == nil {
		if u.shares == nil {
			u.shares = map[string]*output{}
		}
		out = new(output)
		u.shares[name] = out
	}
	return out
}

// recall tells traces that were just loaded what the stores hold of them, where that may be more than their facts
// say now.
func (in *Ingestor) recall(ctx context.Context, units unitSet) error {
	traces := map[string][]event.TraceID{}
	for id, u := range units {
		trace, isTrace := facts.TraceOfUnit(id.Unit)
		if isTrace && (u.partial != nil || u.Generation() > 0 || u.MayBeShared()) {
			traces[id.Workspace] = append(traces[id.Workspace], trace)
		}
	}
	shares := map[store.UnitID]store.UnitSummary{}
	for workspace, traces := range traces {
		rows, err := in.Store.TraceUnits(ctx, workspace, traces...)
		if err != nil {
			return err
		}
		for _, row := range rows {
			u := units[store.UnitID{Workspace: workspace, Unit: facts.SourceUnit(row.Unit)}]
			if u == nil {
				continue
			}
			if u.partial != nil { // its facts have become fewer, so their count is no revision
				u.leastRevision = max(u.leastRevision, row.Revision+1)
			}
			if row.Unit == u.id.Unit {
				u.own.session = row.Session
			} else {
				shares[row.UnitID] = row
			}
		}
	}
	if len(shares) == 0 {
		return nil
	}
	removed, err := in.deleted.Removed(ctx, slices.Collect(maps.Keys(shares)))
	for id, row := range shares {
		// One whose figures retention is about to keep must not be written over.
		if cutoff := removed[id].Cutoff; cutoff == tombstone.ForGood || cutoff.Revision() <= row.Revision {
			u := units[store.UnitID{Workspace: id.Workspace, Unit: facts.SourceUnit(id.Unit)}]
			u.share(id.Unit).session = row.Session
		}
	}
	return err
}

// loadCallLedgers reads what the table calls has of the units that were just loaded.
func (in *Ingestor) loadCallLedgers(ctx context.Context, units unitSet) error {
	ledgers := map[store.UnitID]*store.CallLedger{}
	for id, u := range units {
		if !u.unwritten || (u.Len() == 0 && u.partial == nil) {
			continue
		}
		if u.MayBeShared() { // a crash may have left a share with calls but no summary
			for _, share := range u.Resolve().Shares {
				u.share(share.Unit)
			}
		}
		ledgers[id] = &u.own.calls
		for name, share := range u.shares {
			ledgers[store.UnitID{Workspace: id.Workspace, Unit: name}] = &share.calls
		}
	}
	return in.Store.LoadCallLedgers(ctx, ledgers, func(id store.UnitID) uint64 {
		if u := units[id]; u != nil {
			return u.cutoff.Revision() // rows from before it are about to be removed
		}
		return 0
	})
}

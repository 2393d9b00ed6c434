package retention

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/proto/pb"
)

// sessionsAtOnce bounds the facts in memory.
const sessionsAtOnce = 50

// keepTotals moves the summary of each expiring unit that is a session to a unit of its own, since the session may go
// on. One insert adds that and blanks the old one, so no reader counts both. A trace never goes on, and keeps its
// summary.
func (j *job) keepTotals(ctx context.Context) error {
	for sessions := range slices.Chunk(j.sessions, sessionsAtOnce) {
		units, since := map[string]*resolve.Unit{}, map[string]int64{}
		err := j.Store.EachStepWhere(ctx, "WHERE workspace = ? AND unit_key IN ? AND received < toDateTime(?)",
			[]any{j.Workspace, sessions, j.Cutoff.Seconds()}, func(batch *pb.UnitFacts) {
				if units[batch.Unit] == nil {
					units[batch.Unit], since[batch.Unit] = resolve.NewUnit(batch.Unit), batch.Received
				}
				units[batch.Unit].Add(batch)
				since[batch.Unit] = min(since[batch.Unit], batch.Received)
			})
		if err != nil {
			return err
		}
		var summaries []store.UnitSummary
		var calls []store.Call
		for name, u := range units {
			r := *u.Resolve()
			r.Unit, r.Revision = facts.ExpiredUnit(name, since[name]), uint64(u.Len())
			calls = new(store.CallLedger).Revise(calls, j.Workspace, &r)
			expired := store.UnitID{Workspace: j.Workspace, Unit: r.Unit}
			summaries = append(summaries,
				store.UnitSummary{UnitID: expired, Revision: r.Revision, HasCalls: true, Summary: r.Summary},
				j.blank(name))
		}
		if err := j.Store.InsertCalls(ctx, calls); err != nil {
			return err
		}
		if err := j.Store.InsertSummaries(ctx, summaries); err != nil {
			return err
		}
	}
	return nil
}

// keepShareTotals is keepTotals for the shares of traces that go on.
func (j *job) keepShareTotals(ctx context.Context) error {
	if len(j.partial) == 0 {
		return nil
	}
	shares, err := j.Store.Summaries(ctx, j.Workspace, j.sessions)
	if err != nil {
		return err
	}
	var summaries []store.UnitSummary
	var from, to []uint64
	for _, share := range shares {
		name := share.Unit
		if !facts.IsShareUnit(name) || share.Revision >= j.Cutoff.Revision() {
			continue
		}
		share.Unit, share.Written = facts.ExpiredUnit(name, share.Received.UnixNano()), time.Time{}
		summaries = append(summaries, share, j.blank(name))
		from, to = append(from, store.UnitKey(name)), append(to, store.UnitKey(share.Unit))
	}
	if err := j.Store.CopyCalls(ctx, j.Workspace, from, to, j.Cutoff.Revision()); err != nil {
		return err
	}
	return j.Store.InsertSummaries(ctx, summaries)
}

// blank is the summary of a unit that starts afresh at the cutoff.
func (j *job) blank(unit string) store.UnitSummary {
	id := store.UnitID{Workspace: j.Workspace, Unit: unit}
	return store.UnitSummary{UnitID: id, Revision: j.Cutoff.Revision(), HasCalls: true}
}

// sweepMovedCalls removes the rows that the expired units now have under their own names.
func (j *job) sweepMovedCalls(ctx context.Context) error {
	return j.removeOlder(ctx, "calls", j.sessions)
}

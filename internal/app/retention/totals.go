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
// on. One insert adds that and blanks the old one, so no reader counts both. A trace never goes on, and keeps its summary.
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
		for name, u := range units {
			r := u.Resolve()
			summaries = append(summaries,
				store.UnitSummary{UnitID: store.UnitID{Workspace: j.Workspace, Unit: facts.ExpiredUnit(name, since[name])}, Revision: uint64(u.Len()), Summary: r.Summary},
				store.UnitSummary{UnitID: store.UnitID{Workspace: j.Workspace, Unit: name}, Revision: j.Cutoff.Revision()})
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
	for _, share := range shares {
		if !facts.IsShareUnit(share.Unit) || share.Revision >= j.Cutoff.Revision() {
			continue
		}
		blank := store.UnitSummary{UnitID: share.UnitID, Revision: j.Cutoff.Revision()}
		share.Unit, share.Written = facts.ExpiredUnit(share.Unit, share.Received.UnixNano()), time.Time{}
		summaries = append(summaries, share, blank)
	}
	return j.Store.InsertSummaries(ctx, summaries)
}

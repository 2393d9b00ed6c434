package ingestor

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

const (
	// clockSkew is how far the ingestors' clocks may differ. A repair that reaches back too far only costs time.
	clockSkew = 5 * time.Minute
	// A repair lists this many units at a time, and holds about this many events.
	repairPage, repairEvents = 20_000, 10_000
)

// repair carries out the pending repair, unless there is none or another ingestor has it.
// It works beside the consume loop, and the units' revisions keep the two from undoing each other.
func (in *Ingestor) repair(ctx context.Context) error {
	for {
		job, err := in.Graph.ClaimRepair(ctx, in.name)
		if err != nil || job == nil {
			return err
		}
		if err := in.carryOut(ctx, job); !errors.Is(err, graph.ErrRepairSuperseded) {
			return err
		}
	}
}

func (in *Ingestor) carryOut(ctx context.Context, job *graph.Repair) error {
	in.repairing.Set(1)
	defer in.repairing.Set(0)
	in.log.Info("FalkorDB lacks earlier writes; repairing the graph from ClickHouse")
	begun, since := time.Now(), job.Since.Add(-clockSkew)
	workspaces, err := in.Store.WorkspacesWrittenSince(ctx, since)
	if err != nil {
		return err
	}
	for _, workspace := range workspaces {
		if err := in.repairWorkspace(ctx, job, workspace, since); err != nil {
			return err
		}
	}
	if err := job.Finish(ctx); err != nil {
		return err
	}
	in.log.Info("the graph is repaired", "took", time.Since(begun).Round(time.Millisecond))
	return nil
}

// repairWorkspace goes from the newest unit back, and stops where the graph's memory bound would drop them again.
func (in *Ingestor) repairWorkspace(ctx context.Context, job *graph.Repair, workspace string, since time.Time) error {
	for after := (*store.UnitMark)(nil); ; {
		page, err := in.Store.NewestUnits(ctx, workspace, since, after, repairPage)
		if err != nil || len(page) == 0 {
			return err
		}
		after = &page[len(page)-1]
		for len(page) > 0 {
			horizon, err := in.Graph.Horizon(ctx, workspace)
			if err != nil || (!horizon.IsZero() && time.Unix(0, page[0].End).Before(horizon)) {
				return err
			}
			units := unitSet{}
			for events := int64(0); len(page) > 0 && events < repairEvents; page = page[1:] {
				id := store.UnitID{Workspace: workspace, Unit: facts.SourceUnit(page[0].Unit)}
				units[id], events = newUnit(id), events+page[0].Events+3
			}
			if err := in.restore(ctx, workspace, units); err != nil {
				return err
			}
			if err := job.Progress(ctx); err != nil {
				return err
			}
		}
	}
}

func (in *Ingestor) restore(ctx context.Context, workspace string, units unitSet) error {
	if err := in.lookUpRemoved(ctx, units); err != nil {
		return err
	}
	if err := in.load(ctx, units, math.MaxInt); err != nil {
		return err
	}
	var resolved []*resolve.Resolved
	for _, u := range units {
		for _, c := range in.resolveStored(u) {
			resolved = append(resolved, c.resolved)
		}
	}
	if err := in.Graph.Restore(ctx, workspace, resolved); err != nil {
		return err
	}
	return in.trim(ctx)
}

// resolveStored gives nil for a unit that was deleted meanwhile, and for one on which the resolver panics:
// the consume loop has dead-lettered such facts after storing them, and they must not end every repair.
func (in *Ingestor) resolveStored(u *unit) []change {
	defer func() {
		if cause := recover(); cause != nil {
			in.log.Error("the repair passes over a unit that cannot be resolved", "workspace", u.id.Workspace, "unit",
				u.id.Unit, "error", cause)
		}
	}()
	if u.Len() == 0 {
		return nil
	}
	u.leastRevision = max(u.leastRevision, 1) - 1 // that of the summaries, since this is no new write
	return u.changes()
}

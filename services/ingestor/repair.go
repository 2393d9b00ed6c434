package ingestor

import (
	"cmp"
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

// repair carries out the pending repairs, unless there is none or another ingestor has it.
// It works beside the consume loop, and the units' revisions keep the two from undoing each other.
func (in *Ingestor) repair(ctx context.Context) error {
	for {
		job, err := in.Graph.ClaimRepair(ctx, in.name)
		if err != nil || job == nil {
			return err
		}
		if err := in.carryOut(ctx, job); err != nil && !errors.Is(err, graph.ErrRepairSuperseded) {
			return err
		}
	}
}

func (in *Ingestor) carryOut(ctx context.Context, job *graph.Repair) error {
	in.repairing.Set(1)
	defer in.repairing.Set(0)
	begun, since := time.Now(), job.Since.Add(-clockSkew)
	workspaces, err := in.Store.WorkspacesWrittenSince(ctx, since)
	if err != nil {
		return err
	}
	total := 0
	var failures error
	for _, workspace := range workspaces {
		restored, err := in.repairWorkspace(ctx, job, workspace, since)
		total += restored
		// A graph that cannot be written must not keep the others from their repair.
		failures = cmp.Or(failures, err)
		if err := job.Progress(ctx); err != nil {
			return err
		}
	}
	if failures != nil {
		return failures
	}
	if total > 0 {
		in.log.Info("the graph has caught up with ClickHouse", "units", total,
			"took", time.Since(begun).Round(time.Millisecond))
	}
	return job.Finish(ctx)
}

// repairWorkspace goes from the newest unit back, and stops where the graph's memory bound would drop them again.
func (in *Ingestor) repairWorkspace(
	ctx context.Context, job *graph.Repair, workspace string, since time.Time,
) (restored int, err error) {
	for after := (*store.UnitMark)(nil); ; {
		page, err := in.Store.NewestUnits(ctx, workspace, since, after, repairPage)
		if err != nil || len(page) == 0 {
			return restored, err
		}
		after = &page[len(page)-1]
		lacking, err := in.lacking(ctx, workspace, page)
		if err != nil {
			return restored, err
		}
		for {
			if err := job.Progress(ctx); err != nil {
				return restored, err
			}
			horizon, err := in.Graph.Horizon(ctx, workspace)
			next := after
			if len(lacking) > 0 {
				next = &lacking[0]
			}
			if err != nil || (!horizon.IsZero() && time.Unix(0, next.End).Before(horizon)) {
				return restored, err
			}
			if len(lacking) == 0 {
				break
			}
			units := unitSet{}
			for events := int64(0); len(lacking) > 0 && events < repairEvents; lacking = lacking[1:] {
				id := store.UnitID{Workspace: workspace, Unit: facts.SourceUnit(lacking[0].Unit)}
				units[id], events = newUnit(id), events+lacking[0].Events+3
			}
			count, err := in.restore(ctx, workspace, units)
			restored += count
			if err == nil && count > 0 {
				err = in.Graph.NoteRestored(ctx, workspace, restored)
			}
			if err != nil {
				return restored, err
			}
		}
		if len(page) < repairPage {
			return restored, nil
		}
	}
}

// lacking picks the units that the graph is without, or has an earlier revision of.
func (in *Ingestor) lacking(ctx context.Context, workspace string, marks []store.UnitMark) ([]store.UnitMark, error) {
	units := make([]graph.Summarized, len(marks))
	for i, m := range marks {
		units[i] = graph.Summarized{Unit: m.Unit, Revision: m.Revision, HasRuns: m.HasRuns}
	}
	isLacking, err := in.Graph.Lacking(ctx, workspace, units)
	var lacking []store.UnitMark
	for i, is := range isLacking {
		if is {
			lacking = append(lacking, marks[i])
		}
	}
	return lacking, err
}

// restore gives the number of units that were still there to write.
func (in *Ingestor) restore(ctx context.Context, workspace string, units unitSet) (count int, err error) {
	if err := in.lookUpRemoved(ctx, units); err != nil {
		return 0, err
	}
	if err := in.load(ctx, units, math.MaxInt); err != nil {
		return 0, err
	}
	var resolved []*resolve.Resolved
	for _, u := range units {
		changes := in.resolveStored(u)
		for _, c := range changes {
			resolved = append(resolved, c.resolved)
		}
		count += min(1, len(changes))
	}
	if err := in.Graph.Restore(ctx, workspace, resolved); err != nil {
		return 0, err
	}
	return count, in.trim(ctx)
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

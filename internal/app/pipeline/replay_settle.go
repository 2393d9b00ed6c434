package pipeline

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// unitsPerDelete spares ClickHouse, for which each delete is a pass over the table.
	unitsPerDelete = 50_000
	factsPerRecord = 2000
)

// unit is a stored unit that has facts from before the replay.
type unit struct {
	*resolve.Unit
	name     string
	received int64
	// old are the facts that the replay has not replaced.
	old []*pb.Facts
}

// settle takes moved events out of their old units, and deletes the facts that nothing needs any more.
func (j *job) settle(ctx context.Context) error {
	var settled []uint64
	for {
		j.enter(apitypes.ReplaySettling)
		keys, err := j.stored.NextOldUnits(ctx, uint64(j.PageSize)<<10)
		if err != nil {
			return err
		}
		atEnd := len(keys) == 0
		// Live facts can come between a look at a unit and its renewal, but from then on they join the new generation.
		// A unit that is still not done, as when its records are dead-lettered, keeps its old facts.
		for look := 0; look < 3 && len(keys) > 0; look++ {
			var done []uint64
			if done, keys, err = j.renew(ctx, keys); err != nil {
				return err
			}
			settled = append(settled, done...)
		}
		if atEnd || len(settled) >= unitsPerDelete {
			if err := j.stored.DeleteOldSteps(ctx, settled); err != nil {
				return err
			}
			settled = nil
		}
		if atEnd {
			return j.stored.FreeDisk(ctx)
		}
	}
}

// renew brings the rest of each unit's facts into the new generation: as retractions where the event has moved, and
// otherwise as they are. It gives the units that needed nothing, and those that were renewed.
func (j *job) renew(ctx context.Context, keys []uint64) (done, renewed []uint64, err error) {
	units, err := j.load(ctx, keys)
	if err != nil {
		return nil, nil, err
	}
	var events []uint64
	for _, u := range units {
		for _, f := range u.old {
			events = append(events, resolve.EventKey(f))
		}
	}
	placed, err := j.stored.Placed(ctx, events)
	if err != nil {
		return nil, nil, err
	}
	var records []facts.Record
	for key, u := range units {
		touched := u.Generation() >= j.stored.Generation
		for i, f := range u.old {
			if now := placed[resolve.EventKey(f)]; len(now) > 0 && !slices.Contains(now, key) {
				if !f.Retracted {
					j.progress.Moved++
				}
				u.old[i], touched = retraction(f), true
			}
		}
		switch {
		case len(u.old) == 0:
			done = append(done, key)
		case touched:
			renewed = append(renewed, key)
			for some := range slices.Chunk(u.old, factsPerRecord) {
				batch := &pb.UnitFacts{
					Workspace: j.progress.Workspace, Generation: j.stored.Generation, Received: u.received, Facts: some,
				}
				records = append(records, facts.Record{Workspace: batch.Workspace, Unit: u.name, Encoded: facts.Encode(batch)})
			}
		}
	}
	return done, renewed, j.send(ctx, records)
}

func (j *job) load(ctx context.Context, keys []uint64) (map[uint64]*unit, error) {
	units := map[uint64]*unit{}
	err := j.stored.LoadSteps(ctx, keys, func(batch *pb.UnitFacts) {
		key := store.UnitKey(batch.Unit)
		if units[key] == nil {
			units[key] = &unit{Unit: resolve.NewUnit(batch.Unit), name: batch.Unit}
		}
		units[key].Add(batch)
		units[key].received = max(units[key].received, batch.Received)
	})
	for _, u := range units {
		u.old = u.Before(j.stored.Generation)
	}
	return units, err
}

// retraction keeps only what names the event and its unit.
func retraction(f *pb.Facts) *pb.Facts {
	context := &pb.Context{TraceId: f.Context.TraceId}
	if f.Context.SessionIsUnit {
		context.Session, context.SessionIsUnit = f.Context.Session, true
	}
	return &pb.Facts{EventId: f.EventId, IsLog: f.IsLog, Context: context, Retracted: true}
}

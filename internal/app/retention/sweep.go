package retention

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/app/totals"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/proto/pb"
)

// sweep removes all that the deletion stands for from the readers' sight, and spares new activity.
func (j *job) sweep(ctx context.Context) error {
	if err := j.mark(ctx); err != nil {
		return fmt.Errorf("find what to delete: %w", err)
	}
	if err := j.sweepLoose(ctx); err != nil {
		return fmt.Errorf("delete events outside traces: %w", err)
	}
	noticed, first := time.Now().Add(tombstone.Notice), j.Stage == tombstone.Asked
	// Should another process have come first, its caller may have begun anew since.
	if hidden, err := j.Store.Holds(ctx, "deletions", "workspace = ? AND id = ? AND stage > ?", j.Workspace, j.ID,
		uint8(j.Stage)); err != nil {
		return err
	} else if hidden {
		j.Stage = tombstone.Hidden
	}
	// Summaries go first: without them nothing leads to a session, so nothing new is derived from it.
	// Only scores go before them, since the summaries tell whose they are.
	steps := []func(context.Context) error{
		j.sweepScores, j.sweepSummaries, j.sweepFactsAndEvents, j.sweepTotals, j.sweepOtherTables,
	}
	if j.Expiry {
		steps = []func(context.Context) error{
			j.pinScores, j.keepTotals, j.keepShareTotals, j.sweepMovedCalls, j.sweepFactsAndEvents,
		}
	}
	steps = append(steps, j.sweepDetails, j.sweepGraph, j.resume)
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("delete: %w", err)
		}
	}
	if first {
		time.Sleep(time.Until(noticed))
	}
	return nil
}

// figureTables hold what the ingestor works out for each unit, by its revision.
var figureTables = []string{"units", "calls"}

func (j *job) sweepSummaries(ctx context.Context) error {
	for _, table := range figureTables {
		// The own unit of a trace that is deleted in part may have been the deleted session's. It is written anew.
		if err := j.removeOlder(ctx, table, j.partial); err != nil {
			return err
		}
		if err := j.sweepTable(ctx, table, "unit_key", "unit_key", "revision < ?", j.Cutoff.Revision()); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) sweepTotals(ctx context.Context) error { return totals.Sweep(ctx, j.Store, j.Workspace) }

// removeOlder removes the rows of some units that were written before the cutoff.
func (j *job) removeOlder(ctx context.Context, table string, units []uint64) error {
	for some := range slices.Chunk(units, store.KeysPerQuery) {
		const old = "workspace = ? AND unit_key IN ? AND revision < ?"
		if err := j.Store.Delete(ctx, table, old, j.Workspace, some, j.Cutoff.Revision()); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) sweepFactsAndEvents(ctx context.Context) error {
	if err := j.sweepPartial(ctx); err != nil {
		return err
	}
	if err := j.sweepTable(ctx, "steps", "unit_key", "unit_key", "received < toDateTime(?)",
		j.Cutoff.Seconds()); err != nil {
		return err
	}
	return j.sweepTable(ctx, "events", tombstone.TraceKeySQL, tombstone.SessionKeySQL, "received < "+instant,
		j.Cutoff.Seconds())
}

// sweepDetails removes what was read out of the units' events. That of a unit which goes on is read again.
func (j *job) sweepDetails(ctx context.Context) error {
	return j.inScope(slices.Concat(j.traces, j.sessions, j.partial), "unit_key", func(scope string, args ...any) error {
		return j.Store.Delete(ctx, "unit_details", scope, args...)
	})
}

// sweepTable removes the traces' rows, and those of the sessions or the workspace that are old by a condition.
func (j *job) sweepTable(ctx context.Context, table, traceKey, sessionKey, old string, limit any) error {
	if !j.whole {
		if err := j.inScope(j.traces, traceKey,
			func(scope string, args ...any) error { return j.Store.Delete(ctx, table, scope, args...) }); err != nil {
			return err
		}
	}
	return j.inScope(j.sessions, sessionKey, func(scope string, args ...any) error {
		return j.Store.Delete(ctx, table, scope+" AND "+old, append(args, limit)...)
	})
}

func (j *job) sweepGraph(ctx context.Context) error {
	switch {
	case !j.whole:
		if err := j.Graph.DeleteBelow(ctx, j.Workspace, j.traces, math.MaxUint64); err != nil {
			return err
		}
		return j.Graph.DeleteBelow(ctx, j.Workspace, slices.Concat(j.sessions, j.partial), j.Cutoff.Revision())
	case j.Stage != tombstone.Asked:
		return j.Graph.PruneWorkspace(ctx, j.Workspace, j.Store.StoredUnits)
	}
	if err := j.Graph.DeleteWorkspace(ctx, j.Workspace); err != nil {
		return err
	}
	// New activity has gone with the rest, if there was any.
	if fresh, err := j.Store.Holds(ctx, "units", "workspace = ?", j.Workspace); err != nil || !fresh {
		return err
	}
	return j.Graph.RequestRepair(ctx, j.Cutoff.Time())
}

// resume has the ingestors write anew what is left of the traces that are deleted in part, and the sessions whose
// new facts were stored before their ingestor knew of the tombstone.
func (j *job) resume(ctx context.Context) error {
	var records []*kgo.Record
	add := func(batch *pb.UnitFacts) {
		r := facts.RecordOf(batch)
		records = append(records, &kgo.Record{Topic: kafka.TopicParsed, Key: r.Key(), Value: r.Encoded})
	}
	for sessions := range slices.Chunk(j.sessions, store.KeysPerQuery) {
		err := j.Store.EachStepWhere(ctx, `WHERE workspace = ? AND unit_key IN (SELECT unit_key FROM steps
			WHERE workspace = ? AND unit_key IN ? GROUP BY unit_key HAVING max(generation) < ?)`,
			[]any{j.Workspace, j.Workspace, sessions, j.Cutoff.Generation()}, add)
		if err != nil {
			return err
		}
	}
	for traces := range slices.Chunk(j.partial, store.KeysPerQuery) {
		const one = "WHERE workspace = ? AND unit_key IN ? LIMIT 1 BY unit_key"
		if err := j.Store.EachStepWhere(ctx, one, []any{j.Workspace, traces}, add); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return nil
	}
	if err := j.Kafka.Produce(ctx, records...); err != nil {
		return err
	}
	j.catchUp(ctx)
	return nil
}

package retention

import (
	"context"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/proto/pb"
)

// sweepPartial takes the deleted sessions out of the traces that may hold others. Rows of events and of facts that
// hold some of each are written anew.
func (j *job) sweepPartial(ctx context.Context) error {
	filter := tombstone.Filter{Store: j.Store}
	for traces := range slices.Chunk(j.partial, tombstone.TargetsAtOnce) {
		partials, err := filter.Partials(ctx, &j.Deletion, traces)
		if err != nil {
			return err
		}
		if err := j.rewriteEvents(ctx, traces, partials); err != nil {
			return err
		}
		if err := j.rewriteFacts(ctx, traces, partials); err != nil {
			return err
		}
		if err := j.removeEmptied(ctx, traces); err != nil {
			return err
		}
	}
	return nil
}

// removeEmptied removes the summaries and the graph of the traces that have no facts left, for no ingestor will.
func (j *job) removeEmptied(ctx context.Context, traces []uint64) error {
	if j.Expiry {
		return nil
	}
	keys, err := store.Column[uint64](ctx, j.Store, `SELECT DISTINCT unit_key FROM units
		WHERE workspace = $1 AND `+store.SourceKeySQL+` IN $2
		AND `+store.SourceKeySQL+` NOT IN (SELECT unit_key FROM steps WHERE workspace = $1 AND unit_key IN $2)`,
		j.Workspace, traces)
	if err != nil || len(keys) == 0 {
		return err
	}
	if err := j.Graph.DeleteBelow(ctx, j.Workspace, keys, math.MaxUint64); err != nil {
		return err
	}
	for _, table := range slices.Backward(figureTables) { // only the summaries lead to these keys
		if err := j.Store.Delete(ctx, table, "workspace = ? AND unit_key IN ?", j.Workspace, keys); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) rewriteEvents(ctx context.Context, traces []uint64, partials tombstone.Partials) error {
	where := store.Where("workspace = ? AND "+tombstone.TraceKeySQL+" IN ?", j.Workspace, traces)
	return j.rewriteBundles(ctx, where, partials.Without, nil)
}

// rewriteBundles replaces each selected bundle by what edit leaves of it.
// before, if set, runs before anything is removed.
func (j *job) rewriteBundles(
	ctx context.Context, where store.Condition, edit func(*pb.Bundle) []*pb.Bundle, before func() error,
) error {
	const insertBytes = 16 << 20
	var rows []uint64
	var rest []*pb.Bundle
	size := 0
	// What is left is stored first: a crash then leaves repeats, which readers drop.
	flush := func() error {
		err := j.Store.InsertBundles(ctx, rest)
		rest, size = nil, 0
		return err
	}
	clauses := "PREWHERE " + where.SQL + " SETTINGS max_block_size = 32"
	err := j.Store.EachBundleWhere(ctx, clauses, where.Args, func(b *pb.Bundle) error {
		left := edit(b)
		if len(left) > 0 && left[0] == b {
			return nil
		}
		rows, rest = append(rows, xxh3.Hash(slices.Concat(b.Refs, b.Binary, b.Opaque, b.Text))), append(rest, left...)
		size += b.SizeVT()
		if size < insertBytes {
			return nil
		}
		return flush()
	})
	if err == nil && before != nil {
		err = before()
	}
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return j.removeByHash(ctx, "events", where, "xxh3(concat(refs, `binary`, opaque, text))", rows)
}

func (j *job) removeByHash(ctx context.Context, table string, where store.Condition, hash string, rows []uint64) error {
	for some := range slices.Chunk(rows, store.KeysPerQuery) {
		doomed := store.All(where, store.Where(hash+" IN ?", some))
		if err := j.Store.Delete(ctx, table, doomed.SQL, doomed.Args...); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) rewriteFacts(ctx context.Context, traces []uint64, partials tombstone.Partials) error {
	where := store.Where("workspace = ? AND unit_key IN ?", j.Workspace, traces)
	var rows []uint64
	var rest []facts.Record
	err := j.Store.EachEncodedStep(ctx, "WHERE "+where.SQL, where.Args, func(batch *pb.UnitFacts, encoded []byte) {
		count := len(batch.Facts)
		partials.Drop(batch)
		if len(batch.Facts) == count {
			return
		}
		rows = append(rows, xxh3.Hash(encoded))
		if len(batch.Facts) > 0 {
			rest = append(rest, facts.RecordOf(batch))
		}
	})
	if err == nil {
		err = j.Store.InsertSteps(ctx, rest)
	}
	if err != nil {
		return err
	}
	return j.removeByHash(ctx, "steps", where, "xxh3(facts)", rows)
}

package decoder

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/proto/pb"
)

type rawWriter struct {
	store   *store.Store
	deleted *tombstone.Filter
}

func (w rawWriter) handle(ctx context.Context, records []*kgo.Record) error {
	var rejects kafka.Rejects
	var bundles []*pb.Bundle
	var refusals []*pb.Refusal
	for _, record := range records {
		var batch pb.RawBatch
		if err := batch.UnmarshalVTUnsafe(record.Value); err != nil {
			rejects.Add(record, fmt.Errorf("not a batch of raw events: %w", err))
			continue
		}
		bundles, refusals = append(bundles, batch.Bundles...), append(refusals, batch.Refusals...)
	}
	// Before the filter, which would drop a late score with its expired trace. Scores have a filter of their own.
	collector := scores.Collector{Store: w.store}
	for _, b := range bundles {
		if err := collector.Add(ctx, b); err != nil {
			return err
		}
	}
	if err := collector.Flush(ctx); err != nil {
		return err
	}
	bundles, err := w.deleted.Bundles(ctx, bundles)
	if err != nil {
		return err
	}
	// Refusals first: their table drops repeats, so a retry after either insert stores nothing twice.
	if err := w.store.InsertRefusals(ctx, refusals); err != nil {
		return err
	}
	if err := w.store.InsertBundles(ctx, bundles); err != nil {
		return err
	}
	return rejects.Err()
}

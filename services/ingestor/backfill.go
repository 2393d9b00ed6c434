package ingestor

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// backfillHeader marks a record that only repeats stored facts, to have their unit's calls written.
	backfillHeader = "synapsee-backfill"
	// backfillPage is as many units as live facts may have to wait behind.
	backfillPage = 500
	// backfillPause is the time between looks, since an ingestor of an older release may still be writing.
	backfillPause = 10 * time.Minute
)

// backfill has the table calls filled for the units that were written before it existed. It goes through the parsed
// topic, so each unit keeps its one writer, and it can stop anywhere: the summaries say what is left.
func (in *Ingestor) backfill(ctx context.Context, admin *kafka.Admin) error {
	if time.Since(in.backfilled) < backfillPause {
		return nil
	}
	pending, err := in.Store.UnitsWithoutCalls(ctx)
	if err != nil {
		return err
	}
	for workspace, keys := range pending {
		in.log.Info("filling the table of calls from stored facts", "workspace", workspace, "units", len(keys))
		for page := range slices.Chunk(keys, backfillPage) {
			records, err := in.backfillRecords(ctx, workspace, page)
			if err != nil {
				return err
			}
			if err := admin.Ingest(ctx, records); err != nil {
				return err
			}
		}
	}
	in.backfilled = time.Now()
	return nil
}

// backfillRecords repeats one fact of each unit, unless another ingestor has had it written meanwhile.
func (in *Ingestor) backfillRecords(ctx context.Context, workspace string, keys []uint64) ([]*kgo.Record, error) {
	return in.repeatFacts(ctx, workspace, keys,
		"unit_key NOT IN (SELECT unit_key FROM units FINAL WHERE workspace = $1 AND unit_key IN $2 AND has_network)")
}

// repeatFacts gives a record with one stored fact for each of the units that meet a condition.
func (in *Ingestor) repeatFacts(
	ctx context.Context, workspace string, keys []uint64, condition string,
) ([]*kgo.Record, error) {
	clauses := "WHERE workspace = $1 AND unit_key IN $2 AND " + condition +
		" ORDER BY generation DESC, received DESC LIMIT 1 BY unit_key"
	var records []*kgo.Record
	err := in.Store.EachStepWhere(ctx, clauses, []any{workspace, keys}, func(batch *pb.UnitFacts) {
		batch.Facts = batch.Facts[:1]
		r := facts.RecordOf(batch)
		records = append(records, &kgo.Record{
			Topic: kafka.TopicParsed, Key: r.Key(), Value: r.Encoded,
			Headers: []kgo.RecordHeader{{Key: backfillHeader}},
		})
	})
	return records, err
}

func isBackfill(record *kgo.Record) bool {
	return slices.ContainsFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == backfillHeader })
}

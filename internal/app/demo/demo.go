// Package demo fills a workspace with samples: recordings of real runtimes on scripted models, and two weeks of
// made-up runs with builds and scores. They end at the time of loading.
package demo

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/app"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// Workspace is where the samples go, apart from real runs.
const Workspace = "demo"

// Load sends the samples, and returns once the pipeline has dealt with them.
// Loading again sends only the made-up runs of the time since, so nothing is there twice.
func Load(ctx context.Context, sources *source.Set, admin *kafka.Admin, tables *store.Store, now time.Time) error {
	// An earlier load may have been stopped with its samples still in the topics.
	if err := admin.CatchUp(ctx); err != nil {
		return err
	}
	last, hasRecordings, err := loaded(ctx, tables)
	if err != nil {
		return err
	}
	var requests []otlp.Request
	if !hasRecordings {
		requests, err = recordings(now)
		if err != nil {
			return err
		}
	}
	runs, err := madeUp(last, now)
	if err != nil {
		return err
	}
	var records []*kgo.Record
	for _, request := range slices.Concat(requests, runs) {
		topic, _ := sources.TopicOf(source.Default, request.Signal) // it always exists
		records = append(records, &kgo.Record{
			Topic: topic.Name, Value: request.Body,
			Headers: source.Envelope{Workspace: Workspace, Encoding: source.Proto}.Headers(),
		})
	}
	if err := admin.Produce(ctx, records...); err != nil {
		return err
	}
	return admin.CatchUp(ctx)
}

// loaded gives the last made-up run, if there is one, and tells whether the recordings were sent.
func loaded(ctx context.Context, tables *store.Store) (last *slot, hasRecordings bool, err error) {
	const query = `SELECT session, started FROM units FINAL
		WHERE workspace = ? AND (match(session, ?) OR service IN ?) ORDER BY started`
	args := []any{Workspace, sessionPattern.String(), recordedServices}
	err = tables.Each(ctx, query, args, func(rows driver.Rows) error {
		var session string
		var started int64
		err := rows.Scan(&session, &started)
		hasRecordings = true
		n, isMadeUp := numberOf(session)
		if isMadeUp {
			last = &slot{n, time.Unix(0, started)}
		}
		return err
	})
	return last, hasRecordings, err
}

// Analyze makes the records and the risks now, so that the first look at the demo shows them.
func Analyze(ctx context.Context, a *app.App) error {
	const atMost = 2 * slots
	ids, err := findings.Unanalysed(ctx, a.Store, Workspace, findings.RunFilter{}, atMost)
	if err != nil || len(ids) == 0 {
		return err
	}
	candidates := make([]*findings.Candidate, len(ids))
	for i, id := range ids {
		candidates[i] = &findings.Candidate{ID: id}
	}
	bulk := a.Records.NewBulk(findings.BulkOptions{Timeout: time.Minute, Pause: context.Cause})
	if err := bulk.Analyze(ctx, Workspace, candidates); err != nil {
		return err
	}
	_, err = a.Learner.Train(ctx, Workspace, shopService)
	return err
}

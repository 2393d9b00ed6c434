package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// CatchUp returns once all that was acknowledged before the call has passed every stage.
// Unlike idleness, that comes under steady traffic too.
func (a *Admin) CatchUp(ctx context.Context) error {
	for _, s := range a.stages() {
		if err := a.await(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// Ingest writes records of the parsed topic, and returns once the ingestors have committed them.
func (a *Admin) Ingest(ctx context.Context, records []*kgo.Record) error {
	if err := a.Produce(ctx, records...); err != nil {
		return err
	}
	return a.await(ctx, stage{GroupIngestor, []string{TopicParsed}})
}

// Produce writes a few records, for a process that has no producer of its own.
func (a *Admin) Produce(ctx context.Context, records ...*kgo.Record) error {
	return a.producer.Produce(ctx, records...)
}

// await returns once a stage has committed all that its topics hold now.
func (a *Admin) await(ctx context.Context, s stage) error {
	goals, err := a.unread(ctx, s.group, s.topics...)
	for now := goals; err == nil; now, err = a.unread(ctx, s.group, s.topics...) {
		behind := false
		for p, goal := range goals {
			behind = behind || now[p].next < min(goal.end, now[p].end)
		}
		if !behind {
			return nil
		}
		if err := ops.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return err
}

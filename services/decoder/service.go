// Package decoder turns the records of the source topics into raw events, and writes those to ClickHouse.
//
// The two jobs are consumer groups of their own, so that an outage of ClickHouse holds up neither decoding nor parsing.
package decoder

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
)

const (
	// The longer the wait, the more of a trace's repeats fall in one bundle, and the later the graph shows them.
	decodeLinger = 150 * time.Millisecond
	decodeBytes  = 24 << 20
	// Each insert makes a part that ClickHouse must merge. The graph does not wait for these.
	writeLinger = time.Second
)

// Service is the decoder stage with its raw writer.
type Service struct {
	Kafka   kafka.Config
	Sources *source.Set
	Masker  *mask.Masker
	Content redact.Config
	// Parsers must be those of the parser stage: masking and dropping keep what they read.
	Parsers  parsers.Config
	Store    *store.Store
	Log      *slog.Logger
	Registry prometheus.Registerer
}

// Run works until ctx ends.
func (s Service) Run(ctx context.Context) error {
	redactor := redact.New(s.Masker, s.Parsers)
	decoding := &kafka.Loop{
		Group: kafka.GroupDecoder, Topics: s.Sources.TopicNames(), Linger: decodeLinger, MaxBytes: decodeBytes,
	}
	d := &decoder{sources: s.Sources, loop: decoding, content: s.Content, redactor: redactor}
	d.bundles = bundle.Builder{Masker: redactor, MaxPacked: maxBundleBytes}
	decoding.Handle = d.handle
	writing := &kafka.Loop{Group: kafka.GroupRawWriter, Topics: []string{kafka.TopicRaw}, Linger: writeLinger}
	writing.Handle = rawWriter{s.Store, &tombstone.Filter{Store: s.Store}}.handle

	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range []*kafka.Loop{decoding, writing} {
		loop.Kafka, loop.Log, loop.Registry = s.Kafka, s.Log, s.Registry
		loop.Handle = s.whileThereIsRoom(loop.Handle)
		group.Go(func() error { return loop.Run(ctx) })
	}
	group.Go(func() error {
		backfill := func(ctx context.Context) error { return scores.Backfill(ctx, s.Store) }
		ops.Chore{Name: "read scores out of earlier events", Every: 24 * time.Hour, Do: backfill}.Run(ctx, s.Log)
		return nil
	})
	return group.Wait()
}

type handler = func(context.Context, []*kgo.Record) error

// whileThereIsRoom leaves records in Kafka while the disk is nearly full. A Collector may write past the gateway.
func (s Service) whileThereIsRoom(handle handler) handler {
	return func(ctx context.Context, records []*kgo.Record) error {
		if err := s.Store.RoomForBacklog(); err != nil {
			return err
		}
		return handle(ctx, records)
	}
}

// Package parser offers each raw event to the chain of parsers, and puts the facts on the parsed topic, keyed by unit.
package parser

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// The decoder has batched already, so this only joins what several of them send at once.
const linger = 20 * time.Millisecond

// Service is the parser stage.
type Service struct {
	Kafka    kafka.Config
	Parsers  parsers.Config
	Log      *slog.Logger
	Registry prometheus.Registerer
}

// Run works until ctx ends.
func (s Service) Run(ctx context.Context) error {
	failures := promauto.With(s.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "synapsee_parser_failures_total",
		Help: "Events on which a parser erred or panicked, and which went to the next.",
	}, []string{"parser"})
	logged := map[string]bool{}
	gatherer := &facts.Gatherer{Chain: parsers.NewChain(s.Parsers, parsers.Builtin())}
	gatherer.Chain.Failed = func(parser string, why error) {
		failures.WithLabelValues(parser).Inc()
		if !logged[parser] {
			logged[parser] = true
			s.Log.Error("a parser failed on an event; further failures are only counted", "parser", parser, "error", why)
		}
	}
	loop := &kafka.Loop{
		Kafka: s.Kafka, Group: kafka.GroupParser, Topics: []string{kafka.TopicRaw}, Linger: linger, Log: s.Log,
		Registry: s.Registry,
	}
	loop.Handle = func(ctx context.Context, records []*kgo.Record) error { return handle(ctx, gatherer, loop, records) }
	return loop.Run(ctx)
}

func handle(ctx context.Context, gatherer *facts.Gatherer, loop *kafka.Loop, records []*kgo.Record) error {
	gatherer.Take() // what a panic left
	var rejects kafka.Rejects
	for _, record := range records {
		if err := gather(gatherer, record.Value); err != nil {
			rejects.Add(record, err)
		}
	}
	parsed := gatherer.Take()
	out := make([]*kgo.Record, len(parsed))
	for i, r := range parsed {
		out[i] = &kgo.Record{Topic: kafka.TopicParsed, Key: r.Key(), Value: r.Encoded}
	}
	if err := loop.Produce(ctx, out...); err != nil {
		return err
	}
	return rejects.Err()
}

func gather(gatherer *facts.Gatherer, value []byte) (failure error) {
	var batch pb.RawBatch
	if err := batch.UnmarshalVTUnsafe(value); err != nil {
		return fmt.Errorf("not a batch of raw events: %w", err)
	}
	for _, b := range batch.Bundles {
		if err := gatherer.Add(b); err != nil {
			failure = err
		}
	}
	return failure
}

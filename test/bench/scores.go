package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/test/load"
)

// scoresAtOnce is the most that one request takes.
const scoresAtOnce = 10_000

// scoreTargets say what the nth score of a request is about. Each has a session of its own, which costs the most.
var scoreTargets = []struct {
	name    string
	of      func(n int) apitypes.NewScore
	waiting int
}{
	{"Stored sessions", func(n int) apitypes.NewScore { return apitypes.NewScore{SessionID: fmt.Sprint("s", n)} }, 0},
	{"Stored traces", func(n int) apitypes.NewScore { return apitypes.NewScore{TraceID: eventtest.TraceID(n).String()} }, 0},
	{"Sessions to come", func(n int) apitypes.NewScore { return apitypes.NewScore{SessionID: fmt.Sprint(n)} }, scoresAtOnce},
}

// scores times a full request until it returns, by when its scores can be read.
func (b *bench) scores(ctx context.Context, _ []string) error {
	took, cpu := make([]sample, len(scoreTargets)), make([]sample, len(scoreTargets))
	err := b.repeat(ctx, func(ctx context.Context, s *system) error {
		if err := s.storeSessions(ctx); err != nil {
			return err
		}
		for i, target := range scoreTargets {
			body := apitypes.NewScores{Items: make([]apitypes.NewScore, scoresAtOnce)}
			for n := range body.Items {
				item := target.of(n + 1)
				item.Name, item.Value, item.Comment = "helpfulness", float64(n%100)/100, fmt.Sprint("Judged as case ", n, ".")
				body.Items[n] = item
			}
			var added apitypes.ScoresAdded
			used, _, err := s.meter(func() error {
				begun := time.Now()
				err := s.call(ctx, http.MethodPost, "/scores", body, &added)
				took[i] = append(took[i], time.Since(begun).Seconds()*1000)
				return err
			})
			if err != nil {
				return err
			}
			if added.Stored != scoresAtOnce || added.Waiting != target.waiting {
				return fmt.Errorf("%s: %s", target.name, added)
			}
			cpu[i] = append(cpu[i], sum(used)*1000)
		}
		return nil
	})
	if err != nil {
		return err
	}
	heading("For", "ms", "CPU ms")
	for i, target := range scoreTargets {
		line(target.name, took[i], cpu[i])
	}
	return nil
}

// storeSessions stores the sessions s1 and on, each with the trace of its number.
func (s *system) storeSessions(ctx context.Context) error {
	export, err := s.exporter(false)
	if err != nil {
		return err
	}
	const perRequest = 500
	requests := func(yield func(load.Request) bool) {
		for first := 1; first <= scoresAtOnce; first += perRequest {
			joined := load.Request{Signal: otlp.Traces}
			for n := first; n < first+perRequest; n++ {
				// Protobuf messages that are joined read as one.
				joined.Body = append(joined.Body, recordstest.Request(fmt.Sprint("s", n), n, 0).Body...)
			}
			if !yield(joined) {
				return
			}
		}
	}
	if err := export.Send(ctx, requests, 1); err != nil {
		return err
	}
	// Each has an agent's span, and a model call of 70 tokens.
	s.sent.Add(load.Counts{
		Events: 2 * scoresAtOnce, Sessions: scoresAtOnce, ModelCalls: scoresAtOnce, InputTokens: 70 * scoresAtOnce,
	})
	return s.drain(ctx)
}

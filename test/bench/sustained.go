package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// watched are read in turn, as by someone who keeps the dashboard open.
var watched = []string{
	"/sessions", "/sessions?has_errors=true", "/sessions?sort=-cost_usd", "/search?q=the", "/network", "/agents",
	"/usage?group_by=model", "/problems", "/trends",
}

const (
	// sustainedWarmUp lets the first sessions go quiet, so that the analysis runs too.
	sustainedWarmUp, sustainedFor = 45 * time.Second, 30 * time.Second
	// keptDays is so long that the stack's own retention finds nothing.
	keptDays = 3650
)

// sustained gives what steady ingest costs on the large store, and times reads beside it and while retention sweeps.
func (b *bench) sustained(ctx context.Context, _ []string) error {
	dir, err := b.filledStore(ctx, cmp.Or(b.Events, largeStore))
	if err != nil {
		return err
	}
	return b.use(ctx, onCopyOf(dir), func(ctx context.Context, s *system) error {
		var idle, busy, sweeping map[string]sample
		var cpu map[string]float64
		var sweep time.Duration
		pause := func() error { return sleep(ctx, sustainedFor) }
		if err = s.settle(ctx); err == nil {
			idle, err = s.timeWatched(ctx, pause)
		}
		if err != nil {
			return err
		}
		err = b.underIngest(ctx, s, "", 0, func() (err error) {
			if err = sleep(ctx, sustainedWarmUp); err == nil {
				cpu, _, err = s.meter(pause)
			}
			if err == nil {
				busy, err = s.timeWatched(ctx, pause)
			}
			if err == nil {
				begun := time.Now()
				sweeping, err = s.timeWatched(ctx, func() error { return s.expireADay(ctx) })
				sweep = time.Since(begun)
			}
			return err
		})
		if err != nil {
			return err
		}
		heading("Median milliseconds", "Idle", "Under ingest", "While retention sweeps")
		for _, path := range watched {
			line("`GET "+path+"`", number(idle[path].median()), number(busy[path].median()), number(sweeping[path].median()))
		}
		perEvent := breakdown([]result{{cpu: cpu}}, func(r result) map[string]float64 { return r.cpu },
			1e6/readsIngestRate/sustainedFor.Seconds())
		fmt.Printf("\nThe sweep took %s. CPU µs per event, with no reads: %s\n", sweep.Round(time.Second), perEvent)
		return nil
	})
}

// timeWatched times the watched routes for as long as work takes, and each at least once.
func (s *system) timeWatched(ctx context.Context, work func() error) (map[string]sample, error) {
	ended, timings := make(chan error, 1), map[string]sample{}
	go func() { ended <- work() }()
	for {
		for _, path := range watched {
			begun := time.Now()
			if err := s.call(ctx, http.MethodGet, path, nil, new(json.RawMessage)); err != nil {
				return nil, errors.Join(err, <-ended)
			}
			timings[path] = append(timings[path], float64(time.Since(begun).Milliseconds()))
		}
		select {
		case err := <-ended:
			return timings, err
		default:
		}
	}
}

// expireADay does what the analyzer would at the time when the oldest thirtieth of the events has expired.
func (s *system) expireADay(ctx context.Context) (err error) {
	local, err := localstack.ReadManifest(s.data)
	if err != nil {
		return err
	}
	deleter := retention.Deleter{Kafka: s.kafka}
	if deleter.Store, err = store.Open(store.Config{URL: local.ClickHouseURL}); err != nil {
		return err
	}
	defer deleter.Store.Close()
	deleter.Graph, err = graph.Open(graph.Config{URL: local.FalkorDBURL, Launch: new(localstack.Sandboxes).Launch})
	if err != nil {
		return err
	}
	defer deleter.Graph.Close()
	const count = "SELECT count() FROM synapsee.events WHERE toUnixTimestamp(received) < %d"
	cutoff, err := s.clickHouse.count(ctx,
		"SELECT toUInt64(quantileExact(1 / 30)(toUnixTimestamp(received)) + 1) FROM synapsee.events")
	if err != nil {
		return err
	}
	before, err := s.clickHouse.count(ctx, fmt.Sprintf(count, cutoff))
	settings := retention.SettingsTable{Store: deleter.Store}
	err = cmp.Or(err, settings.Change(ctx, workspace.Default, apitypes.Settings{EventRetentionDays: new(keptDays)}))
	if err == nil {
		err = deleter.Expire(ctx, time.Unix(int64(cutoff), 0).Add(keptDays*24*time.Hour))
	}
	if err != nil {
		return err
	}
	after, err := s.clickHouse.count(ctx, fmt.Sprintf(count, cutoff))
	if err == nil && after >= before {
		return errors.New("retention has removed nothing")
	}
	return err
}

package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/test/load"
)

const (
	latencyWindow = 15 * time.Second
	probeEvery    = 50 * time.Millisecond
	pollEvery     = 25 * time.Millisecond
)

func (b *bench) latency(ctx context.Context, loads []string) error {
	heading("Load", "Events a second: aim", "Sent", "p50 ms", "p99 ms", "Greatest ms")
	for _, name := range loads {
		top, err := b.compare(ctx, b.options(name), false, analysing)
		if err != nil {
			return err
		}
		rate := each(top[analysing], result.perSecond).median() / 2
		var sent, p50, p99, greatest sample
		err = b.repeat(ctx, func(ctx context.Context, s *system) error {
			delays, reached, err := b.delaysUnder(ctx, s, name, rate)
			if err != nil {
				return err
			}
			sent, p50 = append(sent, reached), append(p50, delays.percentile(50))
			p99, greatest = append(p99, delays.percentile(99)), append(greatest, delays.percentile(100))
			fmt.Fprintf(os.Stderr, "latency, %s: p99 %s ms\n", name, number(delays.percentile(99)))
			return s.drain(ctx)
		})
		if err != nil {
			return err
		}
		line(name, number(rate), sent, p50, p99, greatest)
	}
	return nil
}

// A probe is a whole session in one request. It is visible once the graph has all of its tool calls.
type probe struct {
	load.Session
	acknowledged time.Time
}

// delaysUnder sends a steady load with probes among it, and gives each probe's delay in milliseconds.
func (b *bench) delaysUnder(ctx context.Context, s *system, name string, rate float64) (delays sample, reached float64, err error) {
	steady, err := load.New(load.Options{Name: name, Seed: b.Seed, Events: int(rate * latencyWindow.Seconds())})
	if err != nil {
		return nil, 0, err
	}
	export := load.HTTP("http://"+s.otlpHTTP, nil)
	const count = int(latencyWindow / probeEvery)
	probes := make(chan probe, count)
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	group.Go(func() error {
		err := export.Send(ctx, load.Paced(steady.Requests(), rate), inFlight)
		reached = float64(steady.Total().All()) / time.Since(start).Seconds()
		return err
	})
	group.Go(func() error {
		for i := range count {
			w, err := prepare(load.Options{Name: load.ADK, Seed: b.Seed + probeSeed + uint64(i), Events: 1})
			if err != nil {
				return err
			}
			whole := w.requests[len(w.requests)-1]
			whole.Body = nil
			for _, r := range w.requests {
				whole.Body = append(whole.Body, r.Body...) // protobuf messages merge when joined
			}
			if err := sleep(ctx, time.Until(start.Add(time.Duration(i)*probeEvery))); err != nil {
				return err
			}
			if err := export.Deliver(ctx, whole); err != nil {
				return err
			}
			s.sent.Add(w.total)
			probes <- probe{whole.Finished[0], time.Now()}
		}
		return nil
	})
	group.Go(func() (err error) {
		delays, err = s.watch(ctx, probes, count)
		return err
	})
	err = group.Wait()
	s.sent.Add(steady.Total())
	return delays, reached, err
}

// watch asks for all waiting probes in one query, so that watching adds little load.
func (s *system) watch(ctx context.Context, probes chan probe, count int) (delays sample, err error) {
	const query = `UNWIND $ids AS id MATCH (:Session {id: id})<-[:IN_SESSION]-(:Trace)<-[:IN_TRACE]-(c:ToolCall) RETURN id, count(c)`
	ctx, cancel := context.WithTimeout(ctx, latencyWindow+2*time.Minute)
	defer cancel()
	waiting := map[string]probe{}
	for len(delays) < count {
		if err := sleep(ctx, pollEvery); err != nil {
			return nil, fmt.Errorf("%d probes never reached the graph: %w", len(waiting), err)
		}
		for len(probes) > 0 {
			p := <-probes
			waiting[p.ID] = p
		}
		if len(waiting) == 0 {
			continue
		}
		var answer struct{ Rows [][2]any }
		in := map[string]any{"query": query, "params": map[string]any{"ids": slices.Collect(maps.Keys(waiting))}}
		if err := s.call(ctx, http.MethodPost, "/graph/query", in, &answer); err != nil {
			return nil, err
		}
		for _, row := range answer.Rows {
			if p := waiting[fmt.Sprint(row[0])]; row[1] == float64(p.ToolCalls) {
				delays = append(delays, time.Since(p.acknowledged).Seconds()*1000)
				delete(waiting, p.ID)
			}
		}
	}
	return delays, nil
}

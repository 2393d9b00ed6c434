//go:build heavy && linux

package faults

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/stack"
)

func TestUp(t *testing.T) {
	t.Parallel()
	d := startUp(t)
	t.Run("a store that answers but takes nothing", d.testRefusingStore)
	d.endure()
}

func TestApart(t *testing.T) {
	t.Parallel()
	d := startApart(t)
	t.Run("instances share the partitions", d.testSharing)
	t.Run("readiness", d.testReadiness)
	t.Run("Kafka away", d.testKafkaAway)
	t.Run("backlog", d.testBacklog)
	d.endure()
	t.Run("SIGTERM in an outage", d.testDrainInAnOutage)
}

const loaded = "loaded" // the workspace that the load goes to

// traffic is a load that can be played again up to the same point.
type traffic struct {
	options load.Options

	requests       int
	events, points int
	finished       []load.Session
}

func newTraffic(seed uint64) *traffic {
	return &traffic{options: load.Options{Name: load.Mix, Seed: seed, Events: 1 << 40, Exporters: 6, Now: time.Now()}}
}

// play yields requests for as long as more says so.
func (tr *traffic) play(t testing.TB, more func() bool) iter.Seq[load.Request] {
	l, err := load.New(tr.options)
	check(t, err)
	return func(yield func(load.Request) bool) {
		for r := range l.Requests() {
			if !more() {
				return
			}
			tr.requests, tr.finished = tr.requests+1, append(tr.finished, r.Finished...)
			if r.Signal == otlp.Metrics {
				tr.points += r.Events
			} else {
				tr.events += r.Events
			}
			if !yield(r) {
				return
			}
		}
	}
}

func exporter(url, name string) load.Exporter {
	return load.HTTP(url, http.Header{workspace.Header: {name}})
}

// endure runs the schedule under load, and then compares the deployment with one that was left alone.
func (d *deployment) endure() {
	t, begun := d.t, time.Now()
	var ended atomic.Bool
	var acknowledged, retries atomic.Int64
	export := exporter("http://"+d.links["gateway"].Addr, loaded)
	counted := load.Exporter(func(ctx context.Context, r load.Request) error {
		err := export(ctx, r)
		if err == nil {
			acknowledged.Add(1)
		} else {
			retries.Add(1)
		}
		return err
	})
	sent, sending := newTraffic(*seed), make(chan error, 1)
	requests := load.Paced(sent.play(t, func() bool { return !ended.Load() }), *rate)
	go func() { sending <- counted.Send(t.Context(), requests, 4) }()
	awaitTraffic := func() {
		before := acknowledged.Load()
		stack.Eventually(t, patience, func() error {
			if len(sending) > 0 {
				t.Fatalf("the sender gave up: %v", <-sending)
			}
			if acknowledged.Load() < before+2 {
				return errors.New("the gateway takes nothing")
			}
			return nil
		})
	}

	random := rand.New(rand.NewPCG(*seed, 0))
	deck := slices.DeleteFunc(d.faults(random), func(f fault) bool { return !strings.Contains(f.name, *only) })
	if len(deck) == 0 {
		t.Fatalf("no fault's name holds %q", *only)
	}
	count := cmp.Or(*faultCount, len(deck))
	for i := range count {
		if i%len(deck) == 0 {
			random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		// Most faults strike while the last one's effects linger, and the rest a pipeline in full flow.
		if awaitTraffic(); i%8 == 0 {
			d.catchUp()
		}
		f := deck[i%len(deck)]
		t.Logf("%3d  %s  %s", i+1, time.Now().UTC().Format("15:04:05.000"), f.name) // as in the services' logs
		f.do()
	}
	awaitTraffic()
	ended.Store(true)
	check(t, <-sending)
	d.awaitReady()
	t.Logf("%d faults in %.0fs; %d events and %d data points in %d requests, which took %d retries",
		count, time.Since(begun).Seconds(), sent.events, sent.points, sent.requests, retries.Load())
	d.verify(loaded, sent)
}

func (d *deployment) catchUp() {
	sources, err := source.NewSet(source.Config{})
	check(d.t, err)
	admin, err := kafka.NewAdmin(d.kafka, sources.TopicNames())
	check(d.t, err)
	defer admin.Close()
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	stack.Eventually(d.t, patience, func() error { return admin.CatchUp(ctx) })
}

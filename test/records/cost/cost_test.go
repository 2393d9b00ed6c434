// Package cost measures what automatic analysis adds to each event:
//
//	go test ./test/records/cost -bench . -benchtime 1x
package cost

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/app"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
	"github.com/synapsee/synapsee/test/load"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func BenchmarkAutomatic(b *testing.B) {
	for _, name := range load.Names {
		b.Run(name, func(b *testing.B) { measure(b, load.Options{Name: name, Seed: 1, Events: 200_000}) })
	}
	b.Run("one-session", func(b *testing.B) {
		measure(b, load.Options{Name: load.ClaudeCode, Seed: 1, Events: 100_000, OneSession: true})
	})
}

func fill(b *testing.B, s *store.Store, options load.Options) (events float64) {
	var bundles []*pb.Bundle
	var builder bundle.Builder
	for request := range must.Get(load.New(options)).Requests() {
		for e := range event.InRequest(event.Kind(request.Signal), "", request.Body) {
			builder.Add("w", time.Now().UnixNano(), e)
		}
		builder.Flush(func(packed *pb.Bundle) { bundles = append(bundles, packed.CloneVT()) })
		events += float64(request.Events)
	}
	for some := range slices.Chunk(bundles, 2000) { // the connection keeps a buffer as large as its largest insert
		storetest.Fill(b, s, some...)
	}
	must.Succeed(s.Conn().Exec(b.Context(), "OPTIMIZE TABLE events FINAL")) // a read costs most where its rows lie among many others
	return events
}

func measure(b *testing.B, options load.Options) {
	ctx, s := b.Context(), storetest.Open(b)
	events := fill(b, s, options)
	figure := func(query string) float64 {
		return must.Get(store.Column[float64](ctx, s, "SELECT toFloat64(("+query+"))"))[0]
	}
	microseconds := func() (own, clickhouse float64) {
		var usage syscall.Rusage
		must.Succeed(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e3,
			figure("SELECT sum(value) FROM system.events WHERE event IN ('UserTimeMicroseconds', 'SystemTimeMicroseconds')")
	}
	service := must.Get(app.New(app.Config{Records: findings.Config{MaxEvents: 20_000}}, s, parsers.Config{}, nil)).Records
	bulk := service.NewBulk(findings.BulkOptions{Timeout: time.Minute, Pause: func(context.Context) error { return nil }})
	var candidates []*findings.Candidate
	must.Succeed(service.EachUnanalysed(ctx, "w", time.Time{}, func(id string) error {
		candidates = append(candidates, &findings.Candidate{ID: id})
		return nil
	}))
	const decompressed = "SELECT sum(value) FROM system.events WHERE event = 'CompressedReadBufferBytes'"
	before := figure(decompressed)
	// Filling holds more than the server's limit, so that applies only from here.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	ops.TuneMemory()
	runtime.GC()
	runtime.GC() // which empties the pools that filling left
	stop := watchHeap()
	own, clickhouse := microseconds()
	pprof.Do(ctx, pprof.Labels("phase", "analysis"), func(ctx context.Context) { must.Succeed(bulk.Analyze(ctx, "w", candidates)) })
	ownAfter, clickhouseAfter := microseconds()
	b.ReportMetric((figure(decompressed)-before)/events, "decompressed-B/event")
	for _, table := range []string{"records", "evidence"} {
		must.Succeed(s.Conn().Exec(ctx, "OPTIMIZE TABLE "+table+" FINAL"))
		b.ReportMetric(figure("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase() AND table = '"+table+"'")/events, table+"-B/event")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((ownAfter-own)/events, "analyzer-µs/event")
	b.ReportMetric((clickhouseAfter-clickhouse)/events, "clickhouse-µs/event")
	b.ReportMetric(stop()/(1<<20), "peak-live-MiB")
	b.ReportMetric(figure("SELECT count() FROM records"), "records")
	b.ReportMetric(figure("SELECT count() FROM evidence"), "with-findings")
}

// watchHeap gives the most by which the live heap has grown, as the collections in between saw it.
func watchHeap() (stop func() (peak float64)) {
	result := make(chan float64)
	go func() {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		for before, peak := float64(heap[0].Value.Uint64()), 0.0; ; {
			metrics.Read(heap)
			peak = max(peak, float64(heap[0].Value.Uint64())-before)
			select {
			case result <- peak:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-result }
}

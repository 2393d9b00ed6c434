package ingestor

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

// turn gives a recording's facts as a further turn of the same session: later, and with other ids and keys.
func turn(recording []*pb.UnitFacts, n int) (batches []*pb.UnitFacts) {
	var rekey func(m protoreflect.Message)
	rekey = func(m protoreflect.Message) {
		for field, value := range m.Range {
			if field.Kind() == protoreflect.Fixed64Kind {
				m.Set(field, protoreflect.ValueOfUint64(value.Uint()^uint64(n)<<32))
			} else if field.Message() != nil && !field.IsList() {
				rekey(value.Message())
			}
		}
	}
	for _, batch := range recording {
		batch = batch.CloneVT()
		for _, f := range batch.Facts {
			rekey(f.ProtoReflect())
			f.Start += int64(n) * int64(time.Minute)
			if id := f.Context.TraceId; len(id) > 0 {
				id[0], id[1] = byte(n), byte(n>>8)
			}
		}
		batches = append(batches, batch)
	}
	return batches
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkLongSession adds a turn at a time to a Claude Code session that is already long.
func BenchmarkLongSession(b *testing.B) {
	recording := parsertest.Named(b, "claudecode/with-traces").Facts(b, "w")
	for _, events := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			s := newStores(b)
			in, turns := s.ingestor(b, s.graphs), 0
			for ; in.cache.live.weight < events; turns += 20 {
				var poll []*pb.UnitFacts
				for i := range 20 {
					poll = append(poll, turn(recording, turns+i)...)
				}
				check(b, in.handle(b.Context(), recordsOf(poll, 0)))
			}
			b.ReportAllocs()
			for ; b.Loop(); turns++ {
				check(b, in.handle(b.Context(), recordsOf(turn(recording, turns), 0)))
			}
			reportCache(b, in)
		})
	}
}

// BenchmarkPoll handles polls of 50 ADK sessions.
func BenchmarkPoll(b *testing.B) {
	s := newStores(b)
	in, all := s.ingestor(b, s.graphs), recordsOf(copies(b, 50*b.N), 0)
	b.ReportAllocs()
	b.ResetTimer()
	for poll := range slices.Chunk(all, len(all)/b.N) {
		check(b, in.handle(b.Context(), poll))
	}
	b.StopTimer()
	reportCache(b, in)
}

func reportCache(b *testing.B, in *Ingestor) {
	events, full := in.cache.live.weight+in.cache.frozen.weight, liveHeap()
	in.cache.clear()
	b.ReportMetric((full-liveHeap())/float64(events), "cached-B/event")
}

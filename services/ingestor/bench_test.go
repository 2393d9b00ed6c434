package ingestor

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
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

// BenchmarkLongTrace adds two spans at a time to a trace that is already long.
func BenchmarkLongTrace(b *testing.B) {
	for _, shape := range []string{"one run", "many runs", "many sessions"} {
		for _, hasRoot := range []bool{false, true} {
			for _, events := range []int{1000, 100_000} {
				b.Run(fmt.Sprintf("%s/root=%t/%d", shape, hasRoot, events), func(b *testing.B) {
					benchmarkLongTrace(b, shape, hasRoot, events)
				})
			}
		}
	}
}

func benchmarkLongTrace(b *testing.B, shape string, hasRoot bool, events int) {
	const root = 1
	shared := &pb.Context{TraceId: []byte("0123456789abcdef"), Session: "s", Service: "shop", Parser: "genai"}
	pair := func(n int) []*pb.Facts {
		id, start, context := uint64(2*n+2), int64(n)*1e9, shared
		if shape == "many sessions" {
			context = shared.CloneVT()
			context.Session = fmt.Sprint(n / 10)
		}
		call := &pb.ModelCall{Model: "m", Tokens: &pb.Tokens{Fresh: int64(n), Output: 1}}
		first := &pb.Facts{EventId: id, ParentId: root, Start: start, Duration: 1e8, Context: context, Model: call}
		second := &pb.Facts{EventId: id + 1, ParentId: root, Start: start, Duration: 2e8, Context: context}
		if shape == "one run" {
			second.Tool = &pb.ToolCall{Key: id << 8, Name: "search"}
		} else {
			first.ParentId, second.Run = second.EventId, &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: "clerk"}
		}
		return []*pb.Facts{first, second}
	}
	s := newStores(b)
	in := s.ingestor(b, s.graphs)
	send := func(all []*pb.Facts) {
		check(b, in.handle(b.Context(), recordsOf([]*pb.UnitFacts{{Workspace: "w", Facts: all}}, 0)))
	}
	var poll []*pb.Facts
	if hasRoot {
		poll = append(poll, &pb.Facts{EventId: root, Duration: 1e9, Context: shared})
		if shape == "one run" {
			poll[0].Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: "clerk"}
		}
	}
	n := 0
	for ; n < events/2; n++ {
		poll = append(poll, pair(n)...)
		if len(poll) >= 5000 || n == events/2-1 {
			send(poll)
			poll = nil
		}
	}
	b.ReportAllocs()
	runtime.GC()
	before := cpuTime()
	for ; b.Loop(); n++ {
		send(pair(n))
	}
	b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// cpuTime is this process's own, without the engines'.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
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

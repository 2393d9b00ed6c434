package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/synapsee/synapsee/test/load"
)

// A row is one measurement, with the loads that it takes by default.
type row struct {
	name, title string
	loads       []string
	measure     func(b *bench, ctx context.Context, loads []string) error
}

var mix = []string{load.Mix}

var rows = []row{
	{"first-half", "OTLP to Kafka to ClickHouse (target: 2x, and 3x on the mix)", load.Names, versus(firstHalf, collector)},
	{"whole", "The whole stack (targets: see docs/performance.md)", load.Names, versus(analysing, collector)},
	{"phoenix", "Against Phoenix (target: 30x)", []string{load.LangGraph}, (*bench).phoenix},
	{"json", "OTLP JSON, whole stack (target: 1x)", mix, transport(true, false)},
	{"grpc", "OTLP over gRPC, whole stack (target: 1x)", mix, transport(false, true)},
	{"latency", "From acknowledgement to the graph, at half the top rate (target: p99 under 1,000 ms)", mix, (*bench).latency},
	{"memory", "Memory of Synapsee's own process (target: under 512 MB)", []string{load.LangGraph}, (*bench).memory},
	{"idle", "The idle stack (target: under 2% of a core and 600 MB)", nil, (*bench).idle},
	{"stored", "With ten times as much stored (target: 0.8x, and flat memory)", mix, (*bench).stored},
	{"long-session", "One session ten times as long (target: 0.8x)", []string{load.ClaudeCode}, (*bench).longSession},
	{"stages", "Cost of each stage, as separate processes", mix, (*bench).stages},
	{"scores", "10,000 scores in one request (target: under 1,000 ms)", nil, (*bench).scores},
	{"checks", "Checks (target: 100 cost at most 2x the analysis, and a try of 1,000 sessions under 2,000 ms)", load.Names, (*bench).checks},
	{"reads", "Every way in", nil, (*bench).reads},
	{"sustained", "Steady ingest on the large store (targets: lists in 100 ms, the rest in 200)", nil, (*bench).sustained},
	{"phoenix-reads", "Reads against Phoenix (target: 2x)", []string{load.LangGraph}, (*bench).phoenixReads},
	{"tune", "The Collector's settings, each against the chosen ones", load.Names, (*bench).tune},
}

func versus(ours, theirs *side) func(*bench, context.Context, []string) error {
	return func(b *bench, ctx context.Context, loads []string) error {
		return b.table(loads, ours, theirs, func(name string) (map[*side][]result, error) {
			return b.compare(ctx, b.options(name), false, theirs, ours)
		})
	}
}

func transport(asJSON, overGRPC bool) func(*bench, context.Context, []string) error {
	return func(b *bench, ctx context.Context, loads []string) error {
		return b.table(loads, wholeStack, collector, func(name string) (map[*side][]result, error) {
			options := b.options(name)
			options.JSON = asJSON
			return b.compare(ctx, options, overGRPC, collector, wholeStack)
		})
	}
}

// phoenix gives both sides the same small load, on which Synapsee's fixed costs weigh the most.
func (b *bench) phoenix(ctx context.Context, loads []string) error {
	return b.table(loads, analysing, phoenix, func(name string) (map[*side][]result, error) {
		return b.compare(ctx, load.Options{Name: name, Seed: b.Seed, Events: cmp.Or(b.Events, 3000)}, false, phoenix, analysing)
	})
}

// table prints two sides' rates and sizes for each load, and then where the cost lies.
func (b *bench) table(loads []string, ours, theirs *side, measure func(load string) (map[*side][]result, error)) (err error) {
	all := make([]map[*side][]result, len(loads))
	for i, name := range loads {
		if all[i], err = measure(name); err != nil {
			return err
		}
	}
	heading("Load", "Events", "Per CPU-second: "+ours.name, theirs.name, "Ratio", "With analysis", "Ratio", "Bytes on disk per event: "+ours.name, theirs.name, "Ratio")
	for i, results := range all {
		ourRate, theirRate := each(results[ours], result.perCPUSecond), each(results[theirs], result.perCPUSecond)
		ourDisk, theirDisk := diskOf(results[ours]), diskOf(results[theirs])
		var analysed sample
		if results[ours][0].analysis > 0 {
			analysed = each(results[ours], result.analysedPerCPUSecond)
		}
		line(loads[i], results[ours][0].events, ourRate, theirRate, ratio(ourRate, theirRate), analysed, ratio(analysed, theirRate), ourDisk, theirDisk, ratio(ourDisk, theirDisk))
	}
	costHeading()
	for i, results := range all {
		costLine(loads[i], ours, results[ours])
		costLine(loads[i], theirs, results[theirs])
	}
	return nil
}

func diskOf(results []result) sample {
	if len(results) == 0 || results[0].disk == nil {
		return nil
	}
	return each(results, func(r result) float64 { return sum(r.disk) })
}

func (b *bench) stages(ctx context.Context, loads []string) error {
	costHeading()
	for _, name := range loads {
		results, err := b.compare(ctx, b.options(name), false, separate)
		if err != nil {
			return err
		}
		costLine(name, separate, results[separate])
	}
	return nil
}

func (b *bench) tune(ctx context.Context, loads []string) error {
	heading("Load", "Setting", "Events per CPU-second", "Ratio", "CPU µs per event")
	sides := variants()
	for _, name := range loads {
		results, err := b.compare(ctx, b.options(name), false, sides...)
		if err != nil {
			return err
		}
		for _, of := range sides {
			rate := each(results[of], result.perCPUSecond)
			line(name, of.name, rate, ratio(rate, each(results[collector], result.perCPUSecond)), cpuPerEvent(results[of]))
		}
	}
	return nil
}

// repeat calls measure once for each run, on a fresh whole stack.
func (b *bench) repeat(ctx context.Context, measure func(context.Context, *system) error) error {
	return b.repeatOn(ctx, wholeStack, measure)
}

func (b *bench) repeatOn(ctx context.Context, of *side, measure func(context.Context, *system) error) error {
	for range b.Runs {
		if err := b.use(ctx, of, measure); err != nil {
			return err
		}
	}
	return nil
}

func ownMemory(r result) float64 { return r.memory[own] }

func (b *bench) memory(ctx context.Context, loads []string) error {
	heading("Load", "Peak MB at full load", "Peak MB under a backlog")
	for _, name := range loads {
		full, err := b.compare(ctx, b.options(name), false, analysing)
		if err != nil {
			return err
		}
		var backlog sample
		err = b.repeat(ctx, func(ctx context.Context, s *system) error {
			options := b.options(name)
			options.Events *= 2
			_, memory, err := s.meter(func() error {
				if err := s.whileStoreHangs(func() error { return s.stream(ctx, options) }); err != nil {
					return err
				}
				return s.drain(ctx)
			})
			backlog = append(backlog, memory[own])
			return err
		})
		if err != nil {
			return err
		}
		line(name, each(full[analysing], ownMemory), backlog)
	}
	return nil
}

// whileStoreHangs pauses ClickHouse during send, or for half a minute if the gateway holds the sender back.
func (s *system) whileStoreHangs(send func() error) error {
	pid := s.processes[slices.IndexFunc(s.processes, func(p process) bool { return p.name == "ClickHouse" })].pid
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		return err
	}
	timer := time.AfterFunc(30*time.Second, func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	defer timer.Stop()
	return errors.Join(send(), syscall.Kill(pid, syscall.SIGCONT))
}

func (b *bench) idle(ctx context.Context, _ []string) error {
	const window = 20 * time.Second
	var results []result
	err := b.repeat(ctx, func(ctx context.Context, s *system) (err error) {
		if err := errors.Join(s.awaitAnalysis(ctx), s.settle(ctx)); err != nil {
			return err
		}
		var r result
		r.cpu, r.memory, err = s.meter(func() error { return sleep(ctx, window) })
		results = append(results, r)
		return err
	})
	if err != nil {
		return err
	}
	percent := 100 / window.Seconds()
	heading("% of a core", "By process", "MB", "By process")
	line(each(results, func(r result) float64 { return sum(r.cpu) * percent }),
		breakdown(results, func(r result) map[string]float64 { return r.cpu }, percent),
		each(results, func(r result) float64 { return sum(r.memory) }),
		breakdown(results, func(r result) map[string]float64 { return r.memory }, 1))
	return nil
}

// stored measures one load on an empty stack, and another as large once ten times that much is stored.
func (b *bench) stored(ctx context.Context, loads []string) error {
	heading("Load", "Events", "Per CPU-second: empty", "Filled", "Ratio", "Peak MB: empty", "Filled", "CPU µs per event: empty", "Filled")
	for _, name := range loads {
		size := cmp.Or(b.Events, sizes[name]/2)
		first, err1 := prepare(load.Options{Name: name, Seed: b.Seed, Events: size})
		later, err2 := prepare(load.Options{Name: name, Seed: b.Seed + laterSeed, Events: size})
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		var empty, filled []result
		err := b.repeatOn(ctx, analysing, func(ctx context.Context, s *system) error {
			before, err := b.ingest(ctx, s, "empty", first)
			if err != nil {
				return err
			}
			if err := s.stream(ctx, load.Options{Name: name, Seed: b.Seed + fillSeed, Events: 9 * size}); err != nil {
				return err
			}
			if err := errors.Join(s.drain(ctx), s.awaitAnalysis(ctx), s.settle(ctx)); err != nil {
				return err
			}
			after, err := b.ingest(ctx, s, "filled", later)
			empty, filled = append(empty, before), append(filled, after)
			return err
		})
		if err != nil {
			return err
		}
		growthLine(name, size, empty, filled)
	}
	return nil
}

// longSession sets ten sessions, one after another, against one with as many events. Requests go one at a time.
func (b *bench) longSession(ctx context.Context, loads []string) error {
	heading("Load", "Events", "Per CPU-second: ten sessions", "One", "Ratio", "Peak MB: ten sessions", "One", "CPU µs per event: ten sessions", "One")
	for _, name := range loads {
		size := cmp.Or(b.Events, 100_000)
		var tenths []load.Options
		for i := range uint64(10) {
			tenths = append(tenths, load.Options{Name: name, Seed: b.Seed + i*fillSeed, Events: size / 10, OneSession: true})
		}
		results := map[int][]result{}
		for i, options := range [][]load.Options{tenths, {{Name: name, Seed: b.Seed, Events: size, OneSession: true}}} {
			w, err := prepare(options...)
			if err != nil {
				return err
			}
			w.inFlight = 1
			err = b.repeat(ctx, func(ctx context.Context, s *system) error {
				r, err := b.ingest(ctx, s, fmt.Sprint(len(options), " sessions"), w)
				results[i] = append(results[i], r)
				return err
			})
			if err != nil {
				return err
			}
		}
		growthLine(name, size, results[0], results[1])
	}
	return nil
}

func growthLine(name string, size int, small, large []result) {
	before, after := each(small, result.analysedPerCPUSecond), each(large, result.analysedPerCPUSecond)
	line(name, size, before, after, ratio(after, before), each(small, ownMemory), each(large, ownMemory), cpuPerEvent(small), cpuPerEvent(large))
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/synapsee/synapsee/test/load"
)

type bench struct {
	flags
	dir, source string
	measured    map[trial][]result // rows share what they have in common
	// largeEvents says that the load being compared is one of the long ones.
	largeEvents bool
}

// sizes make the Collector work for several seconds, and cross several of its batches and merges.
var sizes = map[string]int{
	load.LangGraph: 80_000, load.ADK: 250_000, load.ClaudeCode: 200_000, load.Mix: 150_000,
	load.Long: 18_000, load.LongOpenInference: 9_000,
}

func (b *bench) options(name string) load.Options {
	return load.Options{Name: name, Seed: b.Seed, Events: cmp.Or(b.Events, sizes[name]), Chats: b.Chats}
}

// A workload is made before it is sent, so that every side gets the same bytes from a sender with little to do.
type workload struct {
	name     string
	requests []load.Request
	total    load.Counts
	overGRPC bool
	inFlight int
}

func prepare(loads ...load.Options) (workload, error) {
	w := workload{name: loads[0].Name, inFlight: inFlight}
	for _, options := range loads {
		l, err := load.New(options)
		if err != nil {
			return w, err
		}
		w.requests = slices.AppendSeq(w.requests, l.Requests())
		w.total.Add(l.Total())
	}
	return w, nil
}

// A trial is a side under a load.
type trial struct {
	side     *side
	options  load.Options
	overGRPC bool
}

// compare measures each side on one load, taking turns so that a drift of the machine hits all alike.
// It gives no results for a peer under --no-peers.
func (b *bench) compare(ctx context.Context, options load.Options, overGRPC bool, sides ...*side) (map[*side][]result, error) {
	b.largeEvents = options.IsLong()
	var w workload
	all := map[*side][]result{}
	for run := range b.Runs {
		for _, of := range sides {
			t := trial{of, options, overGRPC}
			if len(b.measured[t]) == run && (!of.isPeer || !b.NoPeers) {
				var err error
				if w.requests == nil {
					if w, err = prepare(options); err != nil {
						return nil, err
					}
					w.overGRPC = overGRPC
				}
				r, err := b.once(ctx, of, w)
				if err != nil {
					return nil, err
				}
				b.measured[t] = append(b.measured[t], r)
			}
			all[of] = b.measured[t]
		}
	}
	return all, nil
}

func (b *bench) once(ctx context.Context, of *side, w workload) (r result, err error) {
	err = b.use(ctx, of, func(ctx context.Context, s *system) (err error) {
		r, err = b.ingest(ctx, s, of.name, w)
		return err
	})
	return r, err
}

// A result is one run.
type result struct {
	events int
	wall   time.Duration      // from the first request until all was readable
	cpu    map[string]float64 // seconds, by process, until merges had settled too
	// analysis is the CPU seconds of all processes from then until every session had its record.
	analysis float64
	memory   map[string]float64 // peak MB, by process
	disk     map[string]float64 // bytes per stored event, by table
}

func (r result) perCPUSecond() float64         { return float64(r.events) / sum(r.cpu) }
func (r result) analysedPerCPUSecond() float64 { return float64(r.events) / (sum(r.cpu) + r.analysis) }
func (r result) perSecond() float64            { return float64(r.events) / r.wall.Seconds() }

func (s *system) meterAnalysis(ctx context.Context, r *result) error {
	cpu, memory, err := s.meter(func() error { return errors.Join(s.awaitAnalysis(ctx), s.clickHouse.settle(ctx)) })
	r.analysis = sum(cpu)
	for name, peak := range memory {
		r.memory[name] = max(r.memory[name], peak)
	}
	return err
}

// ingest sends a workload as fast as the system takes it.
func (b *bench) ingest(ctx context.Context, s *system, label string, w workload) (result, error) {
	export, err := s.exporter(w.overGRPC)
	if err != nil {
		return result{}, err
	}
	r := result{events: w.total.All()}
	stopProfiles := b.profile(ctx, s, label+" "+w.name)
	r.cpu, r.memory, err = s.meter(func() error {
		start := time.Now()
		if err := export.Send(ctx, slices.Values(w.requests), w.inFlight); err != nil {
			return err
		}
		s.sent.Add(w.total)
		err := s.drain(ctx)
		r.wall = time.Since(start)
		return errors.Join(err, s.settle(ctx))
	})
	if err == nil && s.analyses {
		err = s.meterAnalysis(ctx, &r)
	}
	stopProfiles()
	if err != nil {
		return r, err
	}
	fmt.Fprintf(os.Stderr, "%s, %s: %s events per CPU-second, %s a second\n", label, w.name, number(r.perCPUSecond()), number(r.perSecond()))
	if s.clickHouse != nil {
		r.disk, err = s.clickHouse.bytesPer(ctx, s.sent.All())
	}
	return r, err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/peers"
)

// A side is one of the things that are compared. start brings it up in the system's fresh folder.
type side struct {
	name   string
	isPeer bool
	start  func(*bench, context.Context, *system) error
}

// A system is a side that is running.
type system struct {
	dir, data          string
	startedIn          time.Duration
	otlpHTTP, otlpGRPC string // host:port
	api                string // base URL, if it has Synapsee's API

	processes  []process
	profilers  map[string]string // process name to the address of its pprof
	clickHouse *clickHouse       // nil for Phoenix
	kafka      *kafka.Admin      // likewise

	sent load.Counts
	// analyses says that a measurement of ingest goes on until all is analysed.
	analyses bool
	// drained reports whether all that was sent can be read. It is polled, so it must be cheap.
	drained func(context.Context) (bool, error)
	// check counts what is stored, after the measurement.
	check   func(context.Context) error
	closers []func() error
}

// use starts a side, warms it up, calls measure, and checks that nothing was lost.
func (b *bench) use(ctx context.Context, of *side, measure func(context.Context, *system) error) (err error) {
	s := &system{profilers: map[string]string{}}
	if s.dir, err = os.MkdirTemp(b.dir, "run-"); err != nil {
		return err
	}
	s.data = filepath.Join(s.dir, "data")
	defer func() {
		for _, stop := range slices.Backward(s.closers) {
			err = errors.Join(err, stop())
		}
		if err == nil {
			err = os.RemoveAll(s.dir)
		} else {
			err = fmt.Errorf("%s: %w", of.name, err)
		}
	}()
	if err := of.start(b, ctx, s); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour)
	defer cancel()
	// Connections open and consumers join their groups before anything is counted.
	if err := s.stream(ctx, load.Options{Name: load.ADK, Seed: b.Seed + warmUpSeed, Events: 1}); err != nil {
		return err
	}
	if err := s.drain(ctx); err != nil {
		return err
	}
	if err := measure(ctx, s); err != nil {
		return err
	}
	return s.check(ctx)
}

// Loads that go into one system take different seeds, so that they share no id.
const (
	warmUpSeed = (iota + 1) << 32
	fillSeed
	laterSeed
	probeSeed
)

func (s *system) run(ctx context.Context, c peers.Command) error {
	c.Dir = s.dir
	p, err := peers.Start(ctx, c)
	if err != nil {
		return err
	}
	s.adopt(c.Name, p)
	return nil
}

func (s *system) adopt(name string, p *peers.Process) {
	s.closers = append(s.closers, p.Stop)
	s.processes = append(s.processes, process{name, p.PID})
}

// countBy is for a peer, which is done when it has stored as many events as were sent.
func (s *system) countBy(stored func(context.Context) (int, error)) {
	s.drained = func(ctx context.Context) (bool, error) {
		n, err := stored(ctx)
		return n >= s.sent.All(), err
	}
	s.check = func(ctx context.Context) error {
		n, err := stored(ctx)
		if err != nil {
			return err
		}
		return expect("events", n, s.sent.All())
	}
}

const inFlight = 16

func (s *system) exporter(overGRPC bool) (load.Exporter, error) {
	if !overGRPC {
		return load.HTTP("http://"+s.otlpHTTP, nil), nil
	}
	conn, err := grpc.NewClient(s.otlpGRPC, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, conn.Close)
	return load.GRPC(conn), nil
}

// stream sends a load as it is made, for where the sender's work does not matter.
func (s *system) stream(ctx context.Context, options load.Options) error {
	l, err := load.New(options)
	if err != nil {
		return err
	}
	err = load.HTTP("http://"+s.otlpHTTP, nil).Send(ctx, l.Requests(), inFlight)
	s.sent.Add(l.Total())
	return err
}

func (s *system) drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	for {
		done, err := s.drained(ctx)
		if _, gone := s.usage(); err != nil || gone != nil {
			return fmt.Errorf("wait for %d events: %w", s.sent.All(), errors.Join(err, gone))
		}
		if done {
			return nil
		}
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return fmt.Errorf("not all of %d events arrived: %w", s.sent.All(), err)
		}
	}
}

// awaitAnalysis waits until every session that was sent has a record.
func (s *system) awaitAnalysis(ctx context.Context) error {
	// The first count costs ClickHouse nothing, but takes in sessions that were analysed twice.
	for _, query := range []string{"SELECT count() FROM synapsee.records", "SELECT uniqExact(session) FROM synapsee.records"} {
		for last, stalled := 0, time.Now(); ; {
			n, err := s.clickHouse.count(ctx, query)
			if n >= s.sent.Sessions {
				break
			} else if n > last {
				last, stalled = n, time.Now()
			} else if time.Since(stalled) > 2*time.Minute {
				err = errors.New("analysis has stalled")
			}
			if err := errors.Join(err, sleep(ctx, 500*time.Millisecond)); err != nil {
				return fmt.Errorf("%d of %d sessions are analysed: %w", n, s.sent.Sessions, err)
			}
		}
	}
	return nil
}

func (s *system) settle(ctx context.Context) error {
	if s.clickHouse == nil {
		return nil
	}
	if err := s.clickHouse.settle(ctx); err != nil {
		return err
	}
	return s.clickHouse.indexWords(ctx)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%d %s are stored, but %d were sent", got, what, want)
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/migrations"
)

// processFlags are the settings of every command that serves.
type processFlags struct {
	TLS   ops.TLSConfig `embed:""`
	Log   ops.LogConfig `embed:""`
	Pprof string        `placeholder:"ADDRESS" help:"Serve Go's profiles at this loopback address."`
	Wait  waitFlags     `embed:""`
}

type waitFlags struct {
	Engines time.Duration `name:"engine-wait" default:"1m" help:"How long to wait at the start for Kafka and ClickHouse. A service waits out later outages for good."`
}

// engines says what a command works with. Those that it has no use for are nil.
type engines struct {
	Kafka   *kafka.Config
	Sources source.Config
	Store   *store.Config
	Graph   *graph.Config
	// AwaitGraph is for a command that cannot start without FalkorDB, as a service can.
	AwaitGraph bool
}

// process is what the services in one process share.
type process struct {
	flags    processFlags
	log      *slog.Logger
	registry *prometheus.Registry
	ready    ops.Checks

	kafka   kafka.Config
	sources *source.Set
	admin   *kafka.Admin
	store   *store.Store
	graph   *graph.DB
	keys    *auth.KeyRing // once openKeys has run
	gate    *auth.Gate    // once openGate has run

	migrations []func(context.Context) error
	closers    []func()
}

// withProcess connects to the engines, brings their topics and schemas up to date, and runs work.
func (f processFlags) withProcess(ctx context.Context, e engines, work func(*process) error) error {
	ops.TuneMemory()
	p := &process{flags: f, log: f.Log.Logger(os.Stderr), registry: ops.NewRegistry(), ready: ops.Checks{}}
	defer func() {
		for _, closeOne := range slices.Backward(p.closers) {
			closeOne()
		}
	}()
	if err := p.open(e); err != nil {
		return err
	}
	if err := p.migrate(ctx); err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
		return err
	}
	return work(p)
}

func (p *process) open(e engines) (err error) {
	if p.sources, err = source.NewSet(e.Sources); err != nil {
		return err
	}
	if e.Kafka != nil {
		p.kafka = *e.Kafka
		if p.admin, err = kafka.NewAdmin(p.kafka, p.sources.TopicNames()); err != nil {
			return err
		}
		p.admin.Log = p.log
		p.uses("kafka", p.admin.Ping, p.admin.EnsureTopics, p.admin.Close)
	}
	if e.Store != nil {
		if p.store, err = store.Open(*e.Store); err != nil {
			return err
		}
		p.uses("clickhouse", p.store.Ready, p.store.Migrate, func() { p.store.Close() })
	}
	if e.Graph != nil {
		e.Graph.Launch = new(localstack.Sandboxes).Launch
		if p.graph, err = graph.Open(*e.Graph); err != nil {
			return err
		}
		migrate := p.migrateGraphIfUp
		if e.AwaitGraph {
			migrate = p.graph.Migrate
		}
		p.uses("falkordb", ops.Optional(p.graph.Ping), migrate, func() { p.graph.Close() })
	}
	return nil
}

// migrateGraphIfUp still fails on a wrong password or certificate. A graph is also migrated by its first write.
func (p *process) migrateGraphIfUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	err := p.graph.Migrate(ctx)
	if graph.IsOutage(err) {
		p.log.Warn("starting without FalkorDB; the graph will catch up", "error", err)
		return nil
	}
	return err
}

func (p *process) uses(engine string, ping, migrate func(context.Context) error, closeOne func()) {
	p.ready[engine], p.closers = ping, append(p.closers, closeOne)
	p.migrations = append(p.migrations, func(ctx context.Context) error {
		attempt := func() (struct{}, error) {
			err := migrate(ctx)
			if errors.Is(err, migrations.ErrNewer) || errors.Is(err, migrations.ErrOldEngine) {
				err = backoff.Permanent(err)
			}
			return struct{}{}, err
		}
		warn := func(err error, _ time.Duration) { p.log.Warn("waiting for an engine", "engine", engine, "error", err) }
		_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(ops.Pauses(500*time.Millisecond, 3*time.Second)),
			backoff.WithMaxElapsedTime(max(1, p.flags.Wait.Engines)), backoff.WithNotify(warn))
		return err
	})
}

func (p *process) migrate(ctx context.Context) error { return together(ctx, p.migrations...) }

// run runs services until ctx ends or one of them fails.
func (p *process) run(ctx context.Context, services ...func(context.Context) error) error {
	if p.keys != nil {
		services = append(services, p.keys.Run)
	}
	if p.store != nil {
		services = append(services, func(ctx context.Context) error { return p.store.Watch(ctx, p.log) })
	}
	if p.flags.Pprof != "" {
		services = append(services, func(ctx context.Context) error { return ops.ServeProfiles(ctx, p.flags.Pprof) })
	}
	return together(ctx, services...)
}

// runWithHealth is run for a service that has no routes of its own.
func (p *process) runWithHealth(ctx context.Context, address string, service func(context.Context) error) error {
	listener, err := listen("--listen", address)
	if err != nil {
		return err
	}
	p.ready["stages"] = ops.StagesWork(p.registry)
	return p.run(ctx, service, func(ctx context.Context) error {
		return ops.Serve(ctx, listener, ops.Handler(p.registry, p.ready), p.flags.TLS)
	})
}

func together(ctx context.Context, jobs ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, job := range jobs {
		group.Go(func() error { return job(ctx) })
	}
	return group.Wait()
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with %s", err, flag)
	}
	return listener, nil
}

// Package ingestor turns parsed facts into summaries and the graph.
//
// Offsets are committed after ClickHouse accepts a batch, so a crash repeats work and every write is safe to repeat.
// The graph is written with the batch, unless FalkorDB is away or slow. What it then misses, or loses later,
// is written from ClickHouse in the background.
package ingestor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

// Config holds the ingestor's own settings.
type Config struct {
	Linger      time.Duration `name:"ingestor-linger" default:"400ms" help:"Time between the ingestor's writes. Longer costs less; shorter shows runs sooner."`
	CacheEvents int           `name:"ingestor-cache-events" default:"${cacheEvents=400000}" help:"Events of recent units that the ingestor keeps in memory, at about 200 bytes each."`
	GraphMemory int64         `name:"graph-memory-mb" default:"256" help:"Bound on all workspaces' graphs together, in MiB. Past it the oldest runs leave the graph, and stay in ClickHouse."`
}

// Deps are what the ingestor works with. The store must be migrated, and the topics must exist.
type Deps struct {
	Kafka    kafka.Config
	Store    *store.Store
	Graph    *graph.DB
	Log      *slog.Logger          // slog's default if nil
	Registry prometheus.Registerer // may be nil
}

// Ingestor is one member of the ingestors' consumer group.
type Ingestor struct {
	cfg Config
	Deps
	log   *slog.Logger
	name  string // tells this process from others that could repair
	cache *cache
	// produce is the loop's, once Run has made it.
	produce func(context.Context, ...*kgo.Record) error

	deleted *tombstone.Filter
	// backfilled is when the last round of backfill ended.
	backfilled time.Time
	handover   *handover

	gap      graphGap
	patience time.Duration // for the graph
	// verified wakes the repair.
	verified ops.Wake

	graphBytes, graphUp, repairing prometheus.Gauge
}

// New checks the settings. It reaches no store.
func New(cfg Config, deps Deps) (*Ingestor, error) {
	if cfg.GraphMemory <= 0 {
		return nil, errors.New("--graph-memory-mb must be above 0")
	}
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(deps.Registry).NewGauge(prometheus.GaugeOpts{Name: "synapsee_graph_" + name, Help: help})
	}
	return &Ingestor{
		cfg: cfg, Deps: deps, deleted: &tombstone.Filter{Store: deps.Store}, cache: newCache(cfg.CacheEvents),
		log:      cmp.Or(deps.Log, slog.Default()).With("stage", kafka.StageName(kafka.GroupIngestor)),
		name:     cmp.Or(deps.Kafka.InstanceID, rand.Text()),
		patience: graphPatience, verified: ops.NewWake(), handover: newHandover(),
		graphBytes: gauge("bytes", "Estimated memory of all workspaces' graphs."),
		graphUp:    gauge("up", "1 if FalkorDB answered this process's last check."),
		repairing:  gauge("repairing", "1 while this process repairs the graph from ClickHouse."),
	}, nil
}

// Run ingests and looks after the graph until ctx ends. It waits out every outage.
func (in *Ingestor) Run(ctx context.Context) error {
	admin, err := kafka.NewAdmin(in.Kafka, nil)
	if err != nil {
		return err
	}
	defer admin.Close()
	loop := kafka.Loop{
		Kafka: in.Kafka, Group: kafka.GroupIngestor, Topics: []string{kafka.TopicParsed},
		// Facts take about 20 times their encoded size in memory.
		Linger: in.cfg.Linger, MaxBytes: 2 << 20,
		KeepParts: true, // the graph's watermark follows every offset
		Handle:    in.handle, OnRevoked: in.revoked, OnCommitted: in.handover.committed,
		Log: in.Log, Registry: in.Registry,
	}
	in.produce = loop.Produce
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return loop.Run(ctx) })
	group.Go(func() error {
		ops.Chore{Name: "repair the graph", Every: time.Minute, Wake: in.verified, Do: in.repair}.Run(ctx, in.log)
		return nil
	})
	for task, do := range map[string]func(context.Context) error{
		"check the graph": func(ctx context.Context) error { return in.verify(ctx, admin) },
		"backfill calls":  func(ctx context.Context) error { return in.backfill(ctx, admin) },
		"hand units over": func(ctx context.Context) error { return in.handOver(ctx, admin.Produce) },
		"prune the graph": func(ctx context.Context) error { return in.Graph.Prune(ctx, in.Store.StoredUnits) },
		"trim the graph":  in.trim,
		"trim the cache":  func(context.Context) error { in.cache.expire(time.Now().Add(-idleUnit)); return nil },
	} {
		group.Go(func() error {
			ops.Chore{Name: task, Every: upkeepEvery, Do: do}.Run(ctx, in.log)
			return nil
		})
	}
	return group.Wait()
}

// Package gateway takes OTLP over HTTP and gRPC and puts it on the source topics.
//
// It answers with success only once Kafka has the request, and writes nothing but protobuf that passed otlp.Check.
// A request that fails may have been written all the same; the stages behind drop repeats.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// Config holds the gateway's own settings.
type Config struct {
	MaxBacklog int64 `default:"100000" help:"Kafka records that any stage may lag by before senders are told to wait; 0 is no bound."`
	RateLimit  int   `default:"0" help:"Events a second that one gateway takes from one workspace; 0 is no limit."`
}

// Authorizer returns the workspace of a sender, given its Authorization and Synapsee-Workspace headers.
// It refuses a sender with one of the errors of package workspace; after any other the sender is told to retry.
type Authorizer func(ctx context.Context, authorization, workspaceHeader string) (string, error)

// Deps is what the gateway shares with the rest of its process.
type Deps struct {
	Kafka     kafka.Config
	Sources   *source.Set
	Authorize Authorizer
	Guard     func(http.Handler) http.Handler // if set, stands before all that Run serves over HTTP
	Room      func() error                    // if set, senders are told to retry while it fails
	TLS       ops.TLSConfig
	Log       *slog.Logger         // slog's default if nil
	Registry  *prometheus.Registry // a new one if nil
}

// Gateway is the OTLP server. It takes requests while Run runs.
type Gateway struct {
	cfg      Config
	deps     Deps
	producer *kafka.Producer
	admin    *kafka.Admin
	metrics  metrics
	memory   *budget
	rates    *rateLimiter
	notices  *notices

	outage  atomic.Pointer[failure] // set while Kafka cannot be written to
	backlog atomic.Pointer[failure] // set while a stage is too far behind
	busy    atomic.Bool             // a request came since the last look at the backlog
}

// New returns a gateway that has yet to reach Kafka. Close it once nothing calls its handler.
func New(cfg Config, deps Deps) (*Gateway, error) {
	if cfg.MaxBacklog < 0 || cfg.RateLimit < 0 {
		return nil, errors.New("--max-backlog and --rate-limit cannot be negative")
	}
	deps.Log = cmp.Or(deps.Log, slog.Default()).With("service", "gateway")
	if deps.Registry == nil {
		deps.Registry = prometheus.NewRegistry()
	}
	// Senders retry, and would rather hear of an outage than wait for it to end.
	// The linger joins the requests of several senders into one write, which costs the broker as much as each alone.
	producer, err := deps.Kafka.NewProducer(kgo.RecordRetries(4), kgo.ProducerLinger(2*time.Millisecond))
	if err != nil {
		return nil, err
	}
	admin, err := kafka.NewAdmin(deps.Kafka, deps.Sources.TopicNames())
	if err != nil {
		producer.Close()
		return nil, err
	}
	g := &Gateway{
		cfg: cfg, deps: deps, producer: producer, admin: admin,
		memory: &budget{limit: maxInFlightBytes}, rates: newRateLimiter(cfg.RateLimit), notices: newNotices(),
	}
	g.metrics = newMetrics(deps.Registry, g.memory)
	g.outage.Store(errKafkaAway)
	return g, nil
}

// Run serves OTLP and the health routes until ctx ends, and then drains. It closes both listeners.
// It creates the topics that are missing, and waits for Kafka if that is away.
func (g *Gateway) Run(ctx context.Context, httpListener, grpcListener net.Listener) error {
	mux := http.NewServeMux()
	ops.Mount(mux, g.deps.Registry, ops.Checks{"kafka": g.Ready})
	mux.HandleFunc("/", notOTLP)
	handler := g.Handler(mux)
	if g.deps.Guard != nil {
		handler = g.deps.Guard(handler)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return ops.Serve(ctx, httpListener, handler, g.deps.TLS) })
	group.Go(func() error { return g.serveGRPC(ctx, grpcListener) })
	group.Go(func() error { g.watch(ctx); return nil })
	err := group.Wait()
	g.flushNotices()
	return err
}

// Ready reports whether the topics exist and Kafka answers.
func (g *Gateway) Ready(ctx context.Context) error {
	if outage := g.outage.Load(); outage != nil {
		return errors.New(outage.message)
	}
	return g.admin.Ping(ctx)
}

// Close ends the connections to Kafka.
func (g *Gateway) Close() {
	g.producer.Close()
	g.admin.Close()
}

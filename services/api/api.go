// Package api is the one way in for every client: the dashboard, the commands, Heart and the MCP server.
//
// A file holds one group of routes. Handlers stay thin: the queries live in internal packages named by job.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/app/sqlviews"
	"github.com/synapsee/synapsee/internal/app/usersql"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/sqlreader"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/web"
)

// groups lists every group of routes. A group only registers: Document calls it on a Server that has no stores.
var groups = []func(*Server){
	(*Server).authRoutes,
	(*Server).keyRoutes,
	(*Server).auditRoutes,
	(*Server).statusRoutes,
	(*Server).setupRoutes,
	(*Server).upkeepRoutes,
	(*Server).sessionRoutes,
	(*Server).nameRoutes,
	(*Server).scoreRoutes,
	(*Server).inboxRoutes,
	(*Server).triageRoutes,
	(*Server).exportRoutes,
	(*Server).traceRoutes,
	(*Server).networkRoutes,
	(*Server).contentRoutes,
	(*Server).searchRoutes,
	(*Server).usageRoutes,
	(*Server).sqlRoutes,
	(*Server).deletionRoutes,
	(*Server).settingsRoutes,
	(*Server).recordRoutes,
	(*Server).checkRoutes,
	(*Server).comparisonRoutes,
	(*Server).trackingRoutes,
	(*Server).suiteRoutes,
	(*Server).learningRoutes,
	(*Server).alertRoutes,
	(*Server).worklogRoutes,
	(*Server).heartRoutes,
}

// Config holds the API's own settings.
type Config struct {
	app.Config `embed:""`
	OTLPURL    string `name:"public-otlp-url" placeholder:"URL" help:"The address to which the dashboard tells people to send OTLP over HTTP. Default, under up: its own."`

	SQL   sqlreader.Config `embed:""`
	Heart heart.Config     `embed:""`
	// TalkFolder, if set, gets a file of each talk with Heart.
	TalkFolder string `kong:"-"`
}

// Deps are what the API works with. The store must be migrated, and the topics must exist.
type Deps struct {
	Store *store.Store
	Graph *graph.DB
	// Kafka must have been given the topics of Sources.
	Kafka   *kafka.Admin
	Sources *source.Set
	Parsers parsers.Config
	Masker  *mask.Masker // for scores, and samples of dead letters
	Content redact.Config

	// TakesOTLP says that a gateway shares the API's address.
	TakesOTLP bool

	Authenticate access.Authenticator
	Gate         *auth.Gate           // for the routes under /auth
	Keys         *auth.KeyRing        // for the routes under /keys
	Ready        ops.Checks           // what /readyz needs; the three engines if nil
	Log          *slog.Logger         // slog's default if nil
	Registry     *prometheus.Registry // a new one if nil
}

// Server answers the API's routes.
type Server struct {
	Deps
	cfg Config
	mux *http.ServeMux
	api huma.API
	// pages gets what no route takes.
	pages   http.Handler
	seconds *prometheus.HistogramVec
	replays sync.Map // the workspaces that this process is replaying

	app      *app.App
	prices   *pricing.Table
	sessions *sessions.Reader
	model    llm.Model // nil unless one is configured
	records  *findings.Service
	loader   sessions.Loader
	intake   *pipeline.Monitor

	inbox *inbox.Inbox
	heart *heart.Heart
	sql   *usersql.Service
}

// New checks the settings. It reaches no store.
func New(cfg Config, deps Deps) (*Server, error) {
	deps.Log, deps.Registry = cmp.Or(deps.Log, slog.Default()), cmp.Or(deps.Registry, ops.NewRegistry())
	shared, err := app.New(cfg.Config, deps.Store, deps.Parsers, deps.Log)
	if err != nil {
		return nil, err
	}
	if deps.Ready == nil {
		deps.Ready = ops.Checks{
			"kafka": deps.Kafka.Ping, "clickhouse": deps.Store.Ping, "falkordb": ops.Optional(deps.Graph.Ping),
		}
	}
	s := &Server{
		Deps: deps, cfg: cfg, app: shared,
		prices: shared.Prices, sessions: shared.Sessions, model: shared.Model,
		records: shared.Records, inbox: shared.Inbox,
		loader: shared.Loader,
		intake: &pipeline.Monitor{Store: deps.Store, Graph: deps.Graph, Kafka: deps.Kafka, Sources: deps.Sources},
		seconds: promauto.With(deps.Registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "synapsee_api_request_seconds", Help: "Time to answer a request.",
			Buckets: []float64{.01, .04, .1, .2, 1, 5},
		}, []string{"operation", "status"}),
	}
	s.sql, err = usersql.New(cfg.SQL, sqlviews.Source{Store: deps.Store, Costs: shared.Costs}, deps.Log)
	if err != nil {
		return nil, err
	}
	if err := s.joinHeart(); err != nil {
		return nil, err
	}
	s.registerRoutes()
	s.pages = web.Handler(http.HandlerFunc(s.noRoute))
	ops.Mount(s.mux, deps.Registry, deps.Ready)
	return s, nil
}

// App is what the server reads with, for an analyzer in the same process.
func (s *Server) App() *app.App { return s.app }

// Handler serves the API, the dashboard, /openapi.json, /healthz, /readyz and /metrics.
func (s *Server) Handler() http.Handler {
	// Without keys, nothing else would keep a web page from posting to a local server.
	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusForbidden, "pages of other origins may not send this request")
	}))
	compress, _ := gzhttp.NewWrapper(gzhttp.MinSize(4<<10), gzhttp.CompressionLevel(1),
		gzhttp.ExceptContentTypes([]string{"text/event-stream"})) // the options are valid
	return compress(sameOrigin.Handler(http.HandlerFunc(s.serve)))
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, pattern := s.mux.Handler(r); pattern == "" {
		s.pages.ServeHTTP(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Run returns once ctx has ended and the answers that Heart was working on are stored.
func (s *Server) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var upkeep sync.WaitGroup
	upkeep.Go(func() { s.sql.Run(ctx) })
	upkeep.Go(func() { s.app.Details.Follow(ctx, s.Kafka.CatchUp) })
	defer upkeep.Wait()
	defer cancel()
	return s.heart.Run(ctx)
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/app/demo"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/services/analyzer"
	"github.com/synapsee/synapsee/services/api"
	"github.com/synapsee/synapsee/services/ingestor"
)

type upCommand struct {
	DataDir     string    `placeholder:"DIR" help:"Where the local engines keep their data. Default: ~/.local/share/synapsee."`
	Listen      string    `default:"127.0.0.1:8080" help:"Address for the dashboard and the API. It takes OTLP over HTTP too."`
	OTLP        otlpFlags `embed:""`
	Demo        bool      `help:"Load two weeks of made-up runs into the workspace demo."`
	KafkaListen string    `placeholder:"HOST:PORT" help:"Loopback address of the local broker, for a Collector to write to. Default: a free port."`

	Sources  source.Config     `embed:""`
	Mask     mask.Config       `embed:""`
	Content  redact.Config     `embed:""`
	Parsers  parsers.Config    `embed:""`
	Ingestor ingestor.Config   `embed:"" set:"cacheEvents=200000"` // here all services share one heap
	Analyzer analyzer.Config   `embed:""`
	API      api.Config        `embed:""`
	Keys     auth.KeyConfig    `embed:""`
	SignIn   auth.SignInConfig `embed:""`
	Kafka    kafka.Config      `embed:"" group:"External engines, each in place of the local one"`
	Store    store.Config      `embed:"" group:"External engines, each in place of the local one"`
	Graph    graph.Config      `embed:"" group:"External engines, each in place of the local one"`
	Process  processFlags      `embed:""`
}

type upListeners struct{ api, otlpHTTP, otlpGRPC net.Listener }

func (c *upCommand) Run(ctx context.Context) (err error) {
	// A second stack on the same folder usually has the same ports too, and the folder is the better thing to say.
	local, err := c.startEngines(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, local.Close()) }()
	var on upListeners
	if on.api, err = listen("--listen", c.Listen); err != nil {
		return err
	}
	if on.otlpHTTP, on.otlpGRPC, err = c.OTLP.listen(); err != nil {
		return err
	}
	return c.Process.withProcess(ctx, engines{Kafka: &c.Kafka, Sources: c.Sources, Store: &c.Store, Graph: &c.Graph},
		func(p *process) error {
			return c.serve(ctx, p, on)
		})
}

// startEngines starts those that no flag gives, and puts their addresses in the flags' place.
func (c *upCommand) startEngines(ctx context.Context) (*localstack.Stack, error) {
	dir, err := dataDir(c.DataDir)
	if err != nil {
		return nil, err
	}
	cfg := localstack.Config{
		DataDir: dir, KafkaListen: c.KafkaListen, Progress: os.Stderr, Log: c.Process.Log.Logger(os.Stderr),
		Kafka: len(c.Kafka.Brokers) == 0, ClickHouse: c.Store.URL == "", FalkorDB: c.Graph.URL == "",
	}
	local, err := localstack.Start(ctx, cfg)
	if err != nil {
		return nil, err
	}
	useLocal(local.Endpoints, &c.Kafka, &c.Store, &c.Graph)
	if cfg.Kafka {
		c.Kafka.InstanceID, c.Kafka.Partitions = "up", 1 // nobody shares them
	}
	c.DataDir, c.API.TalkFolder = dir, talksIn(dir)
	c.API.Heart.Skills = cmp.Or(c.API.Heart.Skills, filepath.Join(dir, "skills"))
	return local, nil
}

func useLocal(local localstack.Endpoints, broker *kafka.Config, tables *store.Config, graphs *graph.Config) {
	if local.KafkaBroker != "" {
		*broker = kafka.Config{
			Brokers: []string{local.KafkaBroker}, User: local.KafkaUser, Password: local.KafkaPassword,
			Partitions: broker.Partitions, Replication: broker.Replication, Retention: broker.Retention,
		}
	}
	if local.ClickHouseURL != "" {
		tables.URL, tables.CAFile = local.ClickHouseURL, ""
	}
	if local.FalkorDBURL != "" {
		graphs.URL, graphs.CAFile = local.FalkorDBURL, ""
	}
}

func dataDir(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	if shared := os.Getenv("XDG_DATA_HOME"); shared != "" {
		return filepath.Join(shared, "synapsee"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: set --data-dir", err)
	}
	return filepath.Join(home, ".local", "share", "synapsee"), nil
}

func (c *upCommand) serve(ctx context.Context, p *process, on upListeners) error {
	if err := p.openGate(ctx, c.Keys, c.SignIn, on.api, on.otlpHTTP, on.otlpGRPC); err != nil {
		return err
	}
	gateway, err := p.newGateway(c.OTLP.Config)
	if err != nil {
		return err
	}
	decoder, err := p.newDecoder(c.Mask, c.Content, c.Parsers)
	if err != nil {
		return err
	}
	ingestor, err := p.newIngestor(c.Ingestor)
	if err != nil {
		return err
	}
	p.ready["gateway"], p.ready["stages"] = gateway.Ready, ops.StagesWork(p.registry)
	server, err := p.newAPI(c.API, c.Parsers, c.Mask, c.Content)
	if err != nil {
		return err
	}
	server.TakesOTLP = true
	analyzer, err := p.newAnalyzer(c.Analyzer, server.App())
	if err != nil {
		return err
	}
	analyzer.Swept = server.PruneTalkFiles
	return p.run(ctx, decoder.Run, p.newParser(c.Parsers).Run, ingestor.Run, analyzer.Run, server.Run,
		func(ctx context.Context) error { return gateway.Run(ctx, on.otlpHTTP, on.otlpGRPC) },
		func(ctx context.Context) error {
			return ops.Serve(ctx, on.api, auth.Guard(p.keys)(gateway.Handler(server.Handler())), p.flags.TLS)
		},
		func(ctx context.Context) error { return c.greet(ctx, p, server, on) },
	)
}

func (c *upCommand) loadDemo(ctx context.Context, p *process, server *api.Server) error {
	// The heap would grow to four times what this one burst needs, and an idle process would keep that for minutes.
	usual := debug.SetGCPercent(50)
	defer debug.FreeOSMemory()
	defer debug.SetGCPercent(usual)
	if err := demo.Load(ctx, p.sources, p.admin, p.store, time.Now()); err != nil {
		return err
	}
	if c.Analyzer.Quiet > 0 {
		if err := demo.Analyze(ctx, server.App()); err != nil && ctx.Err() == nil {
			p.log.Warn("the demo is not analysed", "error", err) // as when its events have expired
		}
	}
	return demo.Report(ctx, os.Stdout, p.store, p.graph)
}

func (c *upCommand) greet(ctx context.Context, p *process, server *api.Server, on upListeners) error {
	scheme, page := "http://", "/"
	if p.flags.TLS.CertFile != "" {
		scheme = "https://"
	}
	if c.Demo {
		if err := c.loadDemo(ctx, p, server); err != nil && ctx.Err() == nil {
			return fmt.Errorf("load the demo: %w", err)
		}
		fmt.Println()
		page = "/?workspace=" + demo.Workspace
	}
	fmt.Printf(`Synapsee is running, with its data in %[1]s. Ctrl-C stops it.

  Dashboard  %[2]s%[3]s%[4]s
  API        %[2]s%[3]s/api/v1  (described by /openapi.json)

To send it your agents' runs, start them with:

  export OTEL_EXPORTER_OTLP_ENDPOINT=%[2]s%[5]s
  export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf  # or grpc, at %[2]s%[6]s

Claude Code also needs:

  export CLAUDE_CODE_ENABLE_TELEMETRY=1 OTEL_LOGS_EXPORTER=otlp OTEL_LOG_USER_PROMPTS=1 OTEL_LOG_TOOL_DETAILS=1
`, c.DataDir, scheme, on.api.Addr(), page, on.otlpHTTP.Addr(), on.otlpGRPC.Addr())
	if c.Demo && !p.keys.InForce() {
		fmt.Printf("\nYour own runs go to the workspace default, apart from the demo: %s%s/\n", scheme, on.api.Addr())
	}
	if p.keys.InForce() {
		fmt.Print(`
Keys are in force. "synapsee keys create --role ingest" makes one for senders, who add:

  export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer KEY"
`)
	}
	return nil
}

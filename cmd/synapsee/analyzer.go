package main

import (
	"context"

	"github.com/synapsee/synapsee/internal/app"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/services/analyzer"
)

type analyzerCommand struct {
	Listen   string          `default:"127.0.0.1:8084" help:"Address for /healthz, /readyz and /metrics."`
	Analyzer analyzer.Config `embed:""`
	App      app.Config      `embed:""`
	Sources  source.Config   `embed:""`
	Parsers  parsers.Config  `embed:""`
	Kafka    kafka.Config    `embed:""`
	Store    store.Config    `embed:""`
	Graph    graph.Config    `embed:""`
	Process  processFlags    `embed:""`
}

func (c *analyzerCommand) Run(ctx context.Context) error {
	needs := engines{Kafka: &c.Kafka, Sources: c.Sources, Store: &c.Store, Graph: &c.Graph}
	return c.Process.withProcess(ctx, needs, func(p *process) error {
		shared, err := app.New(c.App, p.store, c.Parsers, p.log)
		if err != nil {
			return err
		}
		service, err := p.newAnalyzer(c.Analyzer, shared)
		if err != nil {
			return err
		}
		return p.runWithHealth(ctx, c.Listen, service.Run)
	})
}

func (p *process) newAnalyzer(cfg analyzer.Config, shared *app.App) (*analyzer.Analyzer, error) {
	return analyzer.New(cfg, analyzer.Deps{
		App: shared, Graph: p.graph, Kafka: p.kafka, Admin: p.admin, Log: p.log, Registry: p.registry,
	})
}

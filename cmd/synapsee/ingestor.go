package main

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/services/ingestor"
)

type ingestorCommand struct {
	Listen   string          `default:"127.0.0.1:8083" help:"Address for /healthz, /readyz and /metrics."`
	Ingestor ingestor.Config `embed:""`
	Kafka    kafka.Config    `embed:""`
	Store    store.Config    `embed:""`
	Graph    graph.Config    `embed:""`
	Process  processFlags    `embed:""`
}

func (c *ingestorCommand) Run(ctx context.Context) error {
	return c.Process.withProcess(ctx, engines{Kafka: &c.Kafka, Store: &c.Store, Graph: &c.Graph}, func(p *process) error {
		service, err := p.newIngestor(c.Ingestor)
		if err != nil {
			return err
		}
		return p.runWithHealth(ctx, c.Listen, service.Run)
	})
}

func (p *process) newIngestor(cfg ingestor.Config) (*ingestor.Ingestor, error) {
	return ingestor.New(cfg, ingestor.Deps{
		Kafka: p.kafka, Store: p.store, Graph: p.graph, Log: p.log, Registry: p.registry,
	})
}

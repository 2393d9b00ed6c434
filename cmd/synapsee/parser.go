package main

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/services/parser"
)

type parserCommand struct {
	Listen  string         `default:"127.0.0.1:8082" help:"Address for /healthz, /readyz and /metrics."`
	Parsers parsers.Config `embed:""`
	Kafka   kafka.Config   `embed:""`
	Process processFlags   `embed:""`
}

func (c *parserCommand) Run(ctx context.Context) error {
	return c.Process.withProcess(ctx, engines{Kafka: &c.Kafka}, func(p *process) error {
		return p.runWithHealth(ctx, c.Listen, p.newParser(c.Parsers).Run)
	})
}

func (p *process) newParser(cfg parsers.Config) parser.Service {
	return parser.Service{Kafka: p.kafka, Parsers: cfg, Log: p.log, Registry: p.registry}
}

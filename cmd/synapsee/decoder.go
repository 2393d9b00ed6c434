package main

import (
	"context"
	"errors"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/services/decoder"
)

type decoderCommand struct {
	Listen  string         `default:"127.0.0.1:8081" help:"Address for /healthz, /readyz and /metrics."`
	Mask    mask.Config    `embed:""`
	Content redact.Config  `embed:""`
	Parsers parsers.Config `embed:""`
	Sources source.Config  `embed:""`
	Kafka   kafka.Config   `embed:""`
	Store   store.Config   `embed:""`
	Process processFlags   `embed:""`
}

func (c *decoderCommand) Run(ctx context.Context) error {
	return c.Process.withProcess(ctx, engines{Kafka: &c.Kafka, Sources: c.Sources, Store: &c.Store},
		func(p *process) error {
			service, err := p.newDecoder(c.Mask, c.Content, c.Parsers)
			if err != nil {
				return err
			}
			return p.runWithHealth(ctx, c.Listen, service.Run)
		})
}

func (p *process) newDecoder(cfg mask.Config, content redact.Config, parsing parsers.Config) (decoder.Service, error) {
	masker, err := mask.New(cfg)
	return decoder.Service{
		Kafka: p.kafka, Sources: p.sources, Masker: masker, Content: content, Parsers: parsing, Store: p.store, Log: p.log,
		Registry: p.registry,
	}, errors.Join(err, content.Validate())
}

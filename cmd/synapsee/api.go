package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/services/analyzer"
	"github.com/synapsee/synapsee/services/api"
)

type apiCommand struct {
	Listen  string            `default:"127.0.0.1:8080" help:"Address for the API and the dashboard."`
	API     api.Config        `embed:""`
	Keys    auth.KeyConfig    `embed:""`
	SignIn  auth.SignInConfig `embed:""`
	Sources source.Config     `embed:""`
	Parsers parsers.Config    `embed:""`
	Mask    mask.Config       `embed:""`
	Content redact.Config     `embed:""`
	Kafka   kafka.Config      `embed:""`
	Store   store.Config      `embed:""`
	Graph   graph.Config      `embed:""`
	Process processFlags      `embed:""`

	Unused analyzer.Config `embed:"" group:"Accepted, but without effect here: give them to synapsee analyzer"`
}

func (c *apiCommand) Run(ctx context.Context) error {
	return c.Process.withProcess(ctx, engines{Kafka: &c.Kafka, Sources: c.Sources, Store: &c.Store, Graph: &c.Graph},
		func(p *process) error {
			listener, err := listen("--listen", c.Listen)
			if err != nil {
				return err
			}
			if err := p.openGate(ctx, c.Keys, c.SignIn, listener); err != nil {
				return err
			}
			server, err := p.newAPI(c.API, c.Parsers, c.Mask, c.Content)
			if err != nil {
				return err
			}
			p.log.Info("the API is listening", "address", listener.Addr().String())
			return p.run(ctx, server.Run, func(ctx context.Context) error {
				return ops.Serve(ctx, listener, auth.Guard(p.keys)(server.Handler()), p.flags.TLS)
			})
		})
}

func (p *process) newAPI(
	cfg api.Config, parsing parsers.Config, masking mask.Config, content redact.Config,
) (*api.Server, error) {
	masker, err := mask.New(masking)
	if err := errors.Join(err, content.Validate()); err != nil {
		return nil, err
	}
	return api.New(cfg, api.Deps{
		Store: p.store, Graph: p.graph, Kafka: p.admin, Sources: p.sources, Parsers: parsing, Masker: masker,
		Content: content, Authenticate: p.gate.Authenticate, Gate: p.gate, Keys: p.keys,
		Ready: p.ready, Log: p.log, Registry: p.registry,
	})
}

type openAPICommand struct{}

func (openAPICommand) Run() error {
	document, err := json.MarshalIndent(api.Document(), "", "  ")
	if err == nil {
		_, err = fmt.Printf("%s\n", document)
	}
	return err
}

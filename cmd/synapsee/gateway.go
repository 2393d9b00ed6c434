package main

import (
	"context"
	"net"

	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/services/gateway"
)

// otlpFlags are the gateway's own settings.
type otlpFlags struct {
	HTTP   string         `name:"otlp-http" default:"127.0.0.1:4318" help:"Address for OTLP over HTTP."`
	GRPC   string         `name:"otlp-grpc" default:"127.0.0.1:4317" help:"Address for OTLP over gRPC."`
	Config gateway.Config `embed:""`
}

func (f otlpFlags) listen() (httpListener, grpcListener net.Listener, err error) {
	if httpListener, err = listen("--otlp-http", f.HTTP); err != nil {
		return nil, nil, err
	}
	if grpcListener, err = listen("--otlp-grpc", f.GRPC); err != nil {
		httpListener.Close()
		return nil, nil, err
	}
	return httpListener, grpcListener, nil
}

type gatewayCommand struct {
	OTLP    otlpFlags      `embed:""`
	Sources source.Config  `embed:""`
	Kafka   kafka.Config   `embed:""`
	Store   store.Config   `embed:""`
	Keys    auth.KeyConfig `embed:""`
	Process processFlags   `embed:""`
}

func (c *gatewayCommand) Run(ctx context.Context) error {
	return c.Process.withProcess(ctx, engines{Kafka: &c.Kafka, Sources: c.Sources, Store: &c.Store},
		func(p *process) error {
			httpListener, grpcListener, err := c.OTLP.listen()
			if err != nil {
				return err
			}
			if err := p.openKeys(ctx, c.Keys, false, httpListener, grpcListener); err != nil {
				return err
			}
			server, err := p.newGateway(c.OTLP.Config)
			if err != nil {
				return err
			}
			p.log.Info("the gateway is listening", "http", httpListener.Addr().String(), "grpc", grpcListener.Addr().String())
			return p.run(ctx, func(ctx context.Context) error { return server.Run(ctx, httpListener, grpcListener) })
		})
}

func (p *process) newGateway(cfg gateway.Config) (*gateway.Gateway, error) {
	server, err := gateway.New(cfg, gateway.Deps{
		Kafka: p.kafka, Sources: p.sources, Authorize: p.keys.Sender, Guard: auth.Guard(p.keys),
		Room: p.store.RoomForTelemetry, TLS: p.flags.TLS, Log: p.log, Registry: p.registry,
	})
	if err == nil {
		p.closers = append(p.closers, server.Close)
	}
	return server, err
}

package main

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/ops"
	"github.com/synapsee/synapsee/internal/source"
	"github.com/synapsee/synapsee/services/gateway"
)

// otlpFlags are the gateway's own settings.
type otlpFlags struct {
	HTTP   string         `name:"otlp-http" default:"127.0.0.1:4318" help:"Address for OTLP over HTTP."`
	GRPC   string         `name:"otlp-grpc" default:"127.0.0.1:4317" help:"Address for OTLP over gRPC."`
	Config gateway.Config `embed:""`
}

func (f otlpFlags) listen() (httpListener, grpcListener net.Listener, err error) {
	if httpListener, err = net.Listen("tcp", f.HTTP); err != nil {
		return nil, nil, fmt.Errorf("--otlp-http: %w", err)
	}
	if grpcListener, err = net.Listen("tcp", f.GRPC); err != nil {
		httpListener.Close()
		return nil, nil, fmt.Errorf("--otlp-grpc: %w", err)
	}
	return httpListener, grpcListener, nil
}

type gatewayCommand struct {
	OTLP    otlpFlags     `embed:""`
	Sources source.Config `embed:""`
	Kafka   kafka.Config  `embed:""`
	TLS     ops.TLSConfig `embed:""`
	Log     ops.LogConfig `embed:""`
}

func (c *gatewayCommand) Run(ctx context.Context) error {
	sources, err := source.NewSet(c.Sources)
	if err != nil {
		return err
	}
	log := c.Log.Logger(os.Stderr)
	server, err := gateway.New(c.OTLP.Config, gateway.Deps{
		Kafka: c.Kafka, Sources: sources, Authorize: gateway.Keyless, TLS: c.TLS, Log: log, Registry: ops.NewRegistry(),
	})
	if err != nil {
		return err
	}
	defer server.Close()
	httpListener, grpcListener, err := c.OTLP.listen()
	if err != nil {
		return err
	}
	log.Info("the gateway is listening", "http", httpListener.Addr().String(), "grpc", grpcListener.Addr().String())
	return server.Run(ctx, httpListener, grpcListener)
}

package main

import (
	"context"
	"fmt"
	"net"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/graph"
	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/ops"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/services/ingestor"
)

type ingestorCommand struct {
	Listen   string          `default:"127.0.0.1:8083" help:"Address for /healthz, /readyz and /metrics."`
	Ingestor ingestor.Config `embed:""`
	Kafka    kafka.Config    `embed:""`
	Store    store.Config    `embed:""`
	Graph    graph.Config    `embed:""`
	TLS      ops.TLSConfig   `embed:""`
	Log      ops.LogConfig   `embed:""`
}

func (c *ingestorCommand) Run(ctx context.Context) error {
	tables, err := store.Open(c.Store)
	if err != nil {
		return err
	}
	defer tables.Close()
	graphs, err := graph.Open(c.Graph)
	if err != nil {
		return err
	}
	defer graphs.Close()
	admin, err := kafka.NewAdmin(c.Kafka, nil)
	if err != nil {
		return err
	}
	defer admin.Close()
	registry := ops.NewRegistry()
	service, err := ingestor.New(c.Ingestor, ingestor.Deps{Kafka: c.Kafka, Store: tables, Graph: graphs, Log: c.Log.Logger(os.Stderr), Registry: registry})
	if err != nil {
		return err
	}
	for _, prepare := range []func(context.Context) error{admin.EnsureTopics, tables.Migrate, graphs.Migrate} {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	ready := ops.Checks{"kafka": admin.Ping, "clickhouse": tables.Ping, "falkordb": graphs.Ping}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return ops.Serve(ctx, listener, ops.Handler(registry, ready), c.TLS) })
	group.Go(func() error { return service.Run(ctx) })
	return group.Wait()
}

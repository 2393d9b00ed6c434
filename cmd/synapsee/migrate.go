package main

import (
	"context"
	"fmt"

	"github.com/synapsee/synapsee/internal/graph"
	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/source"
	"github.com/synapsee/synapsee/internal/store"
)

type migrateCommand struct {
	Sources source.Config `embed:""`
	Kafka   kafka.Config  `embed:""`
	Store   store.Config  `embed:""`
	Graph   graph.Config  `embed:""`
	Process processFlags  `embed:""`
}

// Run migrates the engines that it is given. Every service does the same for its own when it starts.
func (c *migrateCommand) Run(ctx context.Context) error {
	given := engines{Sources: c.Sources, Store: &c.Store}
	if len(c.Kafka.Brokers) > 0 {
		given.Kafka = &c.Kafka
	}
	if c.Graph.URL != "" {
		given.Graph = &c.Graph
	}
	return c.Process.withProcess(ctx, given, func(*process) error {
		fmt.Println("Everything is up to date.")
		return nil
	})
}

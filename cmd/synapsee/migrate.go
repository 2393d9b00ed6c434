package main

import (
	"context"
	"fmt"

	"github.com/synapsee/synapsee/internal/telemetry/source"
)

type migrateCommand struct {
	Sources source.Config `embed:""`
	Engines operatorFlags `embed:""`
}

// Run migrates the engines that it is given. Every service does the same for its own when it starts.
func (c *migrateCommand) Run(ctx context.Context) error {
	if err := c.Engines.findLocal(); err != nil {
		return err
	}
	given := engines{Sources: c.Sources}
	if len(c.Engines.Kafka.Brokers) > 0 {
		given.Kafka = &c.Engines.Kafka
	}
	if c.Engines.Store.URL != "" {
		given.Store = &c.Engines.Store
	}
	if c.Engines.Graph.URL != "" {
		given.Graph = &c.Engines.Graph
	}
	return c.Engines.withEngines(ctx, given, func(*process) error {
		fmt.Println("Everything is up to date.")
		return nil
	})
}

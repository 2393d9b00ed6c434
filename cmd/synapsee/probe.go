package main

import (
	"context"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// probeCommand is the health check of an image that has neither a shell nor curl.
type probeCommand struct {
	URLs []string `arg:"" name:"url" help:"Such as http://127.0.0.1:8080/readyz."`
}

func (c *probeCommand) Run(ctx context.Context) error {
	for _, url := range c.URLs {
		if err := ops.Probe(ctx, url); err != nil {
			return err
		}
	}
	return nil
}

package main

import (
	"context"

	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/console"
)

type statusCommand struct {
	Client client.Options `embed:""`
}

func (c *statusCommand) Run(ctx context.Context) error {
	return show(ctx, c.Client, "/api/v1/status", console.Status)
}

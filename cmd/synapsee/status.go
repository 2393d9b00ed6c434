package main

import (
	"context"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type statusCommand struct {
	Client apiclient.Options `embed:""`
}

func (c *statusCommand) Run(ctx context.Context) error {
	return show(ctx, c.Client, "/api/v1/status", cli.Status)
}

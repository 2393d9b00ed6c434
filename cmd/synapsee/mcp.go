package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/synapsee/synapsee/internal/client/mcpserver"
)

type mcpCommand struct {
	Config mcpserver.Config `embed:""`
}

func (c *mcpCommand) Run(ctx context.Context) error {
	return mcpserver.Serve(ctx, c.Config, &mcp.StdioTransport{})
}

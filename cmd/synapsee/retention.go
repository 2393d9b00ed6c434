package main

import (
	"context"
	"net/http"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type retentionCommand struct {
	Client     apiclient.Options `embed:""`
	EventDays  *int              `placeholder:"DAYS" help:"Let events expire this long after their trace or session last sent any. 0 keeps them."`
	RecordDays *int              `placeholder:"DAYS" help:"Let records and their evidence expire at this age. 0 keeps them."`
}

func (c *retentionCommand) Run(ctx context.Context) error {
	const path = "/api/v1/settings"
	if c.EventDays == nil && c.RecordDays == nil {
		return show(ctx, c.Client, path, cli.Retention)
	}
	return call(ctx, c.Client, http.MethodPatch, path,
		apitypes.Settings{EventRetentionDays: c.EventDays, RecordRetentionDays: c.RecordDays}, cli.Retention)
}

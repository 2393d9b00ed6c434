package main

import (
	"context"
	"net/http"

	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/console"
	"github.com/synapsee/synapsee/internal/settings"
)

type retentionCommand struct {
	Client     client.Options `embed:""`
	EventDays  *int           `placeholder:"DAYS" help:"Let events expire this long after their trace or session last sent any. 0 keeps them."`
	RecordDays *int           `placeholder:"DAYS" help:"Let records and their evidence expire at this age. 0 keeps them."`
}

func (c *retentionCommand) Run(ctx context.Context) error {
	const path = "/api/v1/settings"
	if c.EventDays == nil && c.RecordDays == nil {
		return show(ctx, c.Client, path, console.Retention)
	}
	return call(ctx, c.Client, http.MethodPatch, path, settings.Settings{EventRetentionDays: c.EventDays, RecordRetentionDays: c.RecordDays}, console.Retention)
}

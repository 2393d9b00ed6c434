package main

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/synapsee/synapsee/internal/client"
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
		return show(ctx, c.Client, path, printRetention)
	}
	return call(ctx, c.Client, http.MethodPatch, path, settings.Settings{EventRetentionDays: c.EventDays, RecordRetentionDays: c.RecordDays}, printRetention)
}

func printRetention(w io.Writer, s settings.Settings) {
	period := func(days *int) string {
		if days == nil || *days == 0 {
			return "until deleted"
		}
		return fmt.Sprint(*days, " days")
	}
	fmt.Fprintf(w, "Events are kept:  %s\nRecords are kept: %s\n", period(s.EventRetentionDays), period(s.RecordRetentionDays))
}

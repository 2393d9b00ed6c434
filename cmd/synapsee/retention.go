package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type retentionCommand struct {
	Client     apiclient.Options `embed:""`
	EventDays  *int              `placeholder:"DAYS" help:"Let events expire this long after their trace or session last sent any. 0 keeps them."`
	RecordDays *int              `placeholder:"DAYS" help:"Let records and their evidence expire at this age. 0 keeps them."`
	Yes        bool              `short:"y" env:"-" help:"Do not ask before a retention removes something. Without a terminal it never asks."`
}

func (c *retentionCommand) Run(ctx context.Context) error {
	const path = "/api/v1/settings"
	if c.EventDays == nil && c.RecordDays == nil {
		return show(ctx, c.Client, path, cli.Retention)
	}
	if !c.Yes && isatty.IsTerminal(os.Stdin.Fd()) {
		if err := c.confirm(ctx); err != nil {
			return err
		}
	}
	return call(ctx, c.Client, http.MethodPatch, path,
		apitypes.Settings{EventRetentionDays: c.EventDays, RecordRetentionDays: c.RecordDays}, cli.Retention)
}

// confirm asks, if the retention would remove anything at once.
func (c *retentionCommand) confirm(ctx context.Context) error {
	var expiry apitypes.Expiry
	path := fmt.Sprintf("/api/v1/settings/expiry?event_retention_days=%d&record_retention_days=%d",
		*cmp.Or(c.EventDays, new(0)), *cmp.Or(c.RecordDays, new(0)))
	if err := c.Client.Do(ctx, http.MethodGet, path, nil, &expiry); err != nil || expiry == (apitypes.Expiry{}) {
		return err
	}
	return confirmDeletion(ctx, fmt.Sprintf("%s of %s, %s and %s now", text.Counted(expiry.Events, "event"),
		text.Counted(expiry.Sessions, "session"), text.Counted(expiry.Records, "record"),
		text.Counted(expiry.Scores, "score")))
}

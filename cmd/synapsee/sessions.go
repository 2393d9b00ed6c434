package main

import (
	"context"
	"strconv"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type sessionListFlags struct {
	sessionFilterFlags `embed:""`
	Totals             bool   `help:"Add up all the sessions that match, and list none."`
	Limit              int    `default:"20" help:"Most sessions to list, up to 1000."`
	Cursor             string `help:"The next_cursor of an earlier --json list."`
}

func (f sessionListFlags) list(ctx context.Context, server apiclient.Options) error {
	query, err := f.resolve(ctx, server)
	if err != nil {
		return err
	}
	if f.Totals {
		return show(ctx, server, "/api/v1/sessions/totals?"+query.Encode(), cli.SessionTotals)
	}
	query["limit"], query["cursor"] = []string{strconv.Itoa(f.Limit)}, []string{f.Cursor}
	return show(ctx, server, "/api/v1/sessions?"+query.Encode(), cli.Sessions)
}

type sessionsCommand struct {
	Session          string            `arg:"" optional:"" help:"An id or a readable name: show this session in full."`
	Client           apiclient.Options `embed:""`
	sessionListFlags `embed:""`
}

func (c *sessionsCommand) Run(ctx context.Context) error {
	if c.Session != "" {
		return show(ctx, c.Client, "/api/v1/sessions/"+apiclient.Segment(c.Session), cli.Session)
	}
	return c.list(ctx, c.Client)
}

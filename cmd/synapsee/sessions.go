package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type sessionListFlags struct {
	sessionFilterFlags `embed:""`
	View               string `help:"Start from the filters of this saved view."`
	Limit              int    `default:"20" help:"Most sessions to list, up to 1000."`
	Cursor             string `help:"The next_cursor of an earlier --json list."`
}

func (f sessionListFlags) list(ctx context.Context, server apiclient.Options) error {
	query := url.Values{}
	if f.View != "" {
		var overview apitypes.InboxOverview
		if err := server.Do(ctx, http.MethodGet, inboxPath, nil, &overview); err != nil {
			return err
		}
		i := slices.IndexFunc(overview.Views, func(v apitypes.SavedView) bool { return v.ID == f.View })
		if i < 0 {
			return fmt.Errorf("no view %q: `synapsee inbox views` lists them", f.View)
		}
		query, _ = url.ParseQuery(overview.Views[i].Query) // the server has checked it
	}
	query["limit"], query["cursor"] = []string{strconv.Itoa(f.Limit)}, []string{f.Cursor}
	return show(ctx, server, "/api/v1/sessions"+f.query(query), cli.Sessions)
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

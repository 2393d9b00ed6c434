package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type deadLettersCommand struct {
	List  listDeadLettersCommand  `cmd:"" default:"withargs" help:"Show the workspace's dead letters, with masked samples."`
	Retry retryDeadLettersCommand `cmd:"" help:"Put the workspace's dead letters back on their topics."`
}

type listDeadLettersCommand struct {
	Client apiclient.Options `embed:""`
	Limit  int               `default:"50" help:"Most letters to show."`
	Cursor string            `help:"Go on where an earlier list ended."`
}

func (c *listDeadLettersCommand) Run(ctx context.Context) error {
	return show(ctx, c.Client, fmt.Sprintf("/api/v1/dead-letters?limit=%d&cursor=%s", c.Limit, url.QueryEscape(c.Cursor)),
		cli.DeadLetters)
}

type retryDeadLettersCommand struct {
	Client apiclient.Options `embed:""`
}

func (c *retryDeadLettersCommand) Run(ctx context.Context) error {
	return call(ctx, c.Client, http.MethodPost, "/api/v1/dead-letters/retry", nil,
		func(w io.Writer, result apitypes.Retried) {
			fmt.Fprintf(w, "Records put back: %d. One that fails again becomes a new dead letter.\n", result.Retried)
		})
}

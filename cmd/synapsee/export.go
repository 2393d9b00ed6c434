package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/mattn/go-isatty"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/client/exportdir"
)

type exportCommand struct {
	Format             string            `required:"" env:"-" enum:"parquet,otlp,chat" placeholder:"parquet|otlp|chat" help:"Tables for DuckDB and pandas, the events for synapsee send, or OpenAI messages."`
	Out                string            `required:"" env:"-" placeholder:"DIR" help:"A folder that is new or empty."`
	Client             apiclient.Options `embed:""`
	sessionFilterFlags `embed:""`
	Limit              uint `env:"-" help:"Only the first so many sessions, in the order of --sort. Default: all."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	query, err := c.resolve(ctx, c.Client)
	if err != nil {
		return err
	}
	query.Set("format", c.Format)
	if c.Limit > 0 {
		query.Set("limit", strconv.FormatUint(uint64(c.Limit), 10))
	}
	manifest, err := exportdir.Save(c.Out, func() (io.ReadCloser, error) {
		body, err := c.Client.Open(ctx, http.MethodGet, "/api/v1/export?"+query.Encode(), nil)
		if err == nil && isatty.IsTerminal(os.Stderr.Fd()) {
			body = cli.WithProgress(body, os.Stderr)
		}
		return body, err
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("the export was interrupted, and nothing was kept")
	case errors.Is(err, exportdir.ErrCutShort):
		return fmt.Errorf("%w; nothing was kept, and the server's log may have the cause", err)
	case err != nil:
		return err
	case c.Client.JSON:
		return json.NewEncoder(os.Stdout).Encode(manifest)
	}
	cli.Export(os.Stdout, c.Out, manifest)
	return nil
}

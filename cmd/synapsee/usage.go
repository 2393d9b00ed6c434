package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type usageCommand struct {
	Client apiclient.Options `embed:""`
	Month  string            `placeholder:"YYYY-MM" help:"A month in UTC. Default: this month, unless --from or --to is given."`
	By     []string          `default:"model" help:"Group by person, team, agent, model, service, runtime, environment, build, session, day, hour or attribute:KEY."`
	CSV    bool              `name:"csv" help:"Print CSV."`
	Filter filterFlags       `embed:""`
}

func (c *usageCommand) Run(ctx context.Context) error {
	if c.Month+c.Filter.From+c.Filter.To == "" {
		c.Month = time.Now().UTC().Format("2006-01")
	}
	query := c.Filter.query(url.Values{"month": {c.Month}, "group_by": {strings.Join(c.By, ",")}})
	if !c.CSV {
		return show(ctx, c.Client, "/api/v1/usage"+query, cli.Usage)
	}
	if c.Client.JSON {
		return errors.New("give --csv or --json, not both")
	}
	body, err := c.Client.Open(ctx, http.MethodGet, "/api/v1/usage.csv"+query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(os.Stdout, body)
	return err
}

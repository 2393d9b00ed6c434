package main

import (
	"context"
	"net/url"
	"strconv"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type trendsCommand struct {
	Client   apiclient.Options `embed:""`
	By       string            `default:"area" help:"Group by area, agent or build."`
	Interval string            `default:"week" help:"Count by hour, day or week."`
	Problem  string            `help:"Count only this problem."`
	Filter   filterFlags       `embed:""`
	Limit    int               `default:"20" help:"Most groups to list, up to 1000."`
}

func (c *trendsCommand) Run(ctx context.Context) error {
	query := url.Values{"by": {c.By}, "interval": {c.Interval}, "problem": {c.Problem}, "limit": {strconv.Itoa(c.Limit)}}
	return show(ctx, c.Client, "/api/v1/trends"+c.Filter.query(query), cli.Trends)
}

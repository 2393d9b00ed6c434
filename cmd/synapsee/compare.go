package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"

	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/compare"
	"github.com/synapsee/synapsee/internal/console"
)

type compareCommand struct {
	Before string         `arg:"" optional:"" help:"A record, or an analysed session's id or name. With --by: the first group's value."`
	After  string         `arg:"" optional:"" help:"The same for the other side."`
	Client client.Options `embed:""`
	By     string         `help:"Compare groups of runs: by build, environment, service, user, runtime or attribute:KEY."`
	At     string         `placeholder:"TIME" help:"Compare the runs that started before this time with the rest."`
	Filter filterFlags    `embed:""`

	FailOnRegression   bool `help:"Exit with 1 if the verdict is regressed."`
	FailOnInconclusive bool `help:"Exit with 1 if the runs are too few or too unlike to tell."`
}

func (c *compareCommand) Run(ctx context.Context) error {
	query := c.Filter.query(url.Values{"before": {c.Before}, "after": {c.After}, "by": {c.By}, "at": {c.At}})
	path := "/api/v1/comparisons/groups"
	switch {
	case c.At == "" && c.After == "":
		return errors.New("give two records or sessions, two values with --by, or --at")
	case cmp.Or(c.By, c.At) != "":
	case c.Filter.query(url.Values{}) != "?":
		return errors.New("filters narrow groups: give --by or --at with them")
	default:
		path = "/api/v1/comparisons"
	}
	var result compare.Comparison
	if err := c.Client.Do(ctx, http.MethodGet, path+query, nil, &result); err != nil {
		return err
	}
	if !c.Client.JSON {
		console.Comparison(os.Stdout, result)
	} else if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		return err
	}
	if c.FailOnRegression && result.Verdict == compare.Regressed || c.FailOnInconclusive && result.Verdict == compare.Inconclusive {
		return errors.New("the verdict is " + string(result.Verdict))
	}
	return nil
}

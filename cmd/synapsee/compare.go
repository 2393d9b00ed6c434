package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type compareCommand struct {
	Before string            `arg:"" optional:"" help:"A record, or a session's id or name. With --by: the first group's value."`
	After  string            `arg:"" optional:"" help:"The same for the other side."`
	Client apiclient.Options `embed:""`
	By     string            `help:"Compare groups of runs: by build, environment, service, user, runtime or attribute:KEY."`
	At     string            `placeholder:"TIME" help:"Compare the runs that started before this time with the rest."`
	Filter filterFlags       `embed:""`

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
		if err := cmp.Or(c.bringUpToDate(ctx, c.Before), c.bringUpToDate(ctx, c.After)); err != nil {
			return err
		}
	}
	result, err := printed(ctx, c.Client, http.MethodGet, path+query, nil, cli.Comparison)
	if err != nil {
		return err
	}
	if c.FailOnRegression && result.Verdict == apitypes.Regressed || c.FailOnInconclusive && result.Verdict == apitypes.Inconclusive {
		return errors.New("the verdict is " + string(result.Verdict))
	}
	return nil
}

// bringUpToDate analyses a session that no record has seen whole, as is usual right after a run.
func (c *compareCommand) bringUpToDate(ctx context.Context, id string) error {
	if c.Client.Do(ctx, http.MethodGet, "/api/v1/records/"+apiclient.Segment(id), nil, nil) == nil {
		return nil
	}
	var s apitypes.Session
	if err := c.Client.Do(ctx, http.MethodGet, "/api/v1/sessions/"+apiclient.Segment(id), nil, &s); err == nil && s.Analysis.State == apitypes.Analysed {
		return nil
	}
	err := c.Client.Do(ctx, http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: id, RulesOnly: true}, nil)
	if problem, ok := errors.AsType[*apiclient.Problem](err); ok && problem.Status < http.StatusInternalServerError {
		return nil // there is no such session, or the key only reads: the comparison says what it lacks
	}
	return err
}

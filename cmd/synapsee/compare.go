package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type compareCommand struct {
	Before       string            `arg:"" optional:"" help:"A record, or a session's id or name. With --by: the first group's value."`
	After        string            `arg:"" optional:"" help:"The same for the other side."`
	Client       apiclient.Options `embed:""`
	By           string            `help:"Compare groups of runs: by build, environment, service, user, runtime or attribute:KEY."`
	At           string            `placeholder:"TIME" help:"Compare the runs that started before this time with the rest."`
	OutcomeScore string            `placeholder:"CONDITION" help:"Count a run as passed by this score, such as 'helpfulness>=0.5', in place of the workspace's outcome score."`
	Filter       filterFlags       `embed:""`

	FailOnRegression   bool `help:"Exit with 1 if the verdict is regressed, or no later run completed."`
	FailOnInconclusive bool `help:"Exit with 1 if the verdict is inconclusive, or no later run completed."`
}

func (c *compareCommand) Run(ctx context.Context) error {
	query := c.Filter.query(url.Values{
		"before": {c.Before}, "after": {c.After}, "by": {c.By}, "at": {c.At}, "outcome_score": {c.OutcomeScore},
	})
	path := "/api/v1/comparisons/groups"
	gates := c.FailOnRegression || c.FailOnInconclusive
	var err error
	switch {
	case c.At == "" && c.After == "":
		return errors.New("give two records or sessions, two values with --by, or --at")
	case cmp.Or(c.By, c.At) != "":
		if gates {
			err = c.bringGroupsUpToDate(ctx, query)
		}
	case c.Filter.query(url.Values{}) != "?":
		return errors.New("filters narrow groups: give --by or --at with them")
	default:
		path = "/api/v1/comparisons"
		err = cmp.Or(c.bringUpToDate(ctx, c.Before), c.bringUpToDate(ctx, c.After))
	}
	if err != nil {
		return err
	}
	result, err := printed(ctx, c.Client, http.MethodGet, path+query, nil, cli.Comparison)
	switch {
	case err != nil:
		return err
	case c.FailOnRegression && result.Verdict == apitypes.Regressed,
		c.FailOnInconclusive && result.Verdict == apitypes.Inconclusive:
		return errors.New("the verdict is " + string(result.Verdict))
	case gates && result.After.Completed == 0:
		return errors.New("no later run completed")
	}
	return nil
}

// bringUpToDate analyses a session that today's analysis has not seen whole, as is usual right after a run.
func (c *compareCommand) bringUpToDate(ctx context.Context, id string) error {
	if c.Client.Do(ctx, http.MethodGet, "/api/v1/records/"+apiclient.Segment(id), nil, nil) == nil {
		return nil
	}
	var s apitypes.Session
	err := c.Client.Do(ctx, http.MethodGet, "/api/v1/sessions/"+apiclient.Segment(id), nil, &s)
	if err == nil && s.Analysis.State == apitypes.Analysed {
		var r apitypes.Record
		err = c.Client.Do(ctx, http.MethodGet, "/api/v1/records/"+s.Analysis.RecordID, nil, &r)
		if err == nil && r.Provenance.AnalysisVersion == analysis.Version {
			return nil
		}
	}
	return c.analyse(ctx, id)
}

// bringGroupsUpToDate keeps a gate from passing on those runs alone that happen to be analysed.
func (c *compareCommand) bringGroupsUpToDate(ctx context.Context, query string) error {
	var stale apitypes.StaleSessions
	if err := c.Client.Do(ctx, http.MethodGet, "/api/v1/comparisons/stale"+query, nil, &stale); err != nil {
		return err
	}
	analysing, ctx := errgroup.WithContext(ctx)
	analysing.SetLimit(4)
	for _, id := range stale.SessionIDs {
		analysing.Go(func() error { return c.analyse(ctx, id) })
	}
	return analysing.Wait()
}

func (c *compareCommand) analyse(ctx context.Context, session string) error {
	request := apitypes.AnalysisRequest{SessionID: session, RulesOnly: true}
	err := c.Client.Do(ctx, http.MethodPost, "/api/v1/records", request, nil)
	problem, refused := errors.AsType[*apiclient.Problem](err)
	if refused && problem.Status < http.StatusInternalServerError {
		return nil // there is no such session, or the key only reads: the comparison says what it lacks
	}
	return err
}

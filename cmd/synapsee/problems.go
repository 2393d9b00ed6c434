package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type problemsCommand struct {
	Problem  string            `arg:"" optional:"" help:"An id: print this problem's brief."`
	Client   apiclient.Options `embed:""`
	Status   []string          `default:"open,acknowledged,fixed" help:"List those that are open, acknowledged, fixed, verified or dismissed."`
	Area     string            `help:"Only this area."`
	Severity string            `help:"Only those of at least this severity."`
	Agent    string            `help:"Only this agent's."`
	Service  string            `help:"Only this service's. With a fingerprint that several services have: whose."`
	Build    string            `help:"Only those seen in this build. With --mark fixed: the build that has the fix, if it had the problem too."`
	Filter   commonFilterFlags `embed:""`
	Limit    int               `default:"50" help:"Most problems to list, up to 1000."`
	Mark     string            `help:"Mark the problem open, acknowledged, fixed or dismissed."`
	Note     string            `help:"With --mark: why, or what was done."`
}

func (c *problemsCommand) Run(ctx context.Context) error {
	path := "/api/v1/problems/" + apiclient.Segment(c.Problem) + filterFlags{Service: c.Service}.query(url.Values{})
	switch {
	case c.Mark != "" && c.Problem == "":
		return errors.New("--mark needs a problem's id")
	case c.Mark != "":
		return call(ctx, c.Client, http.MethodPatch, path,
			apitypes.NewMark{Status: apitypes.ProblemStatus(c.Mark), Build: c.Build, Note: c.Note}, cli.Marked)
	case c.Problem != "":
		return show(ctx, c.Client, path, cli.Brief)
	}
	query := url.Values{"status": c.Status, "area": {c.Area}, "severity": {c.Severity}, "limit": {strconv.Itoa(c.Limit)}}
	filter := filterFlags{commonFilterFlags: c.Filter, Agent: c.Agent, Service: c.Service, Build: c.Build}
	return show(ctx, c.Client, "/api/v1/problems"+filter.query(query), cli.Problems)
}

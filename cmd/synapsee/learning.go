package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type learningCommand struct {
	Service string            `arg:"" optional:"" help:"Show what sets this service's failed runs apart, and what to label next."`
	Train   bool              `help:"Train the service's model first, and judge its latest runs."`
	Session string            `env:"-" help:"Show this session beside the passed one that is most like it."`
	Client  apiclient.Options `embed:""`
}

func (c *learningCommand) Run(ctx context.Context) error {
	switch {
	case c.Train && c.Service == "":
		return errors.New("--train needs a service")
	case c.Session != "":
		return show(ctx, c.Client, "/api/v1/sessions/"+apiclient.Segment(c.Session)+"/likeness", cli.Likeness)
	case c.Service == "":
		return show(ctx, c.Client, "/api/v1/learning?limit=1000", cli.Learning)
	case c.Train:
		err := c.Client.Do(ctx, http.MethodPost, "/api/v1/learning", apitypes.LearningRequest{Service: c.Service}, nil)
		if err != nil {
			return err
		}
	}
	return show(ctx, c.Client, "/api/v1/learning/service?name="+url.QueryEscape(c.Service), cli.LearningDetail)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type alertsCommand struct {
	Client     apiclient.Options      `embed:""`
	List       listAlertsCommand      `cmd:"" default:"1" help:"List the alerts."`
	Add        addAlertCommand        `cmd:"" help:"Set an alert, and print its signing secret."`
	Test       testAlertCommand       `cmd:"" help:"Send a test message."`
	Deliveries alertDeliveriesCommand `cmd:"" help:"List what an alert has sent, or failed to."`
	Remove     removeAlertCommand     `cmd:"" help:"Remove an alert."`
}

type listAlertsCommand struct{}

func (listAlertsCommand) Run(ctx context.Context, c *alertsCommand) error {
	return show(ctx, c.Client, "/api/v1/alerts", cli.Alerts)
}

type addAlertCommand struct {
	Name          string  `arg:"" help:"What to call it."`
	WebhookURL    string  `name:"webhook-url" required:"" help:"Where to send."`
	Format        string  `default:"webhook" help:"webhook or slack."`
	Service       string  `help:"Only this service."`
	Problems      string  `placeholder:"SEVERITY" help:"Tell of a new or reopened problem of at least this severity."`
	SpendUSD      float64 `name:"spend-usd" help:"Tell of a session that has cost this much."`
	Tokens        int64   `help:"Tell of a session that has used this many tokens."`
	Failures      int64   `help:"Tell of a session with this many failures."`
	Score         string  `placeholder:"CONDITION" help:"Tell of a session that gets a score like this, such as thumbs_up=false."`
	SilentMinutes int64   `help:"Tell of a service that has sent nothing for this long."`
}

func (a *addAlertCommand) Run(ctx context.Context, c *alertsCommand) error {
	rule := apitypes.AlertRule{
		Name: a.Name, Format: a.Format, DashboardURL: c.Client.Address(), Service: a.Service, Score: a.Score,
		Problems: a.Problems, SpendUSD: a.SpendUSD, Tokens: a.Tokens, Failures: a.Failures, SilentMinutes: a.SilentMinutes,
	}
	return call(ctx, c.Client, http.MethodPost, "/api/v1/alerts", apitypes.NewAlert{AlertRule: rule, URL: a.WebhookURL},
		func(w io.Writer, made apitypes.CreatedAlert) {
			fmt.Fprintf(w, "Set %s. Its signing secret is shown only now:\n%s\n", made.ID, made.Secret)
		})
}

type alertArgument struct {
	ID string `arg:"" help:"The alert's id."`
}

func (a alertArgument) path() string { return "/api/v1/alerts/" + apiclient.Segment(a.ID) }

type testAlertCommand struct{ alertArgument }

func (a *testAlertCommand) Run(ctx context.Context, c *alertsCommand) error {
	trial, err := printed(ctx, c.Client, http.MethodPost, a.path()+"/test", nil, func(w io.Writer, trial apitypes.Trial) {
		if trial.Delivered {
			fmt.Fprintln(w, "Delivered.")
		}
	})
	if err == nil && !trial.Delivered {
		return errors.New("not delivered: " + trial.Error)
	}
	return err
}

type alertDeliveriesCommand struct{ alertArgument }

func (a *alertDeliveriesCommand) Run(ctx context.Context, c *alertsCommand) error {
	return show(ctx, c.Client, a.path()+"/deliveries", cli.Deliveries)
}

type removeAlertCommand struct{ alertArgument }

func (a *removeAlertCommand) Run(ctx context.Context, c *alertsCommand) error {
	return call(ctx, c.Client, http.MethodDelete, a.path(), nil,
		func(w io.Writer, gone apitypes.Alert) { fmt.Fprintf(w, "Removed %s.\n", gone.ID) })
}

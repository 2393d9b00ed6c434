package main

import (
	"cmp"
	"context"
	"net/http"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

const inboxPath = "/api/v1/inbox"

type definitionArgument struct {
	ID string `arg:"" help:"Lower-case letters, digits, - and _."`
}

func (a definitionArgument) path(kind string) string {
	return inboxPath + "/" + kind + "/" + apiclient.Segment(a.ID)
}

type inboxStatusesCommand struct {
	List   listStatusesCommand `cmd:"" default:"1" help:"List the statuses."`
	Save   saveStatusCommand   `cmd:"" help:"Add or replace a status."`
	Delete deleteStatusCommand `cmd:"" help:"Delete a status. Its sessions become todo, or done if it was closed."`
}

type listStatusesCommand struct{}

func (listStatusesCommand) Run(ctx context.Context, parent *inboxCommand) error {
	return show(ctx, parent.Client, inboxPath, cli.Statuses)
}

type saveStatusCommand struct {
	definitionArgument `embed:""`
	Name               string `env:"-" help:"As it is shown; the id by default."`
	Category           string `env:"-" enum:"open,closed" default:"open" help:"A closed status archives its sessions."`
	Color              string `env:"-" default:"#7c5cd6" help:"Its colour."`
	Icon               string `env:"-" default:"●" help:"A symbol or an emoji."`
}

func (c *saveStatusCommand) Run(ctx context.Context, parent *inboxCommand) error {
	style := apitypes.StatusStyle{Name: cmp.Or(c.Name, c.ID), Category: c.Category, Color: c.Color, Icon: c.Icon}
	return act(ctx, parent.Client, http.MethodPut, c.path("statuses"), style, "Saved.")
}

type deleteStatusCommand struct {
	definitionArgument `embed:""`
}

func (c *deleteStatusCommand) Run(ctx context.Context, parent *inboxCommand) error {
	return act(ctx, parent.Client, http.MethodDelete, c.path("statuses"), nil, "Deleted.")
}

type inboxViewsCommand struct {
	List   listViewsCommand  `cmd:"" default:"1" help:"List the saved views."`
	Save   saveViewCommand   `cmd:"" help:"Save filters as a view."`
	Delete deleteViewCommand `cmd:"" help:"Delete a view."`
}

type listViewsCommand struct{}

func (listViewsCommand) Run(ctx context.Context, parent *inboxCommand) error {
	return show(ctx, parent.Client, inboxPath, cli.Views)
}

type saveViewCommand struct {
	definitionArgument `embed:""`
	Name               string `env:"-" help:"As it is shown; the id by default."`
	sessionFilterFlags `embed:""`
}

func (c *saveViewCommand) Run(ctx context.Context, parent *inboxCommand) error {
	query, err := c.resolve(ctx, parent.Client)
	if err != nil {
		return err
	}
	view := apitypes.ViewFilter{Name: cmp.Or(c.Name, c.ID), Query: query.Encode()}
	return act(ctx, parent.Client, http.MethodPut, c.path("views"), view, "Saved.")
}

type deleteViewCommand struct {
	definitionArgument `embed:""`
}

func (c *deleteViewCommand) Run(ctx context.Context, parent *inboxCommand) error {
	return act(ctx, parent.Client, http.MethodDelete, c.path("views"), nil, "Deleted.")
}

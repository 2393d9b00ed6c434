package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

type deleteCommand struct {
	Client  apiclient.Options `embed:""`
	Session struct {
		ID string `arg:"" help:"The runtime's own id, or the readable name."`
	} `cmd:"" help:"Delete a session."`
	User struct {
		User string `arg:"" help:"The person, exactly as their sessions show."`
	} `cmd:"" help:"Delete a person's sessions."`
	Workspace struct {
		Name string `arg:"" help:"Its name. With a key, that must be the key's workspace."`
	} `cmd:"" help:"Delete all of a workspace but its keys and audit log."`
}

func (c *deleteCommand) Run(ctx context.Context) error {
	var path string
	switch {
	case c.Session.ID != "":
		path = "/sessions/" + apiclient.Segment(c.Session.ID)
	case c.User.User != "":
		path = "/users/" + apiclient.Segment(c.User.User) + "/sessions"
	case c.Workspace.Name != "":
		path = "/workspace?confirm=" + url.QueryEscape(c.Workspace.Name)
		if c.Client.Workspace == "" {
			c.Client.Workspace = c.Workspace.Name
		}
	default:
		return errors.New("the name of what to delete is empty")
	}
	return call(ctx, c.Client, http.MethodDelete, "/api/v1"+path, nil, func(w io.Writer, d apitypes.Deleted) {
		fmt.Fprintln(w, "Sessions deleted:", d.Sessions)
		if d.Talks > 0 {
			fmt.Fprintln(w, "Talks with Heart that had read them:", d.Talks)
		}
	})
}

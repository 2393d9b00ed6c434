package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

type deleteCommand struct {
	Client  apiclient.Options `embed:""`
	Yes     bool              `env:"-" short:"y" help:"Do not ask. Without a terminal it never does."`
	Session struct {
		ID string `arg:"" help:"The runtime's own id, or the readable name."`
	} `cmd:"" help:"Delete a session."`
	User struct {
		User string `arg:"" help:"The person, exactly as their sessions show."`
	} `cmd:"" help:"Delete a person's sessions, and all other events that name them."`
	Workspace struct {
		Name string `arg:"" help:"Its name. With a key, that must be the key's workspace."`
	} `cmd:"" help:"Delete all of a workspace but its keys and audit log."`
}

func (c *deleteCommand) Run(ctx context.Context) error {
	var path, what string
	switch {
	case c.Session.ID != "":
		path = "/sessions/" + apiclient.Segment(c.Session.ID)
		what = fmt.Sprintf("the session %q", c.Session.ID)
	case c.User.User != "":
		path = "/users/" + apiclient.Segment(c.User.User) + "/sessions"
		what = fmt.Sprintf("all sessions and traces of %q", c.User.User)
	case c.Workspace.Name != "":
		path = "/workspace?confirm=" + url.QueryEscape(c.Workspace.Name)
		what = fmt.Sprintf("everything in the workspace %q", c.Workspace.Name)
		if c.Client.Workspace == "" {
			c.Client.Workspace = c.Workspace.Name
		}
	default:
		return errors.New("the name of what to delete is empty")
	}
	if !c.Yes && isatty.IsTerminal(os.Stdin.Fd()) {
		if err := confirmDeletion(ctx, what); err != nil {
			return err
		}
	}
	return call(ctx, c.Client, http.MethodDelete, "/api/v1"+path, nil, func(w io.Writer, d apitypes.Deleted) {
		fmt.Fprintln(w, "Sessions deleted:", d.Sessions)
		if d.Traces > 0 {
			fmt.Fprintln(w, "Other traces from which the person was deleted:", d.Traces)
		}
		if d.Pending {
			fmt.Fprintln(w, "Not finished: the pipeline is behind, and what it still holds goes once it has caught up.")
		}
		if d.Talks > 0 {
			fmt.Fprintln(w, "Talks with Heart that had read them:", d.Talks)
		}
	})
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/client/importer"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/imported"
)

type importCommand struct {
	Format  string           `arg:"" enum:"claude-code,codex,langfuse,chat" help:"One of claude-code, codex, langfuse and chat."`
	Paths   []string         `arg:"" optional:"" name:"path" help:"Files or folders; - is standard input. For claude-code and codex, the default is where the client keeps them."`
	Service string           `env:"-" help:"Service to file the sessions under, in place of the format's own."`
	User    string           `env:"-" help:"Whose sessions they are, in place of any user that the files name."`
	Follow  bool             `env:"-" help:"Keep reading what is added to the files and folders, until interrupted."`
	Yes     bool             `short:"y" env:"-" help:"Do not ask before sending to a server that is not on this machine."`
	Sender  apiclient.Sender `embed:""`
}

// followerPatience is how long a follower waits for a server that has gone away.
const followerPatience = 24 * time.Hour

func (c *importCommand) Run(ctx context.Context) error {
	format := importer.NewFormat(c.Format)
	found, unread, err := c.find(format)
	if err != nil {
		return err
	}
	if err := c.consent(ctx, found); err != nil {
		return err
	}
	progress := cli.NewImportProgress(os.Stderr, isatty.IsTerminal(os.Stderr.Fd()), found)
	im := importer.Importer{
		Format: format, Service: c.Service, User: c.User, Stdin: os.Stdin, Follows: c.Follow,
		Send: c.send, Progress: progress.Show, Problem: progress.Problem,
	}
	for _, problem := range unread {
		im.Fail(problem)
	}
	if c.Follow {
		c.Sender.RetryFor = max(c.Sender.RetryFor, followerPatience)
	}
	err = im.Import(ctx, found)
	progress.Clear()
	if err == nil && c.Follow {
		fmt.Fprintf(os.Stderr, "Sessions imported: %d. Following; press Ctrl-C to stop.\n", im.Result().Sessions)
		im.Progress = nil
		err = im.Follow(ctx, c.Paths, time.Second)
	}
	return c.report(im.Result(), err)
}

// find also fills in the paths, if none were given.
func (c *importCommand) find(format imported.Format) (found []importer.File, unread []error, err error) {
	given := len(c.Paths) > 0
	if !given {
		home, _ := os.UserHomeDir() // without one, the client's own variable may still say
		c.Paths = format.Folders(os.Getenv, home)
	}
	if len(c.Paths) == 0 {
		return nil, nil, fmt.Errorf("name the files or folders to import as %s, or - for standard input", c.Format)
	}
	found, unread = importer.Find(format, c.Paths)
	if !given {
		unread = slices.DeleteFunc(unread, func(err error) bool { return errors.Is(err, os.ErrNotExist) })
	}
	switch {
	case len(found) == 0 && len(unread) > 0:
		return nil, nil, errors.Join(unread...)
	case len(found) == 0 && !c.Follow:
		return nil, nil, fmt.Errorf("found no file of the format %s in %s", c.Format, strings.Join(c.Paths, " or "))
	case c.Follow && slices.Contains(c.Paths, importer.Stdin):
		return nil, nil, errors.New("--follow needs files or folders, not standard input")
	}
	return found, unread, nil
}

// consent asks before anything reaches another machine. It goes by the address alone, and looks nothing up.
func (c *importCommand) consent(ctx context.Context, found []importer.File) error {
	server, err := url.Parse(c.Sender.Client.Address())
	if c.Yes || err == nil && ops.IsLoopback(server.Host) {
		return nil
	}
	var follows []string
	if c.Follow {
		follows = c.Paths
	}
	cli.ImportPlan(os.Stderr, found, follows, c.Sender.Client)
	if slices.Contains(c.Paths, importer.Stdin) {
		return errors.New("nothing was sent: the server is not on this machine, and standard input is taken, so give --yes")
	}
	return confirm(ctx, "The server is not on this machine. Send them?", "nothing was sent")
}

func (c *importCommand) send(ctx context.Context, request otlp.Request) ([]string, error) {
	result, err := c.Sender.Send(ctx, func(yield func(otlp.Request, error) bool) { yield(request, nil) })
	return result.Problems, err
}

func (c *importCommand) report(result importer.Result, err error) error {
	if c.Sender.Client.JSON {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(result))
	} else if err == nil {
		cli.Imported(os.Stdout, result, c.Sender.Client)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted: run it again for the rest, which counts nothing twice")
	case err == nil && result.Failures > 0:
		return errors.New("not everything was imported")
	case err == nil && result.Events == 0 && !c.Follow:
		return fmt.Errorf("the files hold no session of the format %s", c.Format)
	}
	return err
}

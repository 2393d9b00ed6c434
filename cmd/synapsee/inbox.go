package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/services/api"
)

type inboxCommand struct {
	Client apiclient.Options `embed:""`

	List     inboxListCommand     `cmd:"" default:"withargs" help:"List the open sessions, or those that the filters select."`
	Open     inboxOpenCommand     `cmd:"" help:"Print a session's messages, files and notes, and the command that resumes it."`
	Set      inboxSetCommand      `cmd:"" help:"Change sessions."`
	Undo     inboxUndoCommand     `cmd:"" help:"Take back a change."`
	Note     inboxNoteCommand     `cmd:"" help:"Write a note on a session."`
	Delete   inboxDeleteCommand   `cmd:"" help:"Delete sessions for good."`
	Export   inboxExportCommand   `cmd:"" help:"Print a session as JSON Lines."`
	Statuses inboxStatusesCommand `cmd:"" help:"List, save and delete statuses."`
	Views    inboxViewsCommand    `cmd:"" help:"List, save and delete views."`
}

type inboxListCommand struct {
	sessionListFlags `embed:""`
}

func (c *inboxListCommand) Run(ctx context.Context, parent *inboxCommand) error {
	if c.Filter.State == "" && c.View == "" && len(c.Status) == 0 {
		c.Filter.State = inbox.Open
	}
	return c.list(ctx, parent.Client)
}

type sessionArgument struct {
	Session string `arg:"" help:"An id or a readable name."`
}

func (a sessionArgument) path(part string) string {
	return "/api/v1/sessions/" + apiclient.Segment(a.Session) + part
}

type inboxExportCommand struct {
	sessionArgument `embed:""`
}

func (c *inboxExportCommand) Run(ctx context.Context, parent *inboxCommand) error {
	export, err := parent.Client.Open(ctx, http.MethodGet, c.path("/export"), nil)
	if err != nil {
		return err
	}
	defer export.Close()
	_, err = io.Copy(os.Stdout, export)
	return err
}

type inboxOpenCommand struct {
	sessionArgument `embed:""`
}

func (c *inboxOpenCommand) Run(ctx context.Context, parent *inboxCommand) error {
	export, err := parent.Client.Open(ctx, http.MethodGet, c.path("/export"), nil)
	if err != nil {
		return err
	}
	defer export.Close()
	var session cli.Reopened
	if session.Header, session.Messages, err = transcript.Read(export); err != nil {
		return err
	}
	var notes page.List[apitypes.Note]
	if err := parent.Client.Do(ctx, http.MethodGet, c.path("/notes?limit=1000"), nil, &notes); err != nil {
		return err
	}
	session.Notes = notes.Items
	return session.Print(os.Stdout, parent.Client.JSON)
}

type inboxSetCommand struct {
	Sessions []string `arg:"" help:"Ids or readable names."`
	Status   string   `env:"-" help:"The new status."`
	Label    []string `env:"-" sep:"none" help:"Add this label. Repeatable."`
	Unlabel  []string `env:"-" sep:"none" help:"Remove this label. Repeatable."`
	Flag     *bool    `env:"-" negatable:"" help:"Flag them, or not."`
	Archive  *bool    `env:"-" negatable:"" help:"Archive them, or bring them back."`
	Assignee *string  `env:"-" help:"Who takes them; empty for nobody."`
}

func (c *inboxSetCommand) Run(ctx context.Context, parent *inboxCommand) error {
	change := apitypes.Change{
		Status: c.Status, AddLabels: c.Label, RemoveLabels: c.Unlabel, Flagged: c.Flag, Archived: c.Archive,
		Assignee: c.Assignee,
	}
	if change.IsEmpty() {
		return errors.New("nothing to change: give --status, --label, --unlabel, --flag, --archive or --assignee")
	}
	return sendBatch(ctx, parent.Client, api.Batch{IDs: c.Sessions, Change: change})
}

func sendBatch(ctx context.Context, server apiclient.Options, batch api.Batch) error {
	outcome, err := printed(ctx, server, http.MethodPost, "/api/v1/sessions/batch", batch,
		func(w io.Writer, outcome api.BatchOutcome) {
			if batch.Delete {
				fmt.Fprintf(w, "Sessions deleted: %d.\n", outcome.Changed)
			} else {
				fmt.Fprintf(w, "Sessions changed: %d. To take it back: synapsee inbox undo %s\n", outcome.Changed, outcome.Undo)
			}
		})
	if err == nil && len(outcome.NotFound) > 0 {
		err = fmt.Errorf("no such sessions: %q", outcome.NotFound)
	}
	return err
}

type inboxUndoCommand struct {
	Change string `arg:"" help:"As the change printed it."`
}

func (c *inboxUndoCommand) Run(ctx context.Context, parent *inboxCommand) error {
	return call(ctx, parent.Client, http.MethodPost, "/api/v1/inbox/undo", map[string]string{"undo": c.Change},
		func(w io.Writer, undone apitypes.Undone) {
			fmt.Fprintf(w, "Sessions restored: %d.\n", undone.Restored)
		})
}

type inboxNoteCommand struct {
	sessionArgument `embed:""`
	Text            []string `arg:"" help:"The note."`
}

func (c *inboxNoteCommand) Run(ctx context.Context, parent *inboxCommand) error {
	return act(ctx, parent.Client, http.MethodPost, c.path("/notes"),
		map[string]string{"text": strings.Join(c.Text, " ")}, "Noted.")
}

type inboxDeleteCommand struct {
	Sessions []string `arg:"" help:"Ids or readable names."`
	Yes      bool     `env:"-" short:"y" help:"Do not ask."`
}

func (c *inboxDeleteCommand) Run(ctx context.Context, parent *inboxCommand) error {
	if !c.Yes {
		what := fmt.Sprintf("these sessions (%d) with their events and records", len(c.Sessions))
		if err := confirmDeletion(ctx, what); err != nil {
			return err
		}
	}
	return sendBatch(ctx, parent.Client, api.Batch{IDs: c.Sessions, Delete: true})
}

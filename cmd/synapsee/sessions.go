package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/console"
	"github.com/synapsee/synapsee/internal/inbox"
)

// filterFlags narrow by time, and by who and where.
type filterFlags struct {
	From        string   `placeholder:"TIME" help:"Earliest time: RFC 3339, or a date in UTC."`
	To          string   `placeholder:"TIME" help:"Time before which to stop."`
	Runtime     string   `help:"Only this runtime."`
	Agent       string   `help:"Only this agent."`
	User        string   `help:"Only this user."`
	Service     string   `help:"Only this service."`
	Environment string   `help:"Only this environment."`
	Build       string   `help:"Only this build."`
	Attribute   []string `sep:"none" placeholder:"KEY=VALUE" help:"Only this value of a session attribute. Repeatable."`
}

// query joins the flags with further parameters, and leaves out those that are empty.
func (f filterFlags) query(more url.Values) string {
	maps.Copy(more, url.Values{
		"from": {f.From}, "to": {f.To}, "runtime": {f.Runtime}, "agent": {f.Agent}, "user": {f.User},
		"service": {f.Service}, "environment": {f.Environment}, "build": {f.Build}, "attribute": f.Attribute,
	})
	maps.DeleteFunc(more, func(_ string, values []string) bool { return slices.Equal(values, []string{""}) })
	return "?" + more.Encode()
}

// threadFilterFlags are all the filters of the list of sessions.
type threadFilterFlags struct {
	Filter   filterFlags `embed:""`
	Tool     string      `help:"Only sessions that called this tool."`
	Errors   bool        `help:"Only sessions in which something failed."`
	State    string      `help:"Only open or closed threads."`
	Status   []string    `help:"Only these statuses."`
	Label    []string    `sep:"none" help:"Only threads with this label. Repeatable."`
	Flagged  bool        `help:"Only flagged threads."`
	Assignee string      `help:"Only this assignee's threads."`
	Area     string      `help:"Only sessions with a finding in this area."`
	Severity string      `help:"Only sessions with a finding of this severity."`
	Kind     string      `help:"Only observed sessions, or only talks: observed or talk."`
}

// query lays the flags that are set over other parameters.
func (f threadFilterFlags) query(under url.Values) string {
	only := map[bool][]string{true: {"true"}}
	set, _ := url.ParseQuery(f.Filter.query(url.Values{ // it was just encoded
		"tool": {f.Tool}, "has_errors": only[f.Errors], "state": {f.State}, "status": f.Status, "label": f.Label, "flagged": only[f.Flagged],
		"assignee": {f.Assignee}, "area": {f.Area}, "severity": {f.Severity}, "kind": {f.Kind},
	})[1:])
	maps.Copy(under, set)
	return "?" + under.Encode()
}

type sessionListFlags struct {
	threadFilterFlags `embed:""`
	View              string `help:"Start from the filters of this saved view."`
	Limit             int    `default:"20" help:"Most threads to list, up to 1000."`
	Cursor            string `help:"The next_cursor of an earlier --json list."`
}

func (f sessionListFlags) list(ctx context.Context, server client.Options) error {
	query := url.Values{}
	if f.View != "" {
		var overview inbox.InboxOverview
		if err := server.Do(ctx, http.MethodGet, inboxPath, nil, &overview); err != nil {
			return err
		}
		i := slices.IndexFunc(overview.Views, func(v inbox.SavedView) bool { return v.ID == f.View })
		if i < 0 {
			return fmt.Errorf("no view %q: `synapsee inbox views` lists them", f.View)
		}
		query, _ = url.ParseQuery(overview.Views[i].Query) // the server has checked it
	}
	query["limit"], query["cursor"] = []string{strconv.Itoa(f.Limit)}, []string{f.Cursor}
	return show(ctx, server, "/api/v1/sessions"+f.query(query), console.Sessions)
}

type sessionsCommand struct {
	Session          string         `arg:"" optional:"" help:"An id or a readable name: show this session in full."`
	Client           client.Options `embed:""`
	sessionListFlags `embed:""`
}

func (c *sessionsCommand) Run(ctx context.Context) error {
	if c.Session != "" {
		return show(ctx, c.Client, "/api/v1/sessions/"+url.PathEscape(c.Session), console.Session)
	}
	return c.list(ctx, c.Client)
}

// show gets an answer and prints it: for people, or with --json as it came.
func show[Answer any](ctx context.Context, server client.Options, path string, forPeople func(io.Writer, Answer)) error {
	return call(ctx, server, http.MethodGet, path, nil, forPeople)
}

// call is show for any request.
func call[Answer any](ctx context.Context, server client.Options, method, path string, body any, forPeople func(io.Writer, Answer)) error {
	var raw json.RawMessage
	if err := server.Do(ctx, method, path, body, &raw); err != nil {
		return err
	}
	if server.JSON {
		_, err := os.Stdout.Write(append(raw, '\n'))
		return err
	}
	var answer Answer
	if err := json.Unmarshal(raw, &answer); err != nil {
		return err
	}
	forPeople(os.Stdout, answer)
	return nil
}

// act is call for a change whose answer tells people nothing new.
func act(ctx context.Context, server client.Options, method, path string, body any, done string) error {
	return call(ctx, server, method, path, body, func(w io.Writer, _ any) { fmt.Fprintln(w, done) })
}

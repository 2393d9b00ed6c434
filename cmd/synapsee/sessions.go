package main

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/console"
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

type sessionsCommand struct {
	Session string         `arg:"" optional:"" help:"An id or a readable name: show this session in full."`
	Client  client.Options `embed:""`
	Filter  filterFlags    `embed:""`
	Tool    string         `help:"Only sessions that called this tool."`
	Errors  bool           `help:"Only sessions in which something failed."`
	State   string         `help:"Only open or closed sessions."`
	Limit   int            `default:"20" help:"Most sessions to list, up to 1000."`
	Cursor  string         `help:"The next_cursor of an earlier --json list."`
}

func (c *sessionsCommand) Run(ctx context.Context) error {
	if c.Session != "" {
		return show(ctx, c.Client, "/api/v1/sessions/"+url.PathEscape(c.Session), console.Session)
	}
	query := url.Values{"tool": {c.Tool}, "state": {c.State}, "limit": {strconv.Itoa(c.Limit)}, "cursor": {c.Cursor}}
	if c.Errors {
		query.Set("has_errors", "true")
	}
	return show(ctx, c.Client, "/api/v1/sessions"+c.Filter.query(query), console.Sessions)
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

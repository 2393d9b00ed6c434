package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/engine/sqlreader"
	"github.com/synapsee/synapsee/internal/engine/store"
)

type sqlCommand struct {
	Client  apiclient.Options   `embed:""`
	Query   querySQLCommand     `cmd:"" default:"withargs" help:"Run a query. The word query can be left out."`
	Views   sqlViewsCommand     `cmd:"" help:"List the views and their columns."`
	Saved   savedQueriesCommand `cmd:"" help:"List the saved queries, or run one."`
	Save    saveQueryCommand    `cmd:"" help:"Save a query, and perhaps pin it to the overview."`
	Remove  removeQueryCommand  `cmd:"" help:"Remove a saved query."`
	Setup   sqlSetupCommand     `cmd:"" help:"Print the statements that turn SQL on for your own ClickHouse. Needs no server."`
	Grafana grafanaUserCommand  `cmd:"" help:"Print a ClickHouse user that reads the views of one workspace. Needs no server."`
}

type queryArgument struct {
	SQL string `arg:"" name:"query" help:"A SELECT in ClickHouse's SQL, or - for standard input."`
}

func (a queryArgument) read() (apitypes.SQLQuery, error) {
	if a.SQL != "-" {
		return apitypes.SQLQuery{Query: a.SQL}, nil
	}
	text, err := io.ReadAll(os.Stdin)
	return apitypes.SQLQuery{Query: string(text)}, err
}

type resultFlags struct {
	CSV bool `name:"csv" env:"-" help:"Print CSV."`
}

func (f resultFlags) run(ctx context.Context, server apiclient.Options, query apitypes.SQLQuery) error {
	if !f.CSV {
		return call(ctx, server, http.MethodPost, "/api/v1/sql", query, cli.SQLResult)
	}
	if server.JSON {
		return errors.New("give --csv or --json, not both")
	}
	var result apitypes.SQLResult
	if err := server.Do(ctx, http.MethodPost, "/api/v1/sql", query, &result); err != nil {
		return err
	}
	defer cli.SQLNotes(os.Stderr, result)
	return cli.SQLResultCSV(os.Stdout, result)
}

type querySQLCommand struct {
	queryArgument
	resultFlags
}

func (q *querySQLCommand) Run(ctx context.Context, c *sqlCommand) error {
	query, err := q.read()
	if err != nil {
		return err
	}
	return q.run(ctx, c.Client, query)
}

type sqlViewsCommand struct{}

func (sqlViewsCommand) Run(ctx context.Context, c *sqlCommand) error {
	return show(ctx, c.Client, "/api/v1/sql/views", cli.SQLViews)
}

func savedQueryPath(id string) string { return "/api/v1/sql/queries/" + url.PathEscape(id) }

type savedQueriesCommand struct {
	ID string `arg:"" optional:"" help:"The query to run."`
	resultFlags
}

func (s *savedQueriesCommand) Run(ctx context.Context, c *sqlCommand) error {
	if s.ID == "" {
		return show(ctx, c.Client, "/api/v1/sql/queries", cli.SavedQueries)
	}
	var saved apitypes.SavedQuery
	if err := c.Client.Do(ctx, http.MethodGet, savedQueryPath(s.ID), nil, &saved); err != nil {
		return err
	}
	return s.run(ctx, c.Client, saved.SQLQuery)
}

type saveQueryCommand struct {
	ID string `arg:"" help:"A query that has this id is replaced."`
	queryArgument
	Name  string `env:"-" help:"What the dashboard calls it. Default: the id."`
	Chart string `env:"-" enum:",bars,lines" default:"" help:"Draw it as bars or lines, not as a table."`
	Pin   bool   `env:"-" help:"Show it on the overview."`
}

func (s *saveQueryCommand) Run(ctx context.Context, c *sqlCommand) error {
	query, err := s.read()
	if err != nil {
		return err
	}
	saved := apitypes.SavedQuery{Name: cmp.Or(s.Name, s.ID), SQLQuery: query, Chart: s.Chart, Pinned: s.Pin}
	return act(ctx, c.Client, http.MethodPut, savedQueryPath(s.ID), saved, "Saved.")
}

type removeQueryCommand struct {
	ID string `arg:""`
}

func (r *removeQueryCommand) Run(ctx context.Context, c *sqlCommand) error {
	return act(ctx, c.Client, http.MethodDelete, savedQueryPath(r.ID), nil, "Removed.")
}

type usersForm struct {
	XML bool `name:"xml" env:"-" help:"Print a file for ClickHouse's folder users.d, in place of statements."`
}

type sqlSetupCommand struct {
	Store  store.Config     `embed:""`
	Reader sqlreader.Config `embed:""`
	usersForm
}

func (s *sqlSetupCommand) Run() error {
	tables, err := store.Open(s.Store)
	if err != nil {
		return fmt.Errorf("%w, as the services have it (synapsee up, compose and the chart's trial need no set-up)", err)
	}
	defer tables.Close()
	account := tables.Account()
	names, password := sqlreader.Names{Database: account.Database}, cmp.Or(s.Reader.Password, account.Password)
	if password == "" {
		return errors.New("the reader needs a password: give this command and the api the same --sql-password")
	}
	grants := names.GrantsTo(cmp.Or(account.User, "default"))
	if s.XML {
		fmt.Fprintf(os.Stderr, "Unless the services' user has all rights, it also needs:\n%s", grants)
		_, err = fmt.Print(sqlreader.XML(names.Users(password)...))
		return err
	}
	_, err = fmt.Print("-- Run these as an administrator of ClickHouse. The api then makes the views.\n\n",
		sqlreader.Statements(names.Users(password)...), grants)
	return err
}

type grafanaUserCommand struct {
	Name     string `arg:"" name:"workspace"`
	Database string `env:"-" default:"synapsee" help:"The database of Synapsee's tables."`
	usersForm
}

func (g *grafanaUserCommand) Run() error {
	if err := workspace.Validate(g.Name); err != nil {
		return err
	}
	names := sqlreader.Names{Database: g.Database}
	user := names.UserOf(g.Name, rand.Text())
	fmt.Fprintf(os.Stderr, "Once ClickHouse has this user, give Grafana these. The password is not shown again.\n"+
		"  Username          %s\n  Password          %s\n  Default database  %s\n", user.Name, user.Password, names.Views())
	definition := sqlreader.Statements(user)
	if g.XML {
		definition = sqlreader.XML(user)
	}
	_, err := fmt.Print(definition)
	return err
}

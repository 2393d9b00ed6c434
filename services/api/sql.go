package api

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/usersql"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/sqlreader"
)

func (s *Server) sqlRoutes() {
	o := op("POST /sql", "querySQL", "Run read-only SQL on the workspace's views")
	o.Description = "The dialect is ClickHouse's. It answers 501 until ClickHouse is set up for it."
	route(s, access.Read, o, s.querySQL)
	route(s, access.Read, op("GET /sql/views", "listSQLViews", "List the views and their columns"), s.listSQLViews)
	route(s, access.Read, op("GET /sql/queries", "listSavedQueries", "List the saved queries"), s.listSavedQueries)
	route(s, access.Read, op("GET /sql/queries/{id}", "getSavedQuery", "Get a saved query"), s.getSavedQuery)
	route(s, access.Write, op("PUT /sql/queries/{id}", "saveQuery", "Save a query, or pin it"), s.saveQuery)
	route(s, access.Write, op("DELETE /sql/queries/{id}", "deleteSavedQuery", "Delete a saved query"), s.deleteSavedQuery)
}

// sqlProblem gives the errors of SQL that are meant for the caller their status.
func sqlProblem(err error) error {
	_, mistaken := errors.AsType[*sqlreader.QueryError](err)
	switch {
	case mistaken:
		return huma.Error400BadRequest(err.Error())
	case errors.Is(err, sqlreader.ErrOff):
		return huma.Error501NotImplemented(err.Error())
	case errors.Is(err, sqlreader.ErrBusy):
		return huma.Error429TooManyRequests(err.Error())
	case errors.Is(err, usersql.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, usersql.ErrTooMany):
		return huma.Error422UnprocessableEntity(err.Error())
	}
	return err
}

var mayReadDetails = regexp.MustCompile(`(?s)(title|attributes|[^(]\*).*sessions|sessions.*(title|attributes)`)

func (s *Server) querySQL(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.SQLQuery },
) (apitypes.SQLResult, error) {
	var behind error
	if mayReadDetails.MatchString(in.Body.Query) {
		behind = s.catchUpDetails(ctx, caller, 2*time.Second)
	}
	result, err := s.sql.Query(ctx, caller.Workspace, in.Body.Query)
	if behind != nil {
		result.Note = strings.TrimSpace(result.Note + " The titles and attributes of some sessions have not been read yet.")
	}
	return result, sqlProblem(err)
}

func (s *Server) listSQLViews(ctx context.Context, _ access.Caller, _ *struct{}) (apitypes.SQLViews, error) {
	return s.sql.Views(ctx)
}

func (s *Server) savedQueries(caller access.Caller) usersql.Saved {
	return usersql.Saved{Store: s.Store, Workspace: caller.Workspace}
}

func (s *Server) listSavedQueries(
	ctx context.Context, caller access.Caller, _ *struct{},
) (page.List[apitypes.SavedQuery], error) {
	all, err := s.savedQueries(caller).List(ctx)
	return page.Of(all, ""), err
}

// SavedQueryPath names a saved query.
type SavedQueryPath struct {
	ID string `path:"id" maxLength:"100" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]*$" patternDescription:"letters, digits, '.', '_' or '-'"`
}

func (s *Server) getSavedQuery(
	ctx context.Context, caller access.Caller, in *SavedQueryPath,
) (apitypes.SavedQuery, error) {
	query, err := s.savedQueries(caller).Get(ctx, in.ID)
	return query, sqlProblem(err)
}

type saveQueryInput struct {
	SavedQueryPath
	Body apitypes.SavedQuery
}

func (s *Server) saveQuery(ctx context.Context, caller access.Caller, in *saveQueryInput) (apitypes.SavedQuery, error) {
	in.Body.ID = in.ID
	query, err := s.savedQueries(caller).Put(ctx, in.Body)
	return query, sqlProblem(err)
}

func (s *Server) deleteSavedQuery(
	ctx context.Context, caller access.Caller, in *SavedQueryPath,
) (apitypes.SavedQuery, error) {
	query, err := s.getSavedQuery(ctx, caller, in)
	if err == nil {
		err = s.audit(ctx, caller, "query.delete", in.ID)
	}
	if err == nil {
		err = s.savedQueries(caller).Delete(ctx, in.ID)
	}
	return query, err
}

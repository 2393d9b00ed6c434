package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/access"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/session"
)

func (s *Server) sessionRoutes() {
	route(s, access.Usage, op("GET /sessions", "listSessions", "List sessions, newest first"), s.listSessions)
	route(s, access.Usage, op("GET /sessions/{id}", "getSession", "Get a session's summary"), s.getSession)
	route(s, access.Usage, op("GET /filters", "getFilterValues", "Get the values that sessions can be filtered by"), s.getFilterValues)
}

type listSessionsInput struct {
	page.Request
	TimeRange
	Provenance
	Agent     string `query:"agent" doc:"An agent that took part."`
	Tool      string `query:"tool" doc:"A tool that was called."`
	HasErrors string `query:"has_errors" enum:"true,false" doc:"Whether a run, model call or tool call failed."`
	State     string `query:"state" enum:"open,closed"`
}

func (in *listSessionsInput) filter() session.Filter {
	filter := session.Filter{From: in.from, To: in.to, Provenance: in.provenance, Agent: in.Agent, Tool: in.Tool}
	if in.HasErrors != "" {
		filter.HasErrors = new(in.HasErrors == "true")
	}
	return filter
}

func (s *Server) listSessions(ctx context.Context, caller access.Caller, in *listSessionsInput) (page.List[session.Session], error) {
	if in.State == "closed" { // nothing closes a session yet
		return page.Of[session.Session](nil, ""), nil
	}
	return s.sessions.List(ctx, caller.Workspace, in.filter(), in.Request)
}

func (s *Server) getSession(ctx context.Context, caller access.Caller, in *SessionPath) (session.SessionDetail, error) {
	return s.sessions.Get(ctx, caller.Workspace, in.ID)
}

func (s *Server) getFilterValues(ctx context.Context, caller access.Caller, _ *struct{}) (session.FilterValues, error) {
	return s.sessions.FilterValues(ctx, caller.Workspace)
}

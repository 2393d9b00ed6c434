package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) nameRoutes() {
	route(s, access.Usage, op("GET /names", "getNames", "Get the readable names of some sessions"), s.getNames)
}

type getNamesInput struct {
	IDs []string `query:"session,explode" maxItems:"100" doc:"A session's id. Repeatable."`
}

func (s *Server) getNames(ctx context.Context, caller access.Caller, in *getNamesInput) (apitypes.SessionNames, error) {
	found, err := s.sessions.Load(ctx, caller.Workspace, in.IDs...)
	if err != nil {
		return apitypes.SessionNames{}, err
	}
	described, err := s.sessions.Describe(ctx, caller.Workspace, found...)
	names := page.Map(described, func(session apitypes.Session) apitypes.SessionName {
		s.hideContent(caller, &session)
		return apitypes.SessionName{ID: session.ID, Name: session.Name, Title: session.Title}
	})
	return apitypes.SessionNames{Items: page.NotNil(names)}, err
}

package api

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) statusRoutes() {
	route(s, access.Usage, op("GET /status", "getStatus", "Get the pipeline's progress, and what each source sent"),
		s.getStatus)
	route(s, access.Usage, op("GET /caller", "getCaller", "Get the caller's workspace and role"), s.getCaller)
	route(s, access.Usage, op("GET /workspaces", "listWorkspaces", "List the caller's workspaces that have data"),
		s.listWorkspaces)
}

func (s *Server) getStatus(ctx context.Context, caller access.Caller, _ *struct{}) (apitypes.Status, error) {
	status, err := s.intake.Status(ctx, caller.Workspace)
	status.Time = time.Now().UTC()
	if !caller.Role.Allows(access.Read) {
		status = status.FiguresOnly()
	}
	return status, err
}

func (s *Server) getCaller(_ context.Context, caller access.Caller, _ *struct{}) (access.Caller, error) {
	return caller, nil
}

func (s *Server) listWorkspaces(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[apitypes.Workspace], error) {
	only := caller.Workspace
	if caller.AnyWorkspace || len(caller.Grants) > 1 {
		only = ""
	}
	all, err := s.intake.Workspaces(ctx, only)
	if err != nil {
		return page.List[apitypes.Workspace]{}, err
	}
	all = slices.DeleteFunc(all, func(w apitypes.Workspace) bool { return !caller.Knows(w.Name) })
	return page.Cut(all, *in)
}

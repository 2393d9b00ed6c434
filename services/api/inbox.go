package api

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
)

// inboxRoutes keep what a workspace defines for its inbox.
func (s *Server) inboxRoutes() {
	route(s, access.Usage, op("GET /inbox", "getInbox", "Get the statuses, saved views, labels and assignees"),
		s.getInbox)
	route(s, access.Write, op("PUT /inbox/statuses/{id}", "saveStatus", "Add or change a status"), s.saveStatus)
	route(s, access.Write,
		op("DELETE /inbox/statuses/{id}", "deleteStatus", "Delete a status; its sessions become todo or done"),
		s.deleteStatus)
	route(s, access.Write, op("PUT /inbox/views/{id}", "saveView", "Add or change a saved view"), s.saveView)
	route(s, access.Write, op("DELETE /inbox/views/{id}", "deleteView", "Delete a saved view"), s.deleteView)
}

// DefinitionPath names a status or a view.
type DefinitionPath struct {
	ID string `path:"id" maxLength:"64" pattern:"^[a-z0-9][a-z0-9_-]*$" patternDescription:"lower-case letters, digits, - and _"`
}

func (s *Server) getInbox(ctx context.Context, caller access.Caller, _ *struct{}) (apitypes.InboxOverview, error) {
	return s.inbox.Overview(ctx, caller.Workspace)
}

type saveStatusInput struct {
	DefinitionPath
	Body apitypes.StatusStyle
}

func (s *Server) saveStatus(
	ctx context.Context, caller access.Caller, in *saveStatusInput,
) (apitypes.ThreadStatus, error) {
	return s.inbox.SaveStatus(ctx, caller.Workspace, in.ID, in.Body)
}

func (s *Server) deleteStatus(
	ctx context.Context, caller access.Caller, in *DefinitionPath,
) (apitypes.ThreadStatus, error) {
	if err := s.audit(ctx, caller, "status.delete", in.ID); err != nil {
		return apitypes.ThreadStatus{}, err
	}
	return s.inbox.DeleteStatus(ctx, caller.Workspace, in.ID)
}

type saveViewInput struct {
	DefinitionPath
	Body apitypes.ViewFilter
}

func (s *Server) saveView(ctx context.Context, caller access.Caller, in *saveViewInput) (apitypes.SavedView, error) {
	query, err := url.ParseQuery(strings.TrimPrefix(in.Body.Query, "?"))
	if err == nil {
		err = s.checkFilters(query)
	}
	if err != nil {
		return apitypes.SavedView{},
			huma.Error422UnprocessableEntity(fmt.Sprintf("the view's query is not one of GET /sessions: %.300v", err))
	}
	view := apitypes.SavedView{ID: in.ID, ViewFilter: apitypes.ViewFilter{Name: in.Body.Name, Query: query.Encode()}}
	return view, s.inbox.SaveView(ctx, caller.Workspace, view)
}

// checkFilters holds a query against the list's own description.
func (s *Server) checkFilters(query url.Values) error {
	parameters := s.api.OpenAPI().Paths[prefix+"/sessions"].Get.Parameters
	for name, values := range query {
		i := slices.IndexFunc(parameters, func(p *huma.Param) bool { return p.Name == name })
		if i < 0 || name == "cursor" || name == "limit" {
			return fmt.Errorf("%q is no filter", name)
		}
		if choices := parameters[i].Schema.Enum; len(choices) > 0 && !slices.Contains(choices, any(values[0])) {
			return fmt.Errorf("%s must be one of %v", name, choices)
		}
	}
	return nil
}

func (s *Server) deleteView(ctx context.Context, caller access.Caller, in *DefinitionPath) (apitypes.SavedView, error) {
	if err := s.audit(ctx, caller, "view.delete", in.ID); err != nil {
		return apitypes.SavedView{}, err
	}
	return s.inbox.DeleteView(ctx, caller.Workspace, in.ID)
}

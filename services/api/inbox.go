package api

import (
	"context"
	"net/url"
	"strings"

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
	filter, err := parseSessionFilter(ctx, in.Body.Query)
	if err == nil {
		err = filter.prepare(ctx, s, caller)
	}
	if err != nil {
		return apitypes.SavedView{}, err
	}
	query, _ := url.ParseQuery(strings.TrimPrefix(in.Body.Query, "?")) // it has just been read
	view := apitypes.SavedView{ID: in.ID, ViewFilter: apitypes.ViewFilter{Name: in.Body.Name, Query: query.Encode()}}
	return view, s.inbox.SaveView(ctx, caller.Workspace, view)
}

func (s *Server) deleteView(ctx context.Context, caller access.Caller, in *DefinitionPath) (apitypes.SavedView, error) {
	if err := s.audit(ctx, caller, "view.delete", in.ID); err != nil {
		return apitypes.SavedView{}, err
	}
	return s.inbox.DeleteView(ctx, caller.Workspace, in.ID)
}

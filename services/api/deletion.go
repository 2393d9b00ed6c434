package api

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/retention"
)

func (s *Server) deletionRoutes() {
	route(s, access.Write, op("DELETE /sessions/{id}", "deleteSession", "Delete a session for good"), s.deleteSession)
	route(s, access.Admin,
		op("DELETE /users/{user}/sessions", "deleteUserSessions", "Delete a person's sessions for good"),
		s.deleteUserSessions)
	route(s, access.Admin,
		op("DELETE /workspace", "deleteWorkspace", "Delete all of the workspace but its keys and audit log, for good"),
		s.deleteWorkspace)
}

func (s *Server) deleter() retention.Deleter {
	return retention.Deleter{Store: s.Store, Graph: s.Graph, Kafka: s.Kafka, Swept: s.PruneTalkFiles}
}

// deleteSessions audits and deletes sessions, by the runtime's own ids. It takes a second or two for any number of
// them.
func (s *Server) deleteSessions(ctx context.Context, caller access.Caller, ids ...string) (apitypes.Deleted, error) {
	if len(ids) == 0 {
		return apitypes.Deleted{}, nil
	}
	if err := s.auditSessions(ctx, caller, "session.delete", ids...); err != nil {
		return apitypes.Deleted{}, err
	}
	return s.deleter().Sessions(ctx, caller.Workspace, ids...)
}

func (s *Server) deleteSession(ctx context.Context, caller access.Caller, in *SessionPath) (apitypes.Deleted, error) {
	found, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return apitypes.Deleted{}, err
	}
	return s.deleteSessions(ctx, caller, found.Session)
}

type userPath struct {
	User string `path:"user" minLength:"1" doc:"As the sessions show it, or as it was before masking."`
}

func (s *Server) deleteUserSessions(ctx context.Context, caller access.Caller, in *userPath) (apitypes.Deleted, error) {
	// The log outlasts the deletion, so it proves whose it was without naming them.
	if err := s.audit(ctx, caller, "user.delete", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(in.User)))); err != nil {
		return apitypes.Deleted{}, err
	}
	return s.deleter().User(ctx, caller.Workspace, in.User, s.Masker.Alias(in.User))
}

type deleteWorkspaceInput struct {
	Confirm string `query:"confirm" required:"true" doc:"The workspace's name."`
}

func (s *Server) deleteWorkspace(
	ctx context.Context, caller access.Caller, in *deleteWorkspaceInput,
) (apitypes.Deleted, error) {
	if in.Confirm != caller.Workspace {
		return apitypes.Deleted{},
			huma.Error422UnprocessableEntity("this request is for the workspace " + caller.Workspace +
				", and confirm names another")
	}
	if err := s.audit(ctx, caller, "workspace.delete", caller.Workspace); err != nil {
		return apitypes.Deleted{}, err
	}
	return s.deleter().Everything(ctx, caller.Workspace)
}

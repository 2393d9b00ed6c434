package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) auditRoutes() {
	route(s, access.Admin,
		op("GET /audit", "listAudit", "List the workspace's key changes, exports and deletions, newest first"), s.listAudit)
}

// audit notes an action, such as "check.delete". Call it before the act, and give up if it fails.
func (s *Server) audit(ctx context.Context, caller access.Caller, action, target string) error {
	return s.auditWithDetail(ctx, caller, action, target, "")
}

// auditWithDetail is audit for a target that needs more said of it, such as the name that goes with an id.
func (s *Server) auditWithDetail(ctx context.Context, caller access.Caller, action, target, detail string) error {
	act := apitypes.Act{Action: action, Target: target, Detail: detail}
	return auth.AuditLog{Store: s.Store}.Record(ctx, caller, act)
}

// auditSessions is audit for sessions. It keeps their readable names, which cannot be looked up after a deletion.
func (s *Server) auditSessions(ctx context.Context, caller access.Caller, action string, ids ...string) error {
	names, err := s.sessions.Names.Lookup(ctx, caller.Workspace, ids...)
	if err != nil {
		return err
	}
	acts := page.Map(ids, func(id string) apitypes.Act {
		return apitypes.Act{Action: action, Target: id, Detail: names[id].Name}
	})
	return auth.AuditLog{Store: s.Store}.Record(ctx, caller, acts...)
}

type listAuditInput struct {
	page.Request
	Action string `query:"action" doc:"Only this action, such as key.create."`
}

func (s *Server) listAudit(
	ctx context.Context, caller access.Caller, in *listAuditInput,
) (page.List[apitypes.AuditEntry], error) {
	return auth.AuditLog{Store: s.Store}.List(ctx, caller.Workspace, in.Action, in.Request)
}

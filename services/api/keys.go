package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) keyRoutes() {
	route(s, access.Admin, op("GET /keys", "listKeys", "List the workspace's keys, newest first"), s.listKeys)
	route(s, access.Admin,
		op("POST /keys", "createKey", "Make a key for the workspace; the first puts keys in force for all workspaces"),
		s.createKey)
	route(s, access.Admin,
		op("DELETE /keys/{id}", "revokeKey", "Revoke a key, and end the cookies that it was traded for"), s.revokeKey)
}

func (s *Server) listKeys(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[apitypes.Key], error) {
	all, err := auth.KeyTable{Store: s.Store}.List(ctx, caller.Workspace)
	if err != nil {
		return page.List[apitypes.Key]{}, err
	}
	return page.Slice(all, *in, func(k apitypes.Key) apitypes.Key { return k })
}

func (s *Server) createKey(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.KeySpec },
) (apitypes.NewKey, error) {
	defer s.keysChanged(ctx)
	return auth.KeyTable{Store: s.Store}.Create(ctx, caller, in.Body)
}

type keyPath struct {
	ID string `path:"id"`
}

func (s *Server) revokeKey(ctx context.Context, caller access.Caller, in *keyPath) (apitypes.Key, error) {
	defer s.keysChanged(ctx)
	return auth.KeyTable{Store: s.Store}.Revoke(ctx, caller, in.ID)
}

// keysChanged makes a change hold in this process before the caller hears of it. The ring retries after a failure.
func (s *Server) keysChanged(ctx context.Context) { _ = s.Keys.Refresh(context.WithoutCancel(ctx)) }

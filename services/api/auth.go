package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/workspace"
)

func (s *Server) authRoutes() {
	route(s, access.Anyone, op("GET /auth", "getAuth", "Get who is signed in, and how one can sign in"), s.getAuth)
	route(s, access.Anyone, op("POST /auth/sign-in", "signIn", "Trade the key in the Authorization header for a cookie"),
		s.signIn)
	rawRoute(s, access.Anyone, op("POST /auth/sign-out", "signOut", "End the cookie"), s.signOut)

	start := op("GET /auth/oidc", "startOIDC", "Send the browser to the OIDC provider")
	finish := op("GET /auth/oidc/callback", "finishOIDC", "Take the browser back from the OIDC provider")
	start.DefaultStatus, finish.DefaultStatus = http.StatusSeeOther, http.StatusSeeOther
	finish.SkipValidateParams = true // providers add parameters of their own
	rawRoute(s, access.Anyone, start, s.startOIDC)
	rawRoute(s, access.Anyone, finish, s.finishOIDC)
}

// Exchange is an input for routes that work with cookies.
type Exchange struct {
	r *http.Request
	w http.ResponseWriter
}

func (e *Exchange) Resolve(ctx huma.Context) []error {
	e.r, e.w = humago.Unwrap(ctx)
	return nil
}

// Auth is what the dashboard needs to know before anything else.
type Auth struct {
	Methods    []string       `json:"methods" enum:"key,oidc" doc:"The ways to sign in. Empty on a server without keys, where nobody has to."`
	Caller     *access.Caller `json:"caller,omitempty" doc:"Missing until one has signed in. Where the header Synapsee-Workspace names a workspace that is not the caller's, this has one that is."`
	Workspaces []access.Grant `json:"workspaces" doc:"Where the caller has a role."`
	Failure    string         `json:"failure,omitempty" doc:"Why this browser's single sign-on has just failed. It is given once."`
}

func (s *Server) authOf(caller access.Caller) Auth {
	answer := Auth{Methods: s.Gate.Methods(), Caller: &caller, Workspaces: caller.Grants}
	if answer.Workspaces == nil {
		answer.Workspaces = []access.Grant{{Workspace: caller.Workspace, Role: caller.Role}}
	}
	return answer
}

func (s *Server) getAuth(ctx context.Context, _ access.Caller, in *Exchange) (Auth, error) {
	failure := s.Gate.TakeFailure(in.w, in.r)
	caller, err := s.Authenticate(in.r)
	if errors.Is(err, workspace.ErrForbidden) { // a link to someone else's workspace
		plain := in.r.Clone(ctx)
		plain.Header.Del(workspace.Header)
		caller, err = s.Authenticate(plain)
	}
	if errors.Is(err, workspace.ErrUnauthenticated) || err == nil && !caller.Role.Allows(access.Usage) {
		return Auth{Methods: s.Gate.Methods(), Workspaces: []access.Grant{}, Failure: failure}, nil
	}
	return s.authOf(caller), err
}

func (s *Server) signIn(_ context.Context, _ access.Caller, in *Exchange) (Auth, error) {
	caller, err := s.Gate.SignIn(in.w, in.r)
	return s.authOf(caller), err
}

func (s *Server) signOut(_ context.Context, _ access.Caller, in *Exchange) (*struct{}, error) {
	return nil, s.Gate.SignOut(in.w, in.r)
}

type redirect struct {
	Location string `header:"Location"`
}

type startOIDCInput struct {
	Exchange
	Next string `query:"next" doc:"The path of the page to end on."`
}

func (s *Server) startOIDC(ctx context.Context, _ access.Caller, in *startOIDCInput) (*redirect, error) {
	location, err := s.Gate.StartOIDC(in.w, in.r, in.Next)
	if err != nil {
		return s.failOIDC(ctx, &in.Exchange, in.Next, err)
	}
	return &redirect{location}, nil
}

func (s *Server) finishOIDC(ctx context.Context, _ access.Caller, in *Exchange) (*redirect, error) {
	location, err := s.Gate.FinishOIDC(in.w, in.r)
	if err != nil {
		return s.failOIDC(ctx, in, location, err)
	}
	return &redirect{location}, nil
}

// failOIDC takes a browser back to the page that signs in, which says why. A program gets the problem.
func (s *Server) failOIDC(ctx context.Context, in *Exchange, next string, err error) (*redirect, error) {
	if !strings.Contains(in.r.Header.Get("Accept"), "text/html") {
		return nil, err
	}
	cause := s.problem(ctx, "oidc", err).Error()
	for _, kind := range []error{workspace.ErrForbidden, auth.ErrProvider} {
		cause = strings.TrimPrefix(cause, kind.Error()+": ")
	}
	return &redirect{s.Gate.KeepFailure(in.w, in.r, cause, next)}, nil
}

// Package access says who calls the API, and what they may do.
package access

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/synapsee/synapsee/internal/base/workspace"
)

// Role is a level of rights. From Usage on, each includes those before it.
type Role string

const (
	// Anyone is no caller's role. It marks a route that needs no key.
	Anyone Role = "anyone"
	// Ingest sends telemetry and reads nothing. Write and Admin include it.
	Ingest Role = "ingest"
	// Usage sees figures and the graph, but no prompts or payloads.
	Usage Role = "usage"
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
)

var ladder = []Role{Usage, Read, Write, Admin}

// Allows reports whether r includes the needed role. An unknown role allows nothing.
func (r Role) Allows(needed Role) bool {
	if needed == Ingest {
		return r == Ingest || r.Allows(Write)
	}
	rank := slices.Index(ladder, needed)
	return rank >= 0 && slices.Index(ladder, r) >= rank
}

// Require refuses a role that does not include the needed one.
func (r Role) Require(needed Role) error {
	if !r.Allows(needed) {
		return fmt.Errorf("%w: this needs the role %s, and the caller has %s", workspace.ErrForbidden, needed, r)
	}
	return nil
}

// Grant is a role in a workspace.
type Grant struct {
	Workspace string `json:"workspace" doc:"A name, or * for every workspace."`
	Role      Role   `json:"role" enum:"usage,read,write,admin"`
}

// Caller is who made a request.
type Caller struct {
	Workspace string `json:"workspace"`
	Role      Role   `json:"role" enum:"usage,read,write,admin"`
	Name      string `json:"name" doc:"The key's or the user's name; empty without keys."`
	ID        string `json:"id" doc:"The key's id, or the user's subject at the OIDC provider; empty without keys."`
	// AnyWorkspace says that the caller may name other workspaces too.
	AnyWorkspace bool `json:"any_workspace"`
	// Grants are those of a user of the OIDC provider, who may have several.
	Grants []Grant `json:"-"`
	// Address is the peer of the connection, and ForwardedFor what that peer claims to speak for.
	Address      string `json:"-"`
	ForwardedFor string `json:"-"`
}

// Knows reports whether the caller has a role in a workspace.
func (c Caller) Knows(name string) bool {
	return c.AnyWorkspace || name == c.Workspace ||
		slices.ContainsFunc(c.Grants, func(g Grant) bool { return g.Workspace == name })
}

// Authenticator finds a request's caller. It refuses one with an error of package workspace; any other is an outage.
type Authenticator func(*http.Request) (Caller, error)

// Keyless lets every caller name its own workspace and do anything there.
func Keyless(r *http.Request) (Caller, error) {
	name, err := workspace.FromHeader(r.Header.Get(workspace.Header))
	return Caller{Workspace: name, Role: Admin, AnyWorkspace: true}, err
}

type callerKey struct{}

// WithCaller returns a context that holds the caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf gives the zero Caller, who may do nothing, for a context that holds none.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Package access says who calls the API, and what they may do.
package access

import (
	"context"
	"net/http"
	"slices"

	"github.com/synapsee/synapsee/internal/workspace"
)

// Role is a level of rights. Each includes those before it.
type Role string

const (
	// Usage sees figures and the graph, but no prompts or payloads.
	Usage Role = "usage"
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
)

var ladder = []Role{Usage, Read, Write, Admin}

// Allows reports whether r includes the needed role. A role that is not one of the four allows nothing.
func (r Role) Allows(needed Role) bool {
	rank := slices.Index(ladder, needed)
	return rank >= 0 && slices.Index(ladder, r) >= rank
}

// Caller is who made a request.
type Caller struct {
	Workspace string `json:"workspace"`
	Role      Role   `json:"role" enum:"usage,read,write,admin"`
	Name      string `json:"name" doc:"The key's name; empty without keys."`
	// AnyWorkspace says that the caller may name other workspaces too.
	AnyWorkspace bool `json:"any_workspace"`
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

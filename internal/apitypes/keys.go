package apitypes

import (
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
)

// Act is what was done. It must hold no secret and no payload.
type Act struct {
	Action string `json:"action" doc:"What was acted on and how, such as key.create, session.export or session.delete."`
	Target string `json:"target" doc:"The id of what was acted on."`
	Detail string `json:"detail"`
}

// AuditEntry is an act with its circumstances.
type AuditEntry struct {
	Time time.Time `json:"time"`
	Act
	Actor        string `json:"actor" doc:"The name of a key or a user; empty on a server without keys."`
	ActorID      string `json:"actor_id" doc:"The key's id, or the user's subject at the OIDC provider."`
	Address      string `json:"address" doc:"The peer of the connection, or the host of a command that reached the store directly."`
	ForwardedFor string `json:"forwarded_for" doc:"The X-Forwarded-For header. It is as trustworthy as the peer."`
}

// KeySpec is what a key is made from, besides its workspace.
type KeySpec struct {
	Name string      `json:"name" minLength:"1" maxLength:"100" doc:"Who or what uses the key."`
	Role access.Role `json:"role" enum:"ingest,usage,read,write,admin"`
}

// Key is all that is kept of a key.
type Key struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	KeySpec
	Created time.Time `json:"created"`
	Creator string    `json:"creator"`
	Revoked time.Time `json:"revoked,omitzero" required:"false"`
	// LastAdmin is set only in a list.
	LastAdmin bool `json:"last_admin,omitempty" doc:"It is the workspace's only admin key that is not revoked."`

	Hash string `json:"-"`
}

// NewKey is a key at the one moment when its secret is known.
type NewKey struct {
	Key
	Secret string `json:"key" doc:"The key itself. It is shown only this once."`
}

// Caller is whoever holds the key.
func (k Key) Caller() access.Caller {
	return access.Caller{Workspace: k.Workspace, Role: k.Role, Name: k.Name, ID: k.ID}
}

// Agrees refuses a Synapsee-Workspace header that names another workspace than the key's.
func (k Key) Agrees(workspaceHeader string) error {
	if workspaceHeader != "" && workspaceHeader != k.Workspace {
		return fmt.Errorf("%w: the key is for workspace %s, and the header %s names another", workspace.ErrForbidden,
			k.Workspace, workspace.Header)
	}
	return nil
}

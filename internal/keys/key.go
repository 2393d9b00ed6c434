// Package keys makes, stores and checks API keys. Only their hashes are kept.
package keys

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/access"
)

const (
	// prefix starts every key that is made here, so that scanners and masking can know one.
	prefix = "synk_"
	// IDLength is that of a key's id, which is the start of its hash. No key is that short.
	IDLength = 12

	maxName = 100
)

// Errors that are meant for the caller.
var (
	ErrNotFound = errors.New("no key has that id")
	ErrInvalid  = errors.New("cannot make the key")
)

// KeySpec is what a key is made from, besides its workspace.
type KeySpec struct {
	Name string      `json:"name" minLength:"1" maxLength:"100" doc:"Who or what uses the key."`
	Role access.Role `json:"role" enum:"ingest,usage,read,write,admin"`
}

func (s KeySpec) validate() error {
	if !s.Role.Allows(access.Ingest) && !s.Role.Allows(access.Usage) {
		return fmt.Errorf("%w: the role must be ingest, usage, read, write or admin", ErrInvalid)
	}
	if strings.TrimSpace(s.Name) == "" || utf8.RuneCountInString(s.Name) > maxName || strings.ContainsFunc(s.Name, unicode.IsControl) {
		return fmt.Errorf("%w: the name must be one line of 1 to %d characters", ErrInvalid, maxName)
	}
	return nil
}

// Key is all that is kept of a key.
type Key struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	KeySpec
	Created time.Time `json:"created"`
	Creator string    `json:"creator"`
	Revoked time.Time `json:"revoked,omitzero" required:"false"`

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

// Hash is what stands for a secret in the store. Secrets are random and long, so a slow hash would add nothing.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// ID gives the id of a key, given either that id or the key.
func ID(idOrSecret string) string {
	if len(idOrSecret) <= IDLength {
		return idOrSecret
	}
	return Hash(idOrSecret)[:IDLength]
}

// Bearer gives the token in an Authorization header, or "". Some exporters want the space in
// OTEL_EXPORTER_OTLP_HEADERS written as %20, and others pass that on as it is.
func Bearer(authorization string) string {
	scheme, token, _ := strings.Cut(strings.Replace(authorization, "%20", " ", 1), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

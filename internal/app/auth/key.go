package auth

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
)

const (
	// keyPrefix starts every key that is made here, so that scanners and masking can know one.
	keyPrefix = "synk_"
	// keyIDLength is that of a key's id, which is the start of its hash. No key is that short.
	keyIDLength = 12

	maxName = 100
)

// Errors that are meant for the caller.
var (
	ErrNoKey      = errors.New("no key has that id")
	ErrInvalidKey = errors.New("cannot make the key")
)

func validateSpec(s apitypes.KeySpec) error {
	if !s.Role.Allows(access.Ingest) && !s.Role.Allows(access.Usage) {
		return fmt.Errorf("%w: the role must be ingest, usage, read, write or admin", ErrInvalidKey)
	}
	if strings.TrimSpace(s.Name) == "" || utf8.RuneCountInString(s.Name) > maxName ||
		strings.ContainsFunc(s.Name, unicode.IsControl) {
		return fmt.Errorf("%w: the name must be one line of 1 to %d characters", ErrInvalidKey, maxName)
	}
	return nil
}

// hashKey is what stands for a secret in the store. Secrets are random and long, so a slow hash would add nothing.
func hashKey(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// KeyID gives the id of a key, given either that id or the key.
func KeyID(idOrSecret string) string {
	if len(idOrSecret) <= keyIDLength {
		return idOrSecret
	}
	return hashKey(idOrSecret)[:keyIDLength]
}

// secretIn gives the key in an Authorization header, or "": a bearer token, or the password of Basic authentication,
// which is all that Langfuse's SDKs can send.
func secretIn(authorization string) string {
	encoded := credentials(authorization, "Basic")
	if encoded == "" {
		return bearerToken(authorization)
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return ""
	}
	_, password, _ := strings.Cut(string(decoded), ":")
	return password
}

func bearerToken(authorization string) string { return credentials(authorization, "Bearer") }

// credentials gives what follows the scheme in an Authorization header, or "". Some exporters want the space in
// OTEL_EXPORTER_OTLP_HEADERS written as %20, and others pass that on as it is.
func credentials(authorization, scheme string) string {
	given, rest, _ := strings.Cut(strings.Replace(authorization, "%20", " ", 1), " ")
	if !strings.EqualFold(given, scheme) {
		return ""
	}
	return strings.TrimSpace(rest)
}

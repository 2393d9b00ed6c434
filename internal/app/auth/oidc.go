package auth

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/synapsee/synapsee/internal/base/workspace"
)

const attemptLifetime = 10 * time.Minute

var errNoOIDC = fmt.Errorf("%w: this server has no OIDC provider", workspace.ErrForbidden)

// attempt is what a browser holds in a cookie while it is at the provider, so that any process can finish its sign-in.
type attempt struct{ State, Nonce, Verifier, Next string }

// StartOIDC gives the provider's address to send the browser to. next is the page to end on.
func (g *Gate) StartOIDC(w http.ResponseWriter, r *http.Request, next string) (string, error) {
	if g.provider == nil {
		return "", errNoOIDC
	}
	_, client, err := g.provider.discover(r.Context())
	if err != nil {
		return "", err
	}
	a := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: ownPage(next)}
	encoded, _ := json.Marshal(a) // strings cannot fail
	g.setCookie(w, r, attemptCookie, base64.RawURLEncoding.EncodeToString(encoded), attemptLifetime)
	return client.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), nil
}

// FinishOIDC takes the provider's answer, signs the browser in, and gives the page to go on to.
// With an error it still gives that page, if it is known.
func (g *Gate) FinishOIDC(w http.ResponseWriter, r *http.Request) (string, error) {
	if g.provider == nil {
		return "", errNoOIDC
	}
	var a attempt
	answer := r.URL.Query()
	encoded, err := base64.RawURLEncoding.DecodeString(g.cookie(r, attemptCookie))
	if err != nil || json.Unmarshal(encoded, &a) != nil || a.State == "" || a.Nonce == "" ||
		subtle.ConstantTimeCompare([]byte(a.State), []byte(answer.Get("state"))) != 1 {
		return "", fmt.Errorf("%w: this browser did not begin this sign-in, or took too long: start again at %s",
			workspace.ErrForbidden, g.cfg.PublicURL)
	}
	g.dropCookie(w, r, attemptCookie)
	if refusal := answer.Get("error"); refusal != "" {
		return a.Next, fmt.Errorf("%w: the provider answered %.40q", workspace.ErrForbidden, refusal)
	}
	v, err := g.provider.redeem(r.Context(), answer.Get("code"), a)
	if err != nil {
		return a.Next, err
	}
	return ownPage(a.Next), g.begin(w, r, v)
}

// KeepFailure has the browser keep why its sign-on failed, for TakeFailure, and gives the page to send it to.
func (g *Gate) KeepFailure(w http.ResponseWriter, r *http.Request, cause, next string) string {
	g.setCookie(w, r, failureCookie, url.QueryEscape(fmt.Sprintf("%.400s", cause)), time.Minute)
	return ownPage(next)
}

// TakeFailure gives the cause once.
func (g *Gate) TakeFailure(w http.ResponseWriter, r *http.Request) string {
	cause, _ := url.QueryUnescape(g.cookie(r, failureCookie))
	if cause != "" {
		g.dropCookie(w, r, failureCookie)
	}
	return cause
}

// ownPage keeps a link to the sign-in from leading on to another site.
// Browsers read \ as /, and skip tabs and newlines.
func ownPage(next string) string {
	unsafe := func(r rune) bool { return r < ' ' || r == '\\' }
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") ||
		strings.ContainsFunc(next, unsafe) || len(next) > 2000 {
		return "/"
	}
	return next
}

// Package auth finds out who is behind a request: the holder of a key, or a browser that signed in with a key or
// through OIDC. It also keeps the keys and the audit log.
package auth

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// SignInConfig says how browsers sign in.
type SignInConfig struct {
	Lifetime  time.Duration `name:"sign-in-lifetime" default:"12h" help:"How long a browser stays signed in."`
	PublicURL string        `name:"public-url" placeholder:"URL" help:"The address at which people open the dashboard. OIDC needs it."`
	OIDC      OIDCConfig    `embed:"" prefix:"oidc-"`
}

// Validate checks the settings. It does not reach the provider.
func (c SignInConfig) Validate() error {
	if c.Lifetime < time.Second {
		return errors.New("--sign-in-lifetime must be a second or more")
	}
	_, err := newProvider(c.OIDC, c.PublicURL)
	return err
}

// Gate is safe for concurrent use.
type Gate struct {
	cfg      SignInConfig
	ring     *KeyRing
	visits   *visits
	provider *provider // nil without OIDC
}

// NewGate takes valid settings. It reaches neither the store nor the provider.
func NewGate(cfg SignInConfig, ring *KeyRing, s *store.Store) (*Gate, error) {
	provider, err := newProvider(cfg.OIDC, cfg.PublicURL)
	return &Gate{cfg: cfg, ring: ring, visits: newVisits(s), provider: provider}, err
}

// Methods lists the ways to sign in. It is empty where nobody has to.
func (g *Gate) Methods() []string {
	switch {
	case g.provider != nil:
		return []string{"key", "oidc"}
	case g.ring.InForce():
		return []string{"key"}
	}
	return []string{}
}

// Authenticate is an access.Authenticator. A bearer token wins over a cookie. Basic credentials do not,
// since a browser sends those that a proxy has asked it for.
func (g *Gate) Authenticate(r *http.Request) (access.Caller, error) {
	caller, err := g.identify(r)
	caller.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	// The end of the list is what the nearest proxies wrote.
	forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ", ")
	caller.ForwardedFor = forwarded[max(0, len(forwarded)-200):]
	return caller, err
}

func (g *Gate) identify(r *http.Request) (access.Caller, error) {
	authorization, wanted := r.Header.Get("Authorization"), r.Header.Get(workspace.Header)
	if token := g.cookie(r, visitCookie); token != "" && bearerToken(authorization) == "" && g.ring.InForce() {
		v, err := g.visits.find(r.Context(), token)
		if err != nil {
			return access.Caller{}, err
		}
		if v.keyHash == "" {
			return g.cfg.OIDC.caller(v, wanted)
		}
		key, err := g.ring.Find(r.Context(), v.keyHash)
		if err != nil {
			return access.Caller{}, err
		}
		return key.Caller(), key.Agrees(wanted)
	}
	key, err := g.ring.Check(r.Context(), authorization)
	if err != nil {
		return access.Caller{}, err
	}
	if key == nil {
		return access.Keyless(r)
	}
	return key.Caller(), key.Agrees(wanted)
}

// SignIn trades the key in the request's Authorization header for a cookie.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request) (access.Caller, error) {
	key, err := g.ring.Check(r.Context(), r.Header.Get("Authorization"))
	switch {
	case err != nil:
		return access.Caller{}, err
	case key == nil:
		return access.Caller{}, fmt.Errorf("%w: this server has no keys, so nobody signs in", workspace.ErrForbidden)
	}
	if err := key.Role.Require(access.Usage); err != nil {
		return access.Caller{}, err
	}
	return key.Caller(), g.begin(w, r, visit{keyHash: key.Hash})
}

func (g *Gate) begin(w http.ResponseWriter, r *http.Request, v visit) error {
	v.expires = time.Now().Add(g.cfg.Lifetime)
	token, err := g.visits.begin(r.Context(), v)
	if err == nil {
		g.setCookie(w, r, visitCookie, token, g.cfg.Lifetime)
	}
	return err
}

// SignOut ends the request's cookie, in the browser and for whoever has copied it.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) error {
	g.dropCookie(w, r, visitCookie)
	if token := g.cookie(r, visitCookie); token != "" {
		return g.visits.end(r.Context(), token)
	}
	return nil
}

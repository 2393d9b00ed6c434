package auth

import (
	"net/http"
	"strings"
	"time"
)

type cookieKind struct {
	name     string
	sameSite http.SameSite
}

var (
	visitCookie = cookieKind{"synapsee", http.SameSiteStrictMode}
	// The provider sends the browser back from another site, so this one cannot be strict.
	attemptCookie = cookieKind{"synapsee-oidc", http.SameSiteLaxMode}
	// It takes the cause of a failed sign-on to the dashboard. In a URL, any link could put words on that page.
	failureCookie = cookieKind{"synapsee-oidc-failure", http.SameSiteLaxMode}
)

// blank gives the cookie without a value. Over TLS its name has the prefix that keeps sibling domains from planting
// one. X-Forwarded-Proto needs no trust: a false one only makes the sender's own cookie stricter.
func (g *Gate) blank(r *http.Request, kind cookieKind) *http.Cookie {
	cookie := &http.Cookie{Name: kind.name, Path: "/", HttpOnly: true, SameSite: kind.sameSite}
	if r.TLS != nil || strings.HasPrefix(g.cfg.PublicURL, "https:") ||
		strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") {
		cookie.Name, cookie.Secure = "__Host-"+kind.name, true
	}
	return cookie
}

func (g *Gate) cookie(r *http.Request, kind cookieKind) string {
	cookie, err := r.Cookie(g.blank(r, kind).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (g *Gate) setCookie(
	w http.ResponseWriter, r *http.Request, kind cookieKind, value string, lifetime time.Duration,
) {
	cookie := g.blank(r, kind)
	cookie.Value, cookie.MaxAge = value, int(lifetime.Seconds())
	http.SetCookie(w, cookie)
}

func (g *Gate) dropCookie(w http.ResponseWriter, r *http.Request, kind cookieKind) {
	g.setCookie(w, r, kind, "", -time.Second)
}

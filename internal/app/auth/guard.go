package auth

import (
	"encoding/json"
	"net/http"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// A handler may set its own value for any of these.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; " +
		"form-action 'self'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// Guard sets the security headers. While keys are not in force it also refuses what a web page could make a browser
// send to this machine: a request from another origin, or one to a foreign name that was made to resolve to loopback.
func Guard(ring *KeyRing) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for name, value := range securityHeaders {
				w.Header().Set(name, value)
			}
			// On localhost this would bind every other program's port too.
			if r.TLS != nil && !ops.IsLoopback(r.Host) {
				w.Header().Set("Strict-Transport-Security", "max-age=31536000")
			}
			switch origin := r.Header.Get("Origin"); {
			case ring.InForce():
				next.ServeHTTP(w, r)
			case !ops.IsLoopback(r.Host):
				refuse(w, "without keys this server answers only to localhost and loopback addresses: use one, or "+
					"make a key with synapsee keys create")
			case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host:
				refuse(w, "pages of other origins may not send this request")
			default:
				next.ServeHTTP(w, r)
			}
		})
	}
}

func refuse(w http.ResponseWriter, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(map[string]any{
		"title": "Forbidden", "status": http.StatusForbidden, "detail": detail,
	})
}

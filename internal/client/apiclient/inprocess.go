package apiclient

import (
	"crypto/tls"
	"maps"
	"net/http"
	"net/http/httptest"

	"github.com/synapsee/synapsee/internal/base/workspace"
)

// InProcess calls a handler directly, with the credentials of a request that came to it.
func InProcess(handler http.Handler, as *http.Request) Options {
	credentials := http.Header{}
	for _, name := range []string{"Authorization", "Cookie", "X-Forwarded-Proto", workspace.Header} {
		for _, value := range as.Header.Values(name) {
			credentials.Add(name, value)
		}
	}
	return Options{Server: "http://in-process", transport: direct{handler, credentials, as.TLS}}
}

type direct struct {
	handler     http.Handler
	credentials http.Header
	tls         *tls.ConnectionState // the cookie's name depends on this, and on X-Forwarded-Proto
}

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, d.credentials)
	r.TLS = d.tls
	if r.Body == nil {
		r.Body = http.NoBody
	}
	answer := httptest.NewRecorder()
	d.handler.ServeHTTP(answer, r)
	return answer.Result(), nil
}

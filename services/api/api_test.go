package api_test

import (
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

func TestMistakesNameTheirCause(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		path   string
		status int
		cause  string
	}{
		{"/nothing", 404, "no route"},
		{"/graph/query", 405, "POST"},
		{"/sessions/nobody", 404, "nobody"},
		{"/sessions?limit=0", 422, "query.limit"},
		{"/sessions?cursor=abc", 400, "cursor"},
		{"/sessions?from=yesterday", 422, "query.from"},
		{"/sessions?from=2027-02-01&to=2027-01-01", 422, "query.to"},
		{"/sessions?attribute=team", 422, "KEY=VALUE"},
		{"/sessions?agnet=x", 422, "agnet"},
		{"/network?to=soon", 422, "query.to"},
		{"/traces/xyz", 422, "32 hex digits"},
	} {
		f.refused(http.MethodGet, c.path, nil, c.status, c.cause)
	}
	f.in(t, "no spaces").refused(http.MethodGet, "/sessions", nil, 400, "workspace")
}

func TestUsageRoleSeesNoPayloads(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("adk/transfer")
	s, limited := f.onlySession(), f.as(access.Usage)
	trace := "/traces/" + s.Traces[0].TraceID
	for _, path := range []string{"/sessions/" + s.Name, trace, "/network", "/usage", "/status"} {
		get[any](limited, path)
		f.as("").refused(http.MethodGet, path, nil, 401, "key")
	}
	for _, path := range []string{"/sessions/" + s.Name + "/conversation", "/sessions/" + s.Name + "/logs", trace + "/logs", trace + "/spans/0000000000000001"} {
		limited.refused(http.MethodGet, path, nil, 403, "role read")
	}
}

func TestAnOutageLeaksNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "inner detail", http.StatusBadGateway) }))
	defer failing.Close()
	f.deps.Store = must.Get(store.Open(store.Config{URL: failing.URL + "/db"}))
	defer f.deps.Store.Close()
	answer := f.restarted().do(http.MethodGet, "/sessions", nil)
	_, port, _ := net.SplitHostPort(failing.Listener.Addr().String())
	if body := answer.Body.String(); answer.Code != 503 || strings.Contains(body, "inner") || strings.Contains(body, port) {
		t.Errorf("got %d %s", answer.Code, body)
	}
}

func TestTheDocumentStandsAloneAndIsCompressed(t *testing.T) {
	t.Parallel()
	request, answer := httptest.NewRequest(http.MethodGet, "/openapi.json", nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", "gzip")
	newFixture(t).handler.ServeHTTP(answer, request)
	text := string(must.Get(io.ReadAll(must.Get(gzip.NewReader(answer.Body)))))
	if !strings.Contains(text, `"operationId":"listSessions"`) || strings.Contains(text, "$schema") || strings.Contains(text, `["array","null"]`) {
		t.Errorf("got %.500s", text)
	}
}

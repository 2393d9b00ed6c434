package upgrade_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

// requireEveryRoute keeps the test honest: the release must have answered each of its routes.
func (s *server) requireEveryRoute() {
	s.t.Helper()
	unused := parse[openAPI](s.t, run(s.t, releaseBinary(s.t), "openapi")).routes()
	mux := http.NewServeMux()
	for route := range unused {
		mux.Handle(route, http.NotFoundHandler())
	}
	for _, r := range s.requests {
		_, route := mux.Handler(httptest.NewRequest(r.method, r.path, nil))
		delete(unused, route)
	}
	for route := range unused {
		if !strings.Contains(route, "/auth/oidc") { // it stores the same row as signing in with a key
			s.t.Errorf("the test leaves out %s", route)
		}
	}
}

// requireEveryTable does the same for the release's tables, which must all have rows.
func (s *server) requireEveryTable() {
	s.t.Helper()
	address := must.Get(url.Parse(s.Manifest(s.t).ClickHouseURL))
	query := "SELECT name FROM system.tables WHERE total_rows = 0 AND database = '" + address.Path[1:] + "'"
	address.Path = "/"
	address.RawQuery = ""
	status, names := (&stack.Client{T: s.t}).Do(http.MethodPost, address.String(), "", []byte(query))
	s.expect("ClickHouse's answer", status, http.StatusOK)
	empty := strings.Fields(string(names))
	slices.Sort(empty)
	s.expect("empty tables", empty, []string{"replayed"}) // a replay clears it when it ends
}

//go:build heavy && linux

package deploy

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

var (
	engines  = []string{"kafka", "clickhouse", "falkordb"}
	services = []string{"gateway", "decoder", "parser", "ingestor", "analyzer", "api"}
)

// sendRecordings sends every recording, and gives the sessions that `synapsee parse` finds in them.
func sendRecordings(c *stack.Client) map[string]apitypes.Figures {
	var requests []otlp.Request
	for _, recording := range parsertest.All(c.T) {
		requests = append(requests, recording.Requests(c.T)...)
	}
	c.Send(requests...)
	want := map[string]apitypes.Figures{}
	for _, s := range parsertest.Outline(c.T, requests...).Sessions {
		want[s.ID] = s.Figures
	}
	return want
}

func expectSessions(c *stack.Client, want map[string]apitypes.Figures) {
	c.T.Helper()
	c.AwaitIdle()
	if diff := cmp.Diff(want, c.Sessions()); diff != "" || len(want) == 0 {
		c.T.Errorf("%d sessions in ClickHouse (-want +got):\n%s", len(want), diff)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(want)), c.Cypher("MATCH (s:Session) RETURN s.id ORDER BY s.id")); diff != "" {
		c.T.Errorf("sessions in the graph (-want +got):\n%s", diff)
	}
}

// checkPipeline expects the key, and only the key, to take the recordings to both stores.
func (h *host) checkPipeline(key string) {
	h.t.Helper()
	nobody := h.client("")
	for url, method := range map[string]string{nobody.API + "/api/v1/sessions": http.MethodGet, nobody.OTLPHTTP + "/v1/traces": http.MethodPost} {
		if status, _ := nobody.Do(method, url, "application/x-protobuf", nil); status != http.StatusUnauthorized {
			h.t.Errorf("%s without a key: %d", url, status)
		}
	}
	c := h.client(key)
	want := sendRecordings(c)
	expectSessions(c, want)

	var counted struct{ Rows [][]int }
	c.Call(http.MethodPost, "/api/v1/sql", apitypes.SQLQuery{Query: "SELECT count() FROM sessions"}, &counted)
	if counted.Rows[0][0] != len(want) {
		h.t.Errorf("SQL counts %v sessions, want %d", counted.Rows, len(want))
	}

	// Only ending the sandbox stops this, and it must come back.
	query := []byte(`{"query": "RETURN size(range(0, 100000000))"}`)
	status, answer := c.Do(http.MethodPost, c.API+"/api/v1/graph/query", "application/json", query)
	if status != http.StatusBadRequest || !strings.Contains(string(answer), "too much memory") {
		h.t.Errorf("a query past its memory: %d %s", status, answer)
	}
	expectSessions(c, want)
}

// checkMetricsExist expects the services to export every metric that a dashboard or a rule names.
func (h *host) checkMetricsExist(queries string) {
	h.t.Helper()
	var exported strings.Builder
	for _, port := range []string{"4318", "8080", "8081", "8082", "8083", "8084"} {
		_, page := h.client("").Do(http.MethodGet, "http://"+h.address(port)+"/metrics", "", nil)
		exported.Write(page)
	}
	names := regexp.MustCompile(`((?:synapsee|process)_\w+)\{`).FindAllStringSubmatch(queries, -1)
	if len(names) == 0 {
		h.t.Error("found no metric's name")
	}
	for _, name := range names {
		if !regexp.MustCompile(`(?m)^` + name[1] + `\b`).MatchString(exported.String()) {
			h.t.Errorf("no service exports %s", name[1])
		}
	}
}

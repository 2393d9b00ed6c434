package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/services/api"
)

func TestNetwork(t *testing.T) {
	f := newFixture(t)
	f.load("adk/transfer")
	name := f.onlySession().Name
	f.load("claudecode/subagents")

	network := get[api.NetworkView](f, "/network?session="+name)
	if all := get[api.NetworkView](f, "/network"); len(network.Edges) == 0 || len(all.Edges) <= len(network.Edges) {
		t.Fatalf("%d edges in the session, and %d in all", len(network.Edges), len(all.Edges))
	}
	for _, edge := range network.Edges {
		query := url.Values{"session": {name}, "edge_from": {edge.From}, "edge_to": {edge.To}, "edge_kind": {edge.Kind}}
		steps := get[page.List[graph.Step]](f, "/network/steps?"+query.Encode()).Items
		if edge.Kind != graph.KindMemberOf && int64(len(steps)) != edge.Count {
			t.Errorf("%d steps behind %+v", len(steps), edge)
		}
	}
	if none := get[api.NetworkView](f, "/network?session=nobody"); len(none.Nodes) > 0 {
		t.Errorf("an unknown session has %v", none.Nodes)
	}
	f.refused(http.MethodGet, "/network/steps", nil, 400, "")

	answer := f.do(http.MethodPost, "/graph/query", api.GraphQuery{
		Query: "MATCH (a:Agent {name: $name}) RETURN a.name, $n", Params: map[string]any{"name": "helpdesk", "n": int64(1<<53 + 1)},
	})
	if want := `"rows":[["helpdesk",9007199254740993]]`; !strings.Contains(answer.Body.String(), want) {
		t.Errorf("got %s, want %s", answer.Body, want)
	}
	call[graph.Result](f, http.MethodPost, "/graph/query", map[string]any{"query": "RETURN 1", "params": nil})
	f.refused(http.MethodPost, "/graph/query", api.GraphQuery{Query: "MATCH (a RETURN a"}, 400, "Invalid input")
	f.refused(http.MethodPost, "/graph/query", api.GraphQuery{Query: "CREATE (:Agent)"}, 400, "read")
	f.refused(http.MethodPost, "/graph/query", map[string]any{"cypher": "RETURN 1"}, 422, "query")
}

func TestAnswersFromTheGraphSayWhenItsBoundHasDroppedRuns(t *testing.T) {
	f := newFixture(t)
	f.load("adk/transfer")
	for _, dropped := range []bool{false, true} {
		network := get[api.NetworkView](f, "/network")
		result := call[graph.Result](f, http.MethodPost, "/graph/query", api.GraphQuery{Query: "RETURN 1"})
		if network.Horizon.IsZero() == dropped || !result.Horizon.Equal(network.Horizon) {
			t.Errorf("dropped: %t, but the horizons are %v and %v", dropped, network.Horizon, result.Horizon)
		}
		must.Get(f.deps.Graph.Trim(t.Context(), 1))
	}
}

package api_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
	"github.com/synapsee/synapsee/services/api"
)

func TestNetwork(t *testing.T) {
	t.Parallel()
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

// agreesWithGraph compares the network for a query with the one that the graph gives for a filter.
func (f fixture) agreesWithGraph(query string, filter graph.Filter) {
	f.Helper()
	want := must.Get(f.deps.Graph.Network(f.Context(), f.workspace, filter))
	if diff := cmp.Diff(want, get[api.NetworkView](f, "/network?"+query).Network); diff != "" {
		f.Errorf("%s (-graph +tables):\n%s", query, diff)
	}
}

func TestTheNetworkOfTheRecordingsIsTheGraphs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var bundles []*pb.Bundle
	for _, c := range parsertest.All(t) {
		bundles = append(bundles, c.Bundles(t, f.workspace)...)
	}
	f.add(bundles...)
	runtimes := get[apitypes.FilterValues](f, "/filters").Runtimes
	agree := func() {
		f.agreesWithGraph("", graph.Filter{})
		for _, runtime := range runtimes {
			f.agreesWithGraph("runtime="+runtime, graph.Filter{Runtime: runtime})
		}
	}
	agree()
	f.addUp()
	if units := f.unsummed(); units > 0 || len(runtimes) < 3 {
		t.Fatalf("%d units are in no batch, and the runtimes are %v", units, runtimes)
	}
	agree()
}

func TestTheNetworkTakesTheFiltersOfSessions(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(errand{id: 1, lasts: 30, session: "a", helper: "clerk", user: "ann"}.whole(),
		errand{id: 2, at: dayMS, lasts: 30, session: "a", helper: "judge", fails: true}.whole(),
		errand{id: 3, lasts: 30, session: "b", helper: "clerk", user: "bob"}.whole())
	f.addUp()
	f.agreesWithGraph("user=ann", graph.Filter{Session: "a"})
	f.agreesWithGraph("has_errors=false", graph.Filter{Session: "b"})
	f.agreesWithGraph("tool=tool+of+judge&service=shop1", graph.Filter{Session: "a", Service: "shop1"})
	f.agreesWithGraph("session=a&agent=clerk", graph.Filter{Session: "a", Agent: "clerk"})
	f.agreesWithGraph("user=ann&"+rangeOf(moment(0), moment(hourMS)), graph.Filter{Session: "a", To: moment(hourMS)})
	f.agreesWithGraph("user=nobody", graph.Filter{Session: "none"})
}

func TestTheNetworkReachesPastTheGraphOnceItsCallsAreStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("adk/transfer")
	whole := get[api.NetworkView](f, "/network").Network
	mark := func(filled bool) {
		const update = "ALTER TABLE units UPDATE has_network = ? WHERE true SETTINGS mutations_sync = 1"
		if err := f.deps.Store.Conn().Exec(t.Context(), update, filled); err != nil {
			t.Fatal(err)
		}
	}
	mark(false)
	f = f.restarted()
	f.agreesWithGraph("", graph.Filter{})
	f.refused(http.MethodGet, "/network?user=ann", nil, 503, "earlier release")

	must.Get(f.deps.Graph.Trim(t.Context(), 1))
	if view := get[api.NetworkView](f, "/network"); !view.Partial || len(view.Nodes) > 0 {
		t.Errorf("before the backfill: %+v", view)
	}
	mark(true)
	if view := get[api.NetworkView](f, "/network"); view.Partial || len(view.Nodes) == 0 || !cmp.Equal(view.Network, whole) {
		t.Errorf("after the backfill: %+v", view)
	}
}

func TestAnswersFromTheGraphSayWhenItsBoundHasDroppedRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("adk/transfer")
	for _, dropped := range []bool{false, true} {
		network := get[api.NetworkView](f, "/network")
		result := call[graph.Result](f, http.MethodPost, "/graph/query", api.GraphQuery{Query: "RETURN 1"})
		if network.Horizon.IsZero() == dropped || !result.Horizon.Equal(network.Horizon) {
			t.Errorf("dropped: %t, but the horizons are %v and %v", dropped, network.Horizon, result.Horizon)
		}
		all := tools.Read(toolsAPI{f})
		tool := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == "query_graph" })]
		reply := must.Get(tool.Call(t.Context(), json.RawMessage(`{"query":"RETURN 1"}`)))
		if strings.Contains(reply, "have left the graph") != dropped {
			t.Errorf("dropped: %t, but a model is told %q", dropped, reply)
		}
		must.Get(f.deps.Graph.Trim(t.Context(), 1))
	}
}

type toolsAPI struct{ f fixture }

func (a toolsAPI) Do(_ context.Context, method, path string, in, out any) error {
	return json.Unmarshal(call[json.RawMessage](a.f, method, strings.TrimPrefix(path, "/api/v1"), in), out)
}

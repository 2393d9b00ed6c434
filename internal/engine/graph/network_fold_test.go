package graph_test

import (
	"fmt"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// crowd is one session in which a lead delegates to so many agents, each with a tool of its own. The last one fails.
func crowd(agents int) *resolve.Resolved {
	s := tell("crowd", "crowd", 1)
	lead := s.run("zz lead", nil)
	for i := range agents {
		name := fmt.Sprintf("worker-%05d", i)
		s.send(lead, resolve.Delegation, name)
		run := s.run(name, lead)
		run.Failed = i == agents-1
		s.call(run, "tool-"+name)
	}
	return s.Resolved
}

func TestALongTailIsFoldedAndStillCounted(t *testing.T) {
	db := open(t)
	write(t, db, crowd(1200))
	network, err := db.Network(t.Context(), ws, graph.Filter{Session: "crowd"})
	check(t, err)
	nodes := map[string]graph.NetworkNode{}
	totals := map[string]int64{}
	for _, n := range network.Nodes {
		nodes[n.ID], nodes[n.Name] = n, n
		totals[n.Kind] += n.Count
		if n.Kind == graph.KindComposition && (n.Members != 1201 || len(n.Name) > 2000) {
			t.Errorf("the composition has %d members, and a name of %d bytes", n.Members, len(n.Name))
		}
	}
	for _, e := range network.Edges {
		totals[e.Kind] += e.Count
		if nodes[e.From].ID == "" || nodes[e.To].ID == "" || e.Kind == graph.KindMemberOf && e.Count != 1 {
			t.Errorf("the edge %+v has no end, or counts a session twice", e)
		}
	}
	want := "map[agent:1201 composition:1 delegation:1200 member_of:501 tool:1200 uses:1200]"
	if got := fmt.Sprint(totals); got != want || len(network.Nodes) != 1003 {
		t.Errorf("got %d nodes and the totals %s, want 1003 and %s", len(network.Nodes), got, want)
	}
	if rest := nodes["agent:others"]; rest.Folded != 701 || rest.Name != "701 other agents" {
		t.Errorf("the other agents are %+v", rest)
	}
	if nodes["zz lead"].Count != 1 || nodes["worker-01199"].Failures != 1 {
		t.Error("the lead or the agent that failed was folded")
	}
}

func TestOnlyTheBusiestEdgesAreGiven(t *testing.T) {
	db := open(t)
	s := tell("dense", "dense", 1)
	for agent := range 101 {
		run := s.run(fmt.Sprint("agent", agent), nil)
		for tool := range 100 {
			s.call(run, fmt.Sprint("tool", tool)).Failed = agent == 100
		}
	}
	write(t, db, s.Resolved)
	network, err := db.Network(t.Context(), ws, graph.Filter{})
	check(t, err)
	var failures int64
	for _, e := range network.Edges {
		failures += e.Failures
	}
	if len(network.Edges) != 10_000 || network.OmittedEdges != 201 || failures != 100 {
		t.Errorf("%d edges with %d failures, and %d left out", len(network.Edges), failures, network.OmittedEdges)
	}
}

func BenchmarkNetworkOfTenThousandAgents(b *testing.B) {
	db := open(b)
	write(b, db, crowd(10_000))
	b.ReportAllocs()
	for b.Loop() {
		_, err := db.Network(b.Context(), ws, graph.Filter{Session: "crowd"})
		check(b, err)
	}
}

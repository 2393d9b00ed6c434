package graph_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/engine/graph"
)

// shop has two refunds an hour apart, and a failed run of the supervisor alone.
func shop(t *testing.T) *graph.DB {
	db, alone := open(t), tell("u3", "s2", 1).at(2*time.Hour)
	run := alone.run("supervisor", nil)
	run.Failed, run.Runtime = true, "langgraph"
	write(t, db, refund("u1", "s1", 0), refund("u2", "s2", time.Hour), alone.Resolved)
	return db
}

func TestNetwork(t *testing.T) {
	db := shop(t)
	one := []string{
		"billing -member_of-> billing + supervisor 1/0", "billing -uses-> refund 2/1", "billing 1/0", "billing + supervisor 1/0", "refund 2/1",
		"supervisor -delegation-> billing 1/0", "supervisor -member_of-> billing + supervisor 1/0", "supervisor 1/0",
	}
	for _, c := range []struct {
		filter graph.Filter
		want   []string
	}{
		{graph.Filter{Service: "shop"}, []string{
			"billing -member_of-> billing + supervisor 2/1", "billing -uses-> refund 4/2", "billing 2/0", "billing + supervisor 2/1", "refund 4/2",
			"supervisor -delegation-> billing 2/0", "supervisor -member_of-> billing + supervisor 2/1", "supervisor 3/1",
		}},
		{graph.Filter{Session: "s1"}, one},
		{graph.Filter{From: epoch.Add(time.Hour), To: epoch.Add(2 * time.Hour)}, one},
		{graph.Filter{Session: "s2", Runtime: "adk"}, one},
		{graph.Filter{Session: "s1", Agent: "billing"}, append(one[:7:7], "supervisor 0/0")},
		{graph.Filter{From: epoch.Add(4 * time.Second), To: epoch.Add(time.Minute)}, []string{"billing -uses-> refund 1/0", "billing 0/0", "refund 1/0"}},
		{graph.Filter{Service: "other"}, nil},
	} {
		network, err := db.Network(t.Context(), ws, c.filter)
		check(t, err)
		var got []string
		names := map[string]string{}
		for _, n := range network.Nodes {
			names[n.ID], got = n.Name, append(got, fmt.Sprintf("%s %d/%d", n.Name, n.Count, n.Failures))
		}
		for _, e := range network.Edges {
			got = append(got, fmt.Sprintf("%s -%s-> %s %d/%d", names[e.From], e.Kind, names[e.To], e.Count, e.Failures))
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(c.want)), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.filter, diff)
		}
	}
}

func TestBehind(t *testing.T) {
	db := shop(t)
	write(t, db, refund("same time", "s3", 0))
	network, err := db.Network(t.Context(), ws, graph.Filter{})
	check(t, err)
	list := func(of graph.Selection, filter graph.Filter) (all []graph.Step) {
		for cursor := ""; ; {
			steps, next, err := db.Behind(t.Context(), ws, of, filter, 1, cursor)
			check(t, err)
			if all, cursor = append(all, steps...), next; next == "" {
				return all
			}
		}
	}
	expect := func(of graph.Selection, want graph.Tally) {
		t.Helper()
		steps := list(of, graph.Filter{})
		of.Failed = true
		got := graph.Tally{Count: int64(len(slices.Compact(steps))), Failures: int64(len(list(of, graph.Filter{})))}
		if got != want || !slices.IsSortedFunc(steps, func(a, b graph.Step) int { return b.Time.Compare(a.Time) }) {
			t.Errorf("%+v: got %+v, want %+v, newest first", of, steps, want)
		}
	}
	runs := map[string]graph.Tally{} // what is behind a composition is runs, where its own count is of sessions
	for _, n := range network.Nodes {
		if runs[n.ID] = n.Tally; n.Kind == graph.KindComposition {
			n.Tally = graph.Tally{Count: 7, Failures: 1}
		}
		expect(graph.Selection{Node: n.ID}, n.Tally)
	}
	for _, e := range network.Edges {
		if e.Kind == graph.KindMemberOf {
			e.Tally = runs[e.From]
		}
		expect(graph.Selection{From: e.From, To: e.To, Kind: e.Kind}, e.Tally)
	}

	tool := network.Nodes[len(network.Nodes)-1].ID
	call := refund("u2", "s2", time.Hour).Parts[0].ToolCalls[0]
	want := []graph.Step{{
		ID: fmt.Sprintf("%016x", call.ID), Kind: "tool_call", Agent: "billing", Service: "shop", Target: "refund", Session: "s2",
		TraceID: call.TraceID.String(), SpanID: call.SpanID.String(), Time: epoch.Add(time.Hour + 3*time.Second), DurationMS: 1000,
	}}
	if diff := cmp.Diff(want, list(graph.Selection{Node: tool, Failed: true}, graph.Filter{Session: "s2"})); diff != "" {
		t.Error(diff)
	}
	if steps := list(graph.Selection{Node: "agent:0123"}, graph.Filter{}); len(steps) > 0 {
		t.Errorf("an agent that does not exist has %v", steps)
	}
	for cursor, of := range map[string]graph.Selection{"": {Node: "nonsense"}, "1.a": {From: tool, To: tool, Kind: "uses"}, "bad": {Node: tool}} {
		var mistake *graph.QueryError
		if _, _, err := db.Behind(t.Context(), ws, of, graph.Filter{}, 0, cursor); !errors.As(err, &mistake) {
			t.Errorf("%+v: got %v, want a QueryError", of, err)
		}
	}
}

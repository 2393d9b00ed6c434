// Package graphtest compares a workspace's graph with what resolved units call for.
package graphtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

// Config is for the shared test server, under a prefix of its own.
func Config(t testing.TB) graph.Config {
	return graph.Config{URL: stacktest.FalkorDB(t), Prefix: "test" + rand.Text()[:8]}
}

var sandboxes localstack.Sandboxes

// Open opens a DB for the length of the test.
func Open(t testing.TB, cfg graph.Config) *graph.DB {
	t.Helper()
	cfg.Launch = sandboxes.Launch
	db, err := graph.Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Check fails the test unless the graph has exactly the nodes, properties and edges of these units.
func Check(t testing.TB, db *graph.DB, workspace string, units ...*resolve.Resolved) {
	t.Helper()
	if diff := gocmp.Diff(want(units), Dump(t, db, workspace)); diff != "" {
		t.Fatalf("graph (-want +got):\n%s", diff)
	}
}

type properties = map[string]any

// describe names a node by its label and properties; fmt prints maps in order of key.
func describe(label string, p properties) string { return fmt.Sprintf("%s%#v", label, p) }

func edge(from, relation, to string) string {
	return strings.ReplaceAll(from+" -"+relation+"-> "+to, "map[string]interface {}", "")
}

// Dump gives a sorted line for each node and edge.
func Dump(t testing.TB, db *graph.DB, workspace string) []string {
	t.Helper()
	rows := func(query string) (all [][]any) {
		for {
			result, err := db.Query(t.Context(), workspace, fmt.Sprint(query, " SKIP ", len(all)), nil)
			if err != nil {
				t.Fatalf("%s: %v", query, err)
			}
			all = append(all, result.Rows...)
			if !result.Truncated {
				return all
			}
		}
	}
	lines, nodes := []string{}, map[int64]string{}
	for _, row := range rows(`MATCH (n) RETURN n`) {
		n := row[0].(graph.Node)
		if label := strings.Join(n.Labels, ":"); !strings.HasPrefix(label, "_") {
			nodes[n.ID] = describe(label, n.Properties)
			lines = append(lines, nodes[n.ID])
		}
	}
	for _, row := range rows(`MATCH ()-[e]->() RETURN e`) {
		e := row[0].(graph.Edge)
		lines = append(lines, edge(nodes[e.From], e.Relation, nodes[e.To]))
	}
	slices.Sort(lines)
	return lines
}

// want builds the graph from scratch, straight from its definition in docs/graph.md.
func want(units []*resolve.Resolved) []string {
	set := map[string]bool{}
	node := func(label string, p properties) string {
		set[describe(label, p)] = true
		return describe(label, p)
	}
	link := func(from, relation, to string) { set[edge(from, relation, to)] = true }
	agent := func(a resolve.Agent) string { return node("Agent", properties{"name": a.Name, "service": a.Service}) }
	members, names := map[string][]resolve.Agent{}, map[string][]string{}

	for _, unit := range units {
		id := unit.Summary.Session
		step := func(label string, s resolve.Step, run *resolve.Run, own properties) string {
			maps.Copy(own, properties{
				"id": fmt.Sprintf("%016x", s.ID), "trace_id": s.TraceID.String(), "span_id": s.SpanID.String(), "ok": !s.Failed,
				"guessed":    s.Guessed,
				"started_at": s.Start / 1e6, "ended_at": s.End / 1e6, "session": id, "runtime": run.Runtime,
				"agent": run.Agent.Name, "service": run.Agent.Service,
			})
			return node(label, own)
		}
		trace := func(run *resolve.Run) string { return step("Trace", run.Step, run, properties{}) }
		for _, part := range unit.Parts {
			for _, run := range part.Runs {
				link(trace(run), "IN_SESSION", node("Session", properties{"id": id}))
				link(trace(run), "RUN_BY", agent(run.Agent))
				if run.Parent != nil {
					link(trace(run), "CHILD_OF", trace(run.Parent))
				}
				members[id] = append(members[id], run.Agent)
				if name := unit.Summary.Composition; name != "" {
					names[id] = append(names[id], name)
				}
			}
			for _, call := range part.ToolCalls {
				n := step("ToolCall", call.Step, call.Run, properties{"tool": call.Tool, "denied": call.Denied})
				link(n, "MADE_BY", agent(call.Run.Agent))
				link(n, "USES", node("Tool", properties{"name": call.Tool}))
				link(n, "IN_TRACE", trace(call.Run))
			}
			for _, m := range part.Messages {
				n := step("Message", m.Step, m.Run, properties{
					"kind": string(m.Kind), "to_agent": m.To.Name, "to_service": m.To.Service,
				})
				link(n, "SENT_BY", agent(m.Run.Agent))
				link(n, "SENT_TO", agent(m.To))
				link(n, "IN_TRACE", trace(m.Run))
				members[id] = append(members[id], m.To)
			}
		}
	}

	called := map[string][]string{}
	for id, agents := range members {
		slices.SortFunc(agents, resolve.Agent.Compare)
		members[id] = slices.Compact(agents)
		called[fmt.Sprintf("%q", members[id])] = append(called[fmt.Sprintf("%q", members[id])], names[id]...)
	}
	var twins []string // compositions that differ only in their members look alike
	seen := map[string]bool{}
	for id, agents := range members {
		session, team := node("Session", properties{"id": id}), fmt.Sprintf("%q", agents)
		var agentNames []string
		for _, a := range agents {
			link(agent(a), "PARTICIPATES_IN", session)
			agentNames = append(agentNames, a.Name)
		}
		if len(agents) < 2 {
			continue
		}
		var given string
		if len(called[team]) > 0 {
			given = slices.Min(called[team])
		}
		composition := describe("Composition", properties{"name": cmp.Or(given, strings.Join(agentNames, " + "))})
		link(session, "FORMS", composition)
		if !seen[team] {
			seen[team], twins = true, append(twins, composition)
			for _, a := range agents {
				twins = append(twins, edge(agent(a), "MEMBER_OF", composition))
			}
		}
	}
	lines := slices.AppendSeq(append([]string{}, twins...), maps.Keys(set))
	slices.Sort(lines)
	return lines
}

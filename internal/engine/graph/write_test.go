package graph_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
)

func TestWhatWasGuessedIsRetracted(t *testing.T) {
	for name, ledger := range map[string]*graph.Ledger{"with a ledger": {}, "without": nil} {
		t.Run(name, func(t *testing.T) {
			db := open(t)
			early := tell("u", "placeholder", 2)
			guess := early.run("shop", nil)
			early.send(guess, resolve.Delegation, "nobody")
			early.call(guess, "unknown")
			for _, r := range []*resolve.Resolved{early.Resolved, refund("u", "s", 0), refund("u", "s", 0), tell("u", "", 6).Resolved} {
				check(t, db.Write(t.Context(), ws, []graph.Unit{{Resolved: r, Ledger: ledger}}))
				graphtest.Check(t, db, ws, r)
			}
		})
	}
}

func TestAnEarlierRevisionIsIgnored(t *testing.T) {
	db := open(t)
	stale := tell("u", "s", 4)
	stale.run("supervisor", nil)
	write(t, db, refund("u", "s", 0))
	write(t, db, stale.Resolved)
	graphtest.Check(t, db, ws, refund("u", "s", 0))
}

// randomUnit draws from few names, so that units share sessions, agents and compositions, and revisions share steps.
// It keeps some parts of the revision before as they are.
func randomUnit(rng *rand.Rand, name string, before *story) *story {
	pick := func(names ...string) string { return names[rng.IntN(len(names))] }
	s := tell(name, pick("s1", "s2", "s3", name), 1)
	if before != nil && rng.IntN(2) == 0 {
		s.Summary.Session = before.Summary.Session
	}
	s.Summary.Composition, s.Parts = pick("", "", "flow", "crew"), nil
	for i := range rng.IntN(4) {
		s.steps = uint64(100 * i)
		s.Parts = append(s.Parts, &resolve.Part{})
		if before != nil && i < len(before.Parts) && rng.IntN(2) == 0 {
			kept := before.Parts[i]
			for _, run := range kept.Runs {
				s.member(run.Agent.Name)
			}
			for _, m := range kept.Messages {
				s.member(m.To.Name)
			}
			for _, call := range kept.ToolCalls {
				s.call(call.Run, call.Tool)
			}
			s.Parts[i] = kept
			continue
		}
		runs := []*resolve.Run{s.run(pick("a", "b", "c"), nil)}
		for range rng.IntN(6) {
			switch run := runs[rng.IntN(len(runs))]; rng.IntN(3) {
			case 0:
				runs = append(runs, s.run(pick("a", "b", "c", "d"), run))
			case 1:
				s.call(run, pick("x", "y", "z")).Failed = rng.IntN(3) == 0
			default:
				s.send(run, resolve.Delegation, pick("a", "b", "e"))
			}
		}
	}
	if before != nil {
		s.Revision = before.Revision + 1
	}
	return s
}

func TestTheGraphFollowsFromTheLatestRevisions(t *testing.T) {
	cfg := graphtest.Config(t)
	for seed := range uint64(8) {
		workspace := fmt.Sprint("seed", seed)
		rng := rand.New(rand.NewPCG(seed, 0))
		var history [6][]*resolve.Resolved
		var latest []*resolve.Resolved
		for i := range history {
			var s *story
			for range 12 {
				s = randomUnit(rng, fmt.Sprint("u", i), s)
				history[i] = append(history[i], s.Resolved)
			}
			latest = append(latest, s.Resolved)
		}
		// Each writer goes through every unit's revisions at its own pace, and now and then loses a ledger.
		var writers sync.WaitGroup
		for writer := range 1 + seed%3 {
			db, rng := graphtest.Open(t, cfg), rand.New(rand.NewPCG(seed, 1+writer))
			writers.Go(func() {
				var ledgers [len(history)]graph.Ledger
				for revision := range history[0] {
					var units []graph.Unit
					for i := range history {
						if rng.IntN(8) == 0 {
							ledgers[i] = graph.Ledger{}
						}
						if rng.IntN(4) > 0 || revision == len(history[0])-1 {
							units = append(units, graph.Unit{Resolved: history[i][revision], Ledger: &ledgers[i]})
						}
					}
					if err := db.Write(t.Context(), workspace, units); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		db := graphtest.Open(t, cfg)
		graphtest.Check(t, db, workspace, latest...)
		check(t, db.DeleteUnits(t.Context(), workspace, []string{"u0", "u1", "u1", "u2", "never written"}))
		graphtest.Check(t, db, workspace, latest[3:]...)
		check(t, db.DeleteUnits(t.Context(), workspace, []string{"u3", "u4", "u5"}))
		graphtest.Check(t, db, workspace)
	}
	if size, err := graphtest.Open(t, cfg).Trim(t.Context(), 1); size != 0 || err != nil {
		t.Errorf("the emptied graphs count as %d bytes, error %v", size, err)
	}
}

func TestNamesRoundTrip(t *testing.T) {
	db := open(t)
	names := []string{
		`"}) DETACH DELETE n //`, `back\slash\`, `\n\u0041`, "it's `quoted`", "line\nbreak\r\ttab", "nul\x00inside", "nul\x00other", "\x00",
		"\x1b[31m\x01", "no\u00a0break", "👩\u200d💻", "請求エージェント", "$stamp", "{a: [1, 2]}", " padded ", "Case", "case", "*", strings.Repeat("long", 20_000),
	}
	var units []*resolve.Resolved
	for _, name := range names {
		s := tell(name, name, 1)
		s.Summary.Composition = name
		run := s.run(name, nil)
		s.call(run, name)
		s.send(run, resolve.Note, "peer")
		units = append(units, s.Resolved)
	}
	write(t, db, units...)
	write(t, db, units...)
	graphtest.Check(t, db, ws, units...)
	for _, name := range names {
		result, err := db.Query(t.Context(), ws, `MATCH (a:Agent {name: $name})-[:PARTICIPATES_IN]->(s:Session {id: $name}) RETURN s.id`, map[string]any{"name": name})
		check(t, err)
		if diff := cmp.Diff([][]any{{name}}, result.Rows); diff != "" {
			t.Errorf("finding %.30q: %s", name, diff)
		}
		network, err := db.Network(t.Context(), ws, graph.Filter{Session: name, Agent: name})
		check(t, err)
		if len(network.Nodes) != 4 || len(network.Edges) != 4 {
			t.Errorf("the network of %.30q has %d nodes and %d edges, want 4 and 4", name, len(network.Nodes), len(network.Edges))
		}
	}
}

// FalkorDB before 4.20 keeps a deleted node in a label that was not used while the graph grew.
func TestDeletionAfterGrowthLeavesNoGhosts(t *testing.T) {
	db := open(t)
	write(t, db, refund("small", "s", 0))
	large := tell("large", "other", 1)
	for range 40_000 {
		large.run("solo", nil)
	}
	write(t, db, large.Resolved)
	check(t, db.DeleteUnits(t.Context(), ws, []string{"small", "large"}))
	for _, label := range []string{"Trace", "ToolCall", "Message", "Agent", "Tool", "Session", "Composition", "_Unit"} {
		result, err := db.Query(t.Context(), ws, "MATCH (n:"+label+") RETURN id(n)", nil)
		if err != nil || len(result.Rows) > 0 {
			t.Errorf("%s has %d nodes left, error %v", label, len(result.Rows), err)
		}
	}
}

func TestANewerGraphIsRefused(t *testing.T) {
	cfg := graphtest.Config(t)
	db := graphtest.Open(t, cfg)
	write(t, db, refund("u", "s", 0))
	check(t, db.Migrate(t.Context()))
	check(t, direct(t).Do(t.Context(), "GRAPH.QUERY", cfg.Prefix+"."+ws, "MATCH (h:_Graph) SET h._version = 999").Err())
	for _, err := range []error{db.Migrate(t.Context()), db.Write(t.Context(), ws, []graph.Unit{{Resolved: refund("v", "s", 0)}})} {
		if err == nil || !strings.Contains(err.Error(), "upgrade synapsee") {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestDeleteWorkspace(t *testing.T) {
	db := open(t)
	write(t, db, refund("u", "s", 0))
	check(t, db.Write(t.Context(), "kept", []graph.Unit{{Resolved: refund("u", "s", time.Hour)}}))
	check(t, db.DeleteWorkspace(t.Context(), ws))
	check(t, db.DeleteWorkspace(t.Context(), ws))
	graphtest.Check(t, db, ws)
	graphtest.Check(t, db, "kept", refund("u", "s", time.Hour))
	if health, err := db.Health(t.Context(), ws, 0); health.Behind || err != nil {
		t.Errorf("a deletion was taken for a loss; error %v", err)
	}
}

func TestCallsHonourTheirContext(t *testing.T) {
	db := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, networkErr := db.Network(ctx, ws, graph.Filter{})
	_, queryErr := db.Query(ctx, ws, "RETURN 1", nil)
	for _, err := range []error{networkErr, queryErr, db.Write(ctx, ws, []graph.Unit{{Resolved: refund("u", "s", 0)}})} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the context's error", err)
		}
	}
}

func TestOpenKeepsThePasswordOutOfErrors(t *testing.T) {
	if _, err := graph.Open(graph.Config{URL: "redis://:hunter2@host:port"}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

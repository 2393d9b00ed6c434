package graph_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
)

func TestTheBoundCountsTheGraphsThemselves(t *testing.T) {
	const limit, workspaces = 8 << 20, 60
	cfg := graphtest.Config(t)
	db := graphtest.Open(t, cfg)
	var busy []*resolve.Resolved
	for i := range 400 {
		busy = append(busy, refund(fmt.Sprint("u", i), fmt.Sprint("s", i), 0))
	}
	write(t, db, busy...)
	small := refund("u", "s", 0)
	for i := range workspaces {
		check(t, db.Write(t.Context(), fmt.Sprint("small", i), []graph.Unit{{Resolved: small}}))
		if size, err := db.Trim(t.Context(), limit); err != nil || size > limit {
			t.Fatalf("the graphs take %d bytes, error %v", size, err)
		}
	}
	if graphs := direct(t).Keys(t.Context(), cfg.Prefix+".*").Val(); len(graphs) < 4 || len(graphs) > 10 {
		t.Errorf("8 MiB hold the graphs %v", graphs)
	}
	graphtest.Check(t, db, ws, busy...)
	graphtest.Check(t, db, fmt.Sprint("small", workspaces-1), small)

	// One that was dropped says so, is not taken for lost, and comes back with what is new.
	const dropped = "small0"
	expectHorizon := func() {
		t.Helper()
		result, err := db.Query(t.Context(), dropped, `RETURN 1`, nil)
		check(t, err)
		horizon, err := db.Horizon(t.Context(), dropped)
		if err != nil || horizon.UnixNano() < small.Summary.End || !horizon.Equal(result.Horizon) {
			t.Errorf("the horizon is %v, and %v in a query; error %v", horizon, result.Horizon, err)
		}
	}
	expectHorizon()
	if health, err := db.Health(t.Context(), dropped, 0); err != nil || health.Behind {
		t.Errorf("got %+v, error %v", health, err)
	}
	check(t, db.Restore(t.Context(), dropped, []*resolve.Resolved{small}))
	graphtest.Check(t, db, dropped)
	news := refund("new", "new", time.Hour)
	check(t, db.Write(t.Context(), dropped, []graph.Unit{{Resolved: news}}))
	graphtest.Check(t, db, dropped, news)
	expectHorizon()

	check(t, db.DeleteWorkspace(t.Context(), "small1"))
	if horizon, err := db.Horizon(t.Context(), "small1"); err != nil || !horizon.IsZero() {
		t.Errorf("a deleted workspace has the horizon %v, error %v", horizon, err)
	}
}

func TestNodesThatAnEarlierReleaseKeptForPlainTracesArePruned(t *testing.T) {
	db, kept := open(t), refund("u", "s", 0)
	write(t, db, kept)
	before, err := db.Trim(t.Context(), 1<<40)
	check(t, err)
	write(t, db, tell("plain", "", 1).Resolved) // with no events it gets a node, as each trace did
	if size, err := db.Trim(t.Context(), 1<<40); err != nil || size == before {
		t.Fatalf("the test wrote no node (error %v)", err)
	}
	check(t, db.Prune(t.Context(), allStored))
	if size, err := db.Trim(t.Context(), 1<<40); err != nil || size != before {
		t.Errorf("the graph takes %d bytes, want %d; error %v", size, before, err)
	}
	graphtest.Check(t, db, ws, kept)
}

func allStored(_ context.Context, _ string, keys []uint64) (map[uint64]bool, error) {
	stored := map[uint64]bool{}
	for _, key := range keys {
		stored[key] = true
	}
	return stored, nil
}

package graph_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
)

// configure changes the shared server until the test ends.
func configure(t *testing.T, name string, value, usual int) {
	server := direct(t)
	check(t, server.Do(t.Context(), "GRAPH.CONFIG", "SET", name, value).Err())
	t.Cleanup(func() { check(t, server.Do(context.Background(), "GRAPH.CONFIG", "SET", name, usual).Err()) })
}

func withUnits(t *testing.T, count int) *graph.DB {
	db := open(t)
	units := make([]*resolve.Resolved, count)
	for i := range units {
		units[i] = refund(fmt.Sprint("u", i), fmt.Sprint("s", i), 0)
	}
	write(t, db, units...)
	return db
}

func nothingStored(context.Context, string, []uint64) (map[uint64]bool, error) { return nil, nil }

func TestAServersLimitOnRowsHidesNothing(t *testing.T) {
	db := withUnits(t, 150)
	configure(t, "RESULTSET_SIZE", 100, -1)
	result, err := db.Query(t.Context(), ws, `MATCH (s:Session) RETURN s.id`, nil)
	if err != nil || len(result.Rows) != 150 || result.Truncated {
		t.Errorf("got %d rows, truncated %v, error %v", len(result.Rows), result.Truncated, err)
	}
	check(t, db.PruneWorkspace(t.Context(), ws, nothingStored))
	graphtest.Check(t, db, ws)
}

func TestAServersLimitOnReadsSparesOurOwn(t *testing.T) {
	db := withUnits(t, 3000)
	configure(t, "TIMEOUT", 1, 0)
	if network, err := db.Network(t.Context(), ws, graph.Filter{}); err != nil || len(network.Nodes) == 0 {
		t.Errorf("got %d nodes, error %v", len(network.Nodes), err)
	}
}

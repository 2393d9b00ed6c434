package graph_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func TestProcessesThatRaceToCreateAGraphMakeOne(t *testing.T) {
	cfg, batch := graphtest.Config(t), parsertest.Named(t, "adk/transfer").Facts(t, "w")[0]
	unit := resolve.Explain(batch.Unit, batch)
	processes := []*graph.DB{graphtest.Open(t, cfg), graphtest.Open(t, cfg), graphtest.Open(t, cfg)}
	for i := range 20 {
		workspace := fmt.Sprint("w", i)
		var writing sync.WaitGroup
		for _, db := range processes {
			writing.Go(func() {
				if err := db.Write(t.Context(), workspace, []graph.Unit{{Resolved: unit}}); err != nil {
					t.Error(err)
				}
			})
		}
		writing.Wait()
		graphtest.Check(t, processes[0], workspace, unit)
	}
}

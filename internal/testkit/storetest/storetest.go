// Package storetest gives tests a store on the real ClickHouse, and fills it without Kafka.
// The test binary's TestMain must call stacktest.Main.
package storetest

import (
	"errors"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Open gives a new, migrated database for the length of the test.
func Open(t testing.TB) *store.Store {
	t.Helper()
	s, err := store.Open(store.Config{URL: stacktest.ClickHouse(t)})
	check(t, err)
	t.Cleanup(func() { s.Close() })
	check(t, s.Migrate(t.Context()))
	return s
}

// Fill stores bundles with their facts and summaries, as the pipeline would, and gives the units that they touch.
func Fill(t testing.TB, s *store.Store, bundles ...*pb.Bundle) (units []*resolve.Resolved) {
	t.Helper()
	gatherer := facts.Gatherer{Chain: parsers.NewChain(parsers.Config{}, parsers.Builtin())}
	for _, b := range bundles {
		check(t, gatherer.Add(b))
	}
	records := gatherer.Take()
	var touched []store.UnitID
	for _, record := range records {
		touched = append(touched, store.UnitID{Workspace: record.Workspace, Unit: record.Unit})
	}
	check(t, errors.Join(s.InsertBundles(t.Context(), bundles), s.InsertSteps(t.Context(), records)))

	stored := map[store.UnitID][]*pb.UnitFacts{}
	check(t, s.LoadSteps(t.Context(), touched, func(batch *pb.UnitFacts) {
		id := store.UnitID{Workspace: batch.Workspace, Unit: batch.Unit}
		stored[id] = append(stored[id], batch)
	}))
	var summaries []store.UnitSummary
	var calls []store.Call
	for id, batches := range stored {
		for _, unit := range resolve.Explain(id.Unit, batches...).All() {
			id.Unit, units = unit.Unit, append(units, unit)
			ledger := new(store.CallLedger)
			ledgers := map[store.UnitID]*store.CallLedger{id: ledger}
			check(t, s.LoadCallLedgers(t.Context(), ledgers, func(store.UnitID) uint64 { return 0 }))
			calls = ledger.Revise(calls, id.Workspace, unit)
			summary := store.UnitSummary{UnitID: id, Revision: unit.Revision, HasCalls: true, Summary: unit.Summary}
			summaries = append(summaries, summary)
		}
	}
	check(t, s.InsertCalls(t.Context(), calls))
	check(t, s.InsertSummaries(t.Context(), summaries))
	return units
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

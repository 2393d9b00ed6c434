package store_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func TestSummariesComeBackWhole(t *testing.T) {
	s := storetest.Open(t)
	for _, c := range parsertest.All(t) {
		for _, unit := range storetest.Fill(t, s, c.Bundles(t, c.Name)...) {
			found, err := s.SummariesWhere(t.Context(), c.Name, "unit_key = ?", store.UnitKey(unit.Unit))
			if err != nil || len(found) != 1 {
				t.Fatalf("%s: %d summaries, %v", c.Name, len(found), err)
			}
			if diff := cmp.Diff(unit.Summary, found[0].Summary, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s (-stored +read):\n%s", c.Name, diff)
			}
		}
	}
}

package ingestor

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// handOver passes what a former owner sends straight to the present one.
func handOver(t *testing.T, former, owner *Ingestor) {
	t.Helper()
	check(t, former.handOver(t.Context(), func(ctx context.Context, records ...*kgo.Record) error {
		for _, record := range records {
			record.Partition = 1 // the tests number only the records of partition 0
		}
		defer owner.handover.committed()
		return owner.handle(ctx, records)
	}))
}

func TestAFormerOwnersLateCallsAreRetracted(t *testing.T) {
	s := newStores(t)
	all := recordings(t, "w")
	records := recordsOf(scatter(rand.New(rand.NewPCG(1, 0)), all, "w"), 0)
	third := len(records) / 3
	former, owner := s.ingestor(t, s.graphs), s.ingestor(t, s.graphs)
	check(t, former.handle(t.Context(), records[:third]))
	former.handover.committed()
	check(t, owner.handle(t.Context(), records[third:]))
	check(t, former.handle(t.Context(), records[third:2*third])) // it was frozen with these in hand
	former.revoked()
	handOver(t, former, owner)
	s.expectCalls(t, "w", resolveAll(all))
}

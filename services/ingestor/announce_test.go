package ingestor

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func TestEachChangedSessionIsAnnouncedOnceAndAgainWhenItsBatchIsRepeated(t *testing.T) {
	s := newStores(t)
	batches := recordings(t, "w")
	want := map[kafka.Session]int{}
	for _, resolved := range resolveAll(batches) {
		if resolved.Summary.Session != "" {
			want[kafka.Session{Workspace: "w", ID: resolved.Summary.Session}] = 1
		}
	}
	expectAll := func(when string, in *Ingestor) {
		got := map[kafka.Session]int{}
		in.produce = func(_ context.Context, records ...*kgo.Record) error {
			for _, record := range records {
				session, _ := kafka.ChangedSession(record)
				got[session]++
			}
			return nil
		}
		check(t, in.handle(t.Context(), recordsOf(batches, 0)))
		if len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("%s: announced %v, want %v", when, got, want)
		}
	}

	in := s.ingestor(t, s.graphs)
	in.produce = func(context.Context, ...*kgo.Record) error { return errors.New("Kafka is away") }
	if in.handle(t.Context(), recordsOf(batches, 0)) == nil {
		t.Fatal("a batch that was not announced would be committed")
	}
	expectAll("after a failed write", in)
	expectAll("after a crash", s.ingestor(t, s.graphs))
}

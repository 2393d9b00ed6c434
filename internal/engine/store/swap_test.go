package store_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
)

func TestOfThoseWhoSwapAtOnceOneWinsAndAllKnowWho(t *testing.T) {
	s := storetest.Open(t)
	exec := func(statement string) {
		if err := s.Conn().Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	exec(`CREATE TABLE seats (who String) ENGINE = MergeTree ORDER BY who
		SETTINGS non_replicated_deduplication_window = 9`)
	swap := func(who string) []string {
		seated, err := store.Swap[[]string]{
			Token:  "empty",
			Insert: func(ctx context.Context) error { return s.InsertRows(ctx, "seats (who)", []any{who}) },
			Read: func(ctx context.Context) ([]string, bool, error) {
				seated, err := store.Column[string](ctx, s, "SELECT who FROM seats")
				return seated, len(seated) > 0, err
			},
		}.Do(t.Context())
		if err != nil {
			t.Error(err)
		}
		return seated
	}
	seen := make([][]string, 8)
	var all sync.WaitGroup
	for i := range seen {
		all.Go(func() { seen[i] = swap(fmt.Sprint(i)) })
	}
	all.Wait()
	if len(slices.CompactFunc(slices.Clone(seen), slices.Equal)) != 1 || len(seen[0]) != 1 {
		t.Errorf("they saw %q", seen)
	}
	exec("DELETE FROM seats WHERE 1")
	if seated := swap("late"); len(seated) > 0 {
		t.Errorf("after the winner's row was deleted: %q", seated)
	}
}

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/cenkalti/backoff/v5"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// swapVisibleWithin is how long the winner's rows are waited for: its insert may still run, or a replica may trail.
const swapVisibleWithin = time.Second

var errNotVisible = errors.New("no winner is visible yet")

// Swap is a compare-and-swap. ClickHouse has no transactions, but of the inserts with one deduplication token a table
// keeps only the first. It must set non_replicated_deduplication_window, and remembers no more tokens than that.
type Swap[T any] struct {
	// Token names the state that is replaced, and is the same for all who would replace it.
	Token string
	// Insert makes one insert, with the context that it is given.
	Insert func(context.Context) error
	// Read gives the state, and tells whether anyone has replaced it yet.
	Read func(context.Context) (state T, replaced bool, err error)
}

// Do gives the state after the swap, which alone tells who won: an insert that lost reports no error.
// If no winner shows, as when its rows were deleted since, that is still the old state.
func (s Swap[T]) Do(ctx context.Context) (state T, err error) {
	if err := s.Insert(withToken(ctx, s.Token)); err != nil {
		return state, err
	}
	read := func() (T, error) {
		state, replaced, err := s.Read(ctx)
		if err == nil && !replaced {
			return state, errNotVisible
		}
		return state, backoff.Permanent(err)
	}
	pauses := ops.Pauses(10*time.Millisecond, 100*time.Millisecond)
	state, err = backoff.Retry(ctx, read, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(swapVisibleWithin))
	if errors.Is(err, errNotVisible) {
		return state, nil
	}
	return state, err
}

// NoRepeat is for an insert whose rows get their time from a default. A replicated table compares inserts before it
// fills in defaults, so it would drop a change back to an earlier value.
func NoRepeat(ctx context.Context) context.Context { return withToken(ctx, rand.Text()) }

func withToken(ctx context.Context, token string) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"insert_deduplication_token": token}))
}

package store

import (
	"context"
	"crypto/rand"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Once has a table keep only the first of the inserts that have this token.
func Once(ctx context.Context, token string) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"insert_deduplication_token": token}))
}

// NoRepeat is for an insert whose rows get their time from a default. A replicated table compares inserts before it
// fills in defaults, so it would drop a change back to an earlier value.
func NoRepeat(ctx context.Context) context.Context { return Once(ctx, rand.Text()) }

package graph

import (
	"context"
	"fmt"
	"log/slog"
)

// setting reads one of the server's numbers. Those that are set while it runs last until it restarts.
func (db *DB) setting(ctx context.Context, name string) (int64, error) {
	pair, err := db.do(ctx, "GRAPH.CONFIG", "GET", name).Slice()
	if err != nil {
		return 0, err
	}
	return row(pair).int(1), nil
}

// capQueryMemory gives the server a limit unless it has one. FalkorDB has none per query.
func (db *DB) capQueryMemory(ctx context.Context) error {
	if limit, err := db.setting(ctx, "QUERY_MEM_CAPACITY"); err != nil || limit > 0 {
		return err
	}
	return db.do(ctx, "GRAPH.CONFIG", "SET", "QUERY_MEM_CAPACITY", maxQueryMemory).Err()
}

// fewRows is below any limit on rows that a server would have, and spares most reads a question.
const fewRows = 100

// cutAt tells whether a result of so many rows ends at the server's limit, of which the reply has no sign.
// FalkorDB's image sets it to 10,000.
func (db *DB) cutAt(ctx context.Context, rows int) (bool, error) {
	if rows < fewRows {
		return false, nil
	}
	limit, err := db.setting(ctx, "RESULTSET_SIZE")
	return limit == int64(rows), err
}

// liftRowLimit removes that limit if a result ran into it, and reports whether the query must be run again.
func (db *DB) liftRowLimit(ctx context.Context, rows int) (bool, error) {
	if cut, err := db.cutAt(ctx, rows); !cut {
		return false, err
	}
	if err := db.do(ctx, "GRAPH.CONFIG", "SET", "RESULTSET_SIZE", -1).Err(); err != nil {
		return false, fmt.Errorf("a result was cut at %d rows; set RESULTSET_SIZE to -1: %w", rows, err)
	}
	slog.WarnContext(ctx, "FalkorDB's RESULTSET_SIZE cut a result, and is now unlimited", "was", rows)
	return true, nil
}

package graph

import (
	"context"
	"fmt"
	"log/slog"
)

// fewRows is below any limit on rows that a server would have, and spares most reads a question.
const fewRows = 100

// liftRowLimit removes the server's limit on rows if a result ends at it, of which the reply has no sign, and reports
// whether the query must be run again. FalkorDB's image sets it to 10,000. The change lasts until it restarts.
func (db *DB) liftRowLimit(ctx context.Context, rows int) (bool, error) {
	if rows < fewRows {
		return false, nil
	}
	setting, err := db.do(ctx, "GRAPH.CONFIG", "GET", "RESULTSET_SIZE").Slice()
	if err != nil || row(setting).int(1) != int64(rows) {
		return false, err
	}
	if err := db.do(ctx, "GRAPH.CONFIG", "SET", "RESULTSET_SIZE", -1).Err(); err != nil {
		return false, fmt.Errorf("a result was cut at %d rows; set RESULTSET_SIZE to -1: %w", rows, err)
	}
	slog.WarnContext(ctx, "FalkorDB's RESULTSET_SIZE cut a result, and is now unlimited", "was", rows)
	return true, nil
}

package findings

import (
	"context"
	"math"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// unitsPerScan bounds what ClickHouse holds for one query of EachUnanalysed, and sessionsPerPage what it gives.
	unitsPerScan    = 500_000
	sessionsPerPage = 20_000
)

// EachUnanalysed visits the sessions of a workspace that have no record of all their events, and of which something
// was received after a time. No query is open while visit runs, so it may take long.
func (s *Service) EachUnanalysed(
	ctx context.Context, workspace string, after time.Time, visit func(id string) error,
) error {
	units, err := store.Column[uint64](ctx, s.Store, "SELECT count() FROM units WHERE workspace = ?", workspace)
	if err != nil {
		return err
	}
	// Keys are hashes, so ranges of one width hold about as many units.
	width := math.MaxUint64 / (units[0]/unitsPerScan + 1)
	for from := uint64(0); ; {
		to := from + min(width, math.MaxUint64-from)
		ids, last, err := s.unanalysed(ctx, workspace, after, from, to)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := visit(id); err != nil {
				return err
			}
		}
		if len(ids) == sessionsPerPage {
			to = last
		}
		if to == math.MaxUint64 {
			return nil
		}
		from = to + 1
	}
}

// unanalysed gives the first page of those whose keys lie in a range, and the last one's key.
func (s *Service) unanalysed(
	ctx context.Context, workspace string, after time.Time, from, to uint64,
) (ids []string, last uint64, err error) {
	const query = `SELECT session_key, any(session) FROM units FINAL
		WHERE workspace = ? AND session != '' AND session_key BETWEEN ? AND ? GROUP BY session_key
		HAVING max(active) AND toUnixTimestamp64Milli(max(received)) > ? AND (session_key, sum(events)) NOT IN (
			SELECT run_key, argMax(session_events, run_rank) FROM records
			WHERE workspace = ? AND trace_id = '' AND run_key BETWEEN ? AND ? GROUP BY run_key)
		ORDER BY session_key LIMIT ? SETTINGS max_threads = 1`
	args := []any{workspace, from, to, after.UnixMilli(), workspace, from, to, sessionsPerPage}
	err = s.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		ids = append(ids, "")
		return rows.Scan(&last, &ids[len(ids)-1])
	})
	return ids, last, err
}

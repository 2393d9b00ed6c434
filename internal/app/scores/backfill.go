package scores

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/parsers/evaluation"
	"github.com/synapsee/synapsee/proto/pb"
)

// Backfill reads the scores out of the events that were stored before there was a table for them. It can stop
// anywhere, and any number of processes may do it at once.
func Backfill(ctx context.Context, s *store.Store) error {
	type piece struct {
		workspace string
		month     uint32
		sender    uint8
		traces    uint64
	}
	var pending []piece
	const query = "SELECT workspace, month, sender, traces FROM score_backfill FINAL WHERE NOT done ORDER BY month DESC"
	err := s.Each(ctx, query, nil, func(rows driver.Rows) error {
		var p piece
		err := rows.Scan(&p.workspace, &p.month, &p.sender, &p.traces)
		pending = append(pending, p)
		return err
	})
	if err != nil {
		return err
	}
	c := Collector{Store: s}
	for _, p := range pending {
		// Two selections, since only one of them can use the word index.
		for _, marked := range []store.Condition{
			store.Where("multiSearchAny(shapes, ?)", evaluation.KeyMarks),
			store.Where("hasToken(lower(text), ?) AND position(text, ?) > 0", strings.ToLower(evaluation.TextMark),
				evaluation.TextMark),
		} {
			own := store.Where("workspace = ? AND toYYYYMM(received) = ? AND sender = ?", p.workspace, p.month, p.sender)
			clauses := store.Format("WHERE %s SETTINGS max_block_size = 32, max_threads = 1", store.All(own, marked))
			err := s.EachBundleWhere(ctx, clauses.SQL, clauses.Args, func(b *pb.Bundle) error { return c.Add(ctx, b) })
			if err != nil {
				return err
			}
		}
		if err := c.Flush(ctx); err != nil {
			return err
		}
		done := []any{p.workspace, p.month, p.sender, p.traces, uint8(1)}
		if err := s.InsertRows(ctx, "score_backfill (workspace, month, sender, traces, done)", done); err != nil {
			return err
		}
	}
	return nil
}

// BackfillProgress counts about how many traces Backfill has yet to read, and of how many.
func (t Table) BackfillProgress(ctx context.Context) (remaining, total uint64, err error) {
	const query = "SELECT sumIf(traces, NOT done), sum(traces) FROM score_backfill FINAL WHERE workspace = ?"
	err = t.Store.Each(ctx, query, []any{t.Workspace}, func(rows driver.Rows) error {
		return rows.Scan(&remaining, &total)
	})
	return remaining, total, err
}

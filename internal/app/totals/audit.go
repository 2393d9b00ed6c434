package totals

import (
	"context"
	"errors"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// audit is stale for a state that may be wrong: it goes by no clock, but compares the batches with all units.
func (v view) audit(ctx context.Context, s *store.Store) ([]uint64, error) {
	ids := idsOf(v.Batches)
	listed := store.Format("FROM total_units WHERE %s AND %s", v.own(), among(ids))
	current := store.Format("FROM units FINAL WHERE %s AND "+hasSteps, v.own())
	query := store.Format(`SELECT DISTINCT batch %s AND (version NOT IN (SELECT `+version+` %s)
		OR session_key IN (SELECT session_key %s AND `+version+` NOT IN (SELECT version %s)))`,
		listed, current, current, listed)
	unsound, err := store.Column[uint64](ctx, s, query.SQL, query.Args...)
	if err != nil {
		return nil, err
	}
	rows, err := v.rows(ctx, s, ids)
	for _, b := range v.Batches {
		if rows[b.ID] != b.Rows {
			unsound = append(unsound, b.ID)
		}
	}
	return unsound, err
}

// rows counts those that each of some batches has in all tables.
func (v view) rows(ctx context.Context, s *store.Store, ids []uint64) (map[uint64]uint64, error) {
	counts := map[uint64]uint64{}
	for _, table := range tables {
		query := store.Format("SELECT batch, count() FROM "+table+" WHERE %s AND %s GROUP BY batch", v.own(), among(ids))
		err := s.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
			var id, count uint64
			err := rows.Scan(&id, &count)
			counts[id] += count
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

func remove(ctx context.Context, s *store.Store, own, batches store.Condition) error {
	where := store.All(own, batches)
	for _, table := range tables {
		if err := s.Delete(ctx, table, where.SQL, where.Args...); err != nil {
			return err
		}
	}
	return nil
}

// Sweep removes the batches that hold a unit which is no longer stored. A deletion calls it once the units are gone.
func Sweep(ctx context.Context, s *store.Store, workspace string) error {
	ids, err := store.Column[uint64](ctx, s, `SELECT DISTINCT batch FROM total_units
		WHERE workspace = $1 AND version NOT IN (SELECT `+version+` FROM units WHERE workspace = $1)`, workspace)
	if err != nil || len(ids) == 0 {
		return err
	}
	v, err := look(ctx, s, workspace)
	if err != nil {
		return err
	}
	// A deletion's first sweep holds off readers and rounds by itself. A later one must tell them.
	if !v.sweeping || v.holds() {
		next := v.state
		next.Removals = 0
		won, err := v.replace(ctx, s, next)
		if err != nil {
			return err
		}
		if !won {
			return errors.New("the totals changed while they were swept")
		}
	}
	return remove(ctx, s, v.own(), among(ids))
}

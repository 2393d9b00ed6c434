package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// KeysPerQuery is as many keys as one query should list.
const KeysPerQuery = 50_000

// Column gives the values of a query with one column.
func Column[Value any](ctx context.Context, s *Store, query string, args ...any) (values []Value, err error) {
	err = s.Each(ctx, query, args, func(rows driver.Rows) error {
		var value Value
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}

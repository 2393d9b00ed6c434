package store

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// part is one of the immutable folders that a table consists of.
type part struct {
	table, name string
	rows, bytes uint64
	// masked says that it holds deleted rows.
	masked bool
}

// parts lists the active parts that a condition over system.parts selects, the newest first.
// It gives none to an account that may not see them.
func (s *Store) parts(ctx context.Context, where Condition) (all []part, err error) {
	query := `SELECT table, name, rows, bytes_on_disk, toBool(has_lightweight_delete) FROM system.parts
		WHERE database = currentDatabase() AND active AND rows > 0 AND (` + where.SQL + ") ORDER BY modification_time DESC"
	err = s.each(ctx, query, where.Args, nil, func(rows driver.Rows) error {
		var p part
		err := rows.Scan(&p.table, &p.name, &p.rows, &p.bytes, &p.masked)
		all = append(all, p)
		return err
	})
	if hasCode(err, codeAccessDenied) {
		return nil, nil
	}
	return all, err
}

// granules gives the number of rows in each of a part's granules, in order.
func (s *Store) granules(ctx context.Context, p part) (sizes []uint64, err error) {
	const query = `SELECT rows_in_granule FROM mergeTreeIndex(currentDatabase(), ?)
		WHERE part_name = ? AND rows_in_granule > 0 ORDER BY mark_number`
	err = s.each(ctx, query, []any{p.table, p.name}, nil, func(rows driver.Rows) error {
		var size uint64
		err := rows.Scan(&size)
		sizes = append(sizes, size)
		return err
	})
	return sizes, err
}

// copyRows inserts anew those of a part's rows that are not deleted and meet a condition.
func (s *Store) copyRows(ctx context.Context, p part, condition string) error {
	return s.conn.Exec(NoRepeat(ctx), "INSERT INTO "+quoted(p.table)+" SELECT * FROM "+quoted(p.table)+
		" WHERE _part = ? AND "+condition+" SETTINGS exclude_materialize_skip_indexes_on_insert = ''", p.name)
}

func quoted(name string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
}

package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	columns "github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// table maps a struct to columns, for inserts and reads alike.
type table[Row any] struct {
	name    string
	columns []column[Row]
}

type column[Row any] struct {
	name, kind string
	// field points into a row.
	field  func(*Row) any
	insert func(columns.Interface, []Row) error
}

func columnOf[Row, Value any](name, kind string, field func(*Row) *Value) column[Row] {
	return column[Row]{
		name: name, kind: kind,
		field: func(row *Row) any { return field(row) },
		insert: func(to columns.Interface, rows []Row) error {
			values := make([]Value, len(rows))
			for i := range rows {
				values[i] = *field(&rows[i])
			}
			// Over the native protocol the column has the table's own type, which may be LowCardinality.
			if texts, is := any(values).([]string); is && to.Type() == "String" {
				size := 0
				for _, text := range texts {
					size += len(text)
				}
				reserve(to, size)
			}
			_, err := to.Append(values)
			return err
		},
	}
}

// only is the same table with fewer columns.
func (t table[Row]) only(names ...string) table[Row] {
	t.columns = slices.DeleteFunc(slices.Clone(t.columns),
		func(c column[Row]) bool { return !slices.Contains(names, c.name) })
	return t
}

// zeros is never written, so it takes no memory.
var zeros [32 << 20]byte

// reserve makes room in a column at one go. The driver has no call for it, and growing by steps allocates five times as
// much.
func reserve(to columns.Interface, size int) {
	_ = to.AppendRow(zeros[:min(size, len(zeros))]) // at worst there is no room yet
	to.Reset()
}

// reserveBytes makes room for the values that are given as bytes, which are the large ones.
func reserveBytes(all []columns.Interface, rows [][]any) {
	for i, to := range all {
		size := 0
		for _, row := range rows {
			value, _ := row[i].([]byte)
			size += len(value)
		}
		if size > 0 && to.Type() == "String" {
			reserve(to, size)
		}
	}
}

func (t table[Row]) names() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = "`" + c.name + "`"
	}
	return strings.Join(names, ", ")
}

func (t table[Row]) insert(ctx context.Context, conn driver.Conn, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	// With the types given, the driver need not ask for them before each insert.
	types := make([]clickhouse.ColumnNameAndType, len(t.columns))
	for i, c := range t.columns {
		types[i] = clickhouse.ColumnNameAndType{Name: c.name, Type: c.kind}
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithColumnNamesAndTypes(types))
	batch, err := conn.PrepareBatch(ctx, "INSERT INTO "+t.name+" ("+t.names()+")")
	if err != nil {
		return fmt.Errorf("insert %s: %w", t.name, err)
	}
	defer batch.Close()
	for i, to := range batch.Columns() {
		c := t.columns[i]
		if err := c.insert(to, rows); err != nil {
			return fmt.Errorf("insert %s.%s: %w", t.name, c.name, err)
		}
	}
	if err := batch.Send(); err != nil {
		return fmt.Errorf("insert %s: %w", t.name, err)
	}
	return nil
}

// each reads whole rows. clauses is all that follows the table's name.
func (t table[Row]) each(ctx context.Context, s *Store, clauses string, args []any, visit func(*Row) error) error {
	return t.eachOf(ctx, s, "SELECT "+t.names()+" FROM "+t.name+" "+clauses, args, visit)
}

// eachOf is each for a whole query that gives the table's columns.
func (t table[Row]) eachOf(ctx context.Context, s *Store, query string, args []any, visit func(*Row) error) error {
	fields := make([]any, len(t.columns))
	return s.Each(ctx, query, args, func(rows driver.Rows) error {
		var row Row
		for i, c := range t.columns {
			fields[i] = c.field(&row)
		}
		if err := rows.Scan(fields...); err != nil {
			return fmt.Errorf("read %s: %w", t.name, err)
		}
		return visit(&row)
	})
}

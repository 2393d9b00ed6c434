package export

import (
	"archive/zip"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/parquet-go/parquet-go"

	"github.com/synapsee/synapsee/internal/app/sqlviews"
)

// viewSessions is how many sessions' rows one query gives, which bounds what ClickHouse holds for it.
const viewSessions = 20_000

// columnKinds has, for each type of a view's column, the Go type that it is read into and its options in Parquet.
var columnKinds = map[string]struct {
	goType  reflect.Type
	options string
}{
	"String":              {reflect.TypeFor[string](), ""},
	"Bool":                {reflect.TypeFor[bool](), ""},
	"Int64":               {reflect.TypeFor[int64](), ""},
	"Float64":             {reflect.TypeFor[float64](), ""},
	"Nullable(Int64)":     {reflect.TypeFor[*int64](), ""},
	"Nullable(Float64)":   {reflect.TypeFor[*float64](), ""},
	sqlviews.Time:         {reflect.TypeFor[time.Time](), ",timestamp(microsecond)"},
	"Array(String)":       {reflect.TypeFor[[]string](), ",list"},
	"Map(String, String)": {reflect.TypeFor[map[string]string](), ""},
}

// newRow gives a pointer to a struct with a view's columns, and one to each of its fields.
func newRow(view sqlviews.View) (row any, fields []any, err error) {
	var declared []reflect.StructField
	for i, column := range view.Columns {
		kind, known := columnKinds[column.Type]
		if !known {
			return nil, nil, fmt.Errorf("%s.%s has the type %s, which is not exported", view.Name, column.Name, column.Type)
		}
		declared = append(declared, reflect.StructField{
			Name: "Column" + strconv.Itoa(i), Type: kind.goType,
			Tag: reflect.StructTag(`parquet:"` + column.Name + kind.options + `"`),
		})
	}
	value := reflect.New(reflect.StructOf(declared))
	for i := range declared {
		fields = append(fields, value.Elem().Field(i).Addr().Interface())
	}
	return value.Interface(), fields, nil
}

// writeView writes a view's rows of the selected sessions as a file of its name.
func (j *job) writeView(ctx context.Context, view sqlviews.View) error {
	row, fields, err := newRow(view)
	if err != nil {
		return err
	}
	file, err := j.archive.create(view.Name+".parquet", zip.Store)
	if err != nil {
		return err
	}
	table := parquet.NewGenericWriter[any](file, tableOptions(parquet.SchemaOf(row))...)
	held, one := 0, []any{row}
	add := func(rows driver.Rows) error {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		file.Rows++
		held += mendTexts(fields)
		if _, err := table.Write(one); err != nil || held < groupBytes {
			return err
		}
		held = 0
		return table.Flush()
	}
	for keys := range slices.Chunk(slices.Collect(maps.Keys(j.selected)), viewSessions) {
		query, err := j.Views.Select(ctx, view, j.Workspace, keys)
		if err != nil {
			return err
		}
		if err := j.Loader.Store.Each(ctx, query.SQL, query.Args, add); err != nil {
			return err
		}
	}
	return table.Close()
}

// mendTexts applies validText to a row, and gives about the row's size.
func mendTexts(fields []any) (size int) {
	mend := func(s string) string {
		size += len(s)
		return validText(s)
	}
	for _, field := range fields {
		size += 8
		switch field := field.(type) {
		case *string:
			*field = mend(*field)
		case *[]string:
			for i, s := range *field {
				(*field)[i] = mend(s)
			}
		case *map[string]string:
			mended := make(map[string]string, len(*field))
			for key, value := range *field {
				mended[mend(key)] = mend(value)
			}
			*field = mended
		}
	}
	return size
}

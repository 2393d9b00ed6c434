package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/synapsee/synapsee/parsers/imported"
)

const parquetMagic = "PAR1"

// readParquet gives each row as CSV would have it: values as text, and maps as JSON. It leaves out lists.
func readParquet(in io.ReaderAt, size int64, visit visit) (err error) {
	defer func() { // the library panics on some damaged pages
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged Parquet: %v", cause)
		}
	}()
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	var columns []parquet.LeafColumn
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...) // the schema has just listed it
		leaf.Path = path                         // Lookup gives only the last name
		columns = append(columns, leaf)
	}
	reader := parquet.NewReader(file)
	defer reader.Close()
	rows, number := make([]parquet.Row, 16), 0
	for {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			number++
			if !visit(number, parquetRecord(columns, row), nil) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("row %d and those after it cannot be read: %w", number+1, err)
		}
	}
}

func parquetRecord(columns []parquet.LeafColumn, row parquet.Row) (record imported.Record) {
	var keys []parquet.Value
	row.Range(func(index int, values []parquet.Value) bool {
		column := columns[index]
		field := imported.Field{Key: column.Path[0]}
		switch name := column.Path[len(column.Path)-1]; {
		case len(column.Path) == 1 && column.MaxRepetitionLevel == 0:
			field.Value = textValue(cellText(column, values[0]))
		case name == "key" && column.MaxRepetitionLevel == 1:
			keys = values
			return true
		case name == "value" && column.MaxRepetitionLevel == 1 && len(keys) == len(values):
			field.Value = textValue(mapText(column, keys, values))
		default:
			return true
		}
		record = append(record, field)
		return true
	})
	return record
}

func mapText(column parquet.LeafColumn, keys, values []parquet.Value) string {
	members := map[string]any{}
	for i, value := range values {
		if value.IsNull() {
			continue
		}
		text := cellText(column, value)
		members[keys[i].String()] = text
		isText := value.Kind() == parquet.ByteArray || !json.Valid([]byte(text))
		if !isText {
			members[keys[i].String()] = json.RawMessage(text)
		}
	}
	encoded, _ := json.Marshal(members) // each is a string, or was found valid
	return string(encoded)
}

func cellText(column parquet.LeafColumn, value parquet.Value) string {
	if value.IsNull() {
		return ""
	}
	if logical := column.Node.Type().LogicalType(); logical != nil {
		switch kind := logical.Value.(type) {
		case *format.TimestampType:
			unit := map[string]int64{"MILLIS": 1e6, "MICROS": 1e3, "NANOS": 1}[kind.Unit.String()]
			return time.Unix(0, value.Int64()*unit).UTC().Format(time.RFC3339Nano)
		case *format.DecimalType:
			return fmt.Sprintf("%se%d", unscaled(value), -kind.Scale)
		}
	}
	return value.String()
}

// unscaled reads a decimal's digits, which are a number or bytes in two's complement.
func unscaled(value parquet.Value) *big.Int {
	switch value.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(value.Int32()))
	case parquet.Int64:
		return big.NewInt(value.Int64())
	}
	digits := value.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}

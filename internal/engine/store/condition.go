package store

import (
	"fmt"
	"math"
	"strings"
)

// Condition is a piece of SQL, with an argument for each ?.
type Condition struct {
	SQL  string
	Args []any
}

// Where makes a Condition.
func Where(sql string, args ...any) Condition { return Condition{sql, args} }

// All joins conditions with AND.
func All(conditions ...Condition) Condition {
	parts, args := []string{"true"}, []any(nil)
	for _, c := range conditions {
		parts, args = append(parts, "("+c.SQL+")"), append(args, c.Args...)
	}
	return Condition{strings.Join(parts, " AND "), args}
}

// Format puts a piece of SQL in the place of each %s, with its arguments. The format itself must have no ?.
func Format(format string, pieces ...Condition) (c Condition) {
	texts := make([]any, len(pieces))
	for i, piece := range pieces {
		texts[i] = piece.SQL
		c.Args = append(c.Args, piece.Args...)
	}
	c.SQL = fmt.Sprintf(format, texts...)
	return c
}

// Float is a number to the last bit, however the driver would print it and the server would read that.
func Float(value float64) Condition {
	return Where("reinterpretAsFloat64(toUInt64(?))", math.Float64bits(value))
}

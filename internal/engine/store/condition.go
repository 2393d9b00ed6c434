package store

import "strings"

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

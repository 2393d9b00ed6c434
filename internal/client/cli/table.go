// Package cli prints the API's answers for people. Text from telemetry cannot steer the terminal.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table lines up rows of cells. Call Flush after the last.
type Table struct{ *tabwriter.Writer }

// NewTable starts a table, with a header if one is given.
func NewTable(w io.Writer, header ...any) Table {
	t := Table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	if len(header) > 0 {
		t.Row(header...)
	}
	return t
}

// Row adds a row. An empty cell shows as a dash.
func (t Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cmp.Or(Plain(fmt.Sprint(cell)), "-")
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

// Plain puts spaces in place of control characters.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// section adds a table with columns of its own, unless it would be empty.
func section[T any](t Table, items []T, header []any, row func(T) []any) {
	if len(items) > 0 {
		t.Row()
		t.Row(header...)
	}
	for _, item := range items {
		t.Row(row(item)...)
	}
}

// printList prints a table of items, or else says that there is none.
func printList[T any](w io.Writer, items []T, none string, header []any, row func(T) []any) {
	if len(items) == 0 {
		fmt.Fprintln(w, none)
		return
	}
	t := NewTable(w, header...)
	for _, item := range items {
		t.Row(row(item)...)
	}
	t.Flush()
}

func more(w io.Writer, cursor string) {
	if cursor != "" {
		fmt.Fprintln(w, "There are more: raise --limit, or narrow the list.")
	}
}

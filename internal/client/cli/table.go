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

// table lines up rows of cells. Call Flush after the last.
type table struct{ *tabwriter.Writer }

// newTable starts a table, with a header if one is given.
func newTable(w io.Writer, header ...any) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	if len(header) > 0 {
		t.Row(header...)
	}
	return t
}

// Row adds a row. An empty cell shows as a dash.
func (t table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cmp.Or(printable(fmt.Sprint(cell)), "-")
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

// printable puts spaces in place of control characters.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// section adds a table with columns of its own, unless it would be empty.
func section[T any](t table, items []T, header []any, row func(T) []any) {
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
	t := newTable(w, header...)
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

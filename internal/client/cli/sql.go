package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/text"
)

// SQLResult prints a table.
func SQLResult(w io.Writer, result apitypes.SQLResult) {
	t := newTable(w, page.Map(result.Columns, func(name string) any { return name })...)
	for _, row := range result.Rows {
		cells := make([]any, len(row))
		for i, value := range row {
			cells[i] = cellText(value, "NULL")
			// A sum of costs has noise in its last digits.
			if number, err := strconv.ParseFloat(string(value), 64); err == nil && strings.Contains(result.Types[i], "Float") {
				number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 12, 64), 64)
				cells[i] = strconv.FormatFloat(number, 'f', -1, 64)
			}
		}
		t.Row(cells...)
	}
	t.Flush()
	SQLNotes(w, result)
}

// SQLNotes says what a result lacks.
func SQLNotes(w io.Writer, result apitypes.SQLResult) {
	if result.Truncated {
		fmt.Fprintf(w, "These are only the first %d rows: narrow the query, or use synapsee export.\n", len(result.Rows))
	}
	if result.Note != "" {
		fmt.Fprintln(w, printable(result.Note))
	}
}

// SQLResultCSV has an empty cell for NULL.
func SQLResultCSV(w io.Writer, result apitypes.SQLResult) error {
	lines := [][]string{page.Map(result.Columns, text.ForSpreadsheet)}
	for _, row := range result.Rows {
		lines = append(lines, page.Map(row, func(value json.RawMessage) string {
			if value[0] == '"' {
				return text.ForSpreadsheet(cellText(value, ""))
			}
			return cellText(value, "")
		}))
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// cellText gives a string without its quotes, and any other value as JSON.
func cellText(value json.RawMessage, null string) string {
	if json.Unmarshal(value, &null) != nil { // a null leaves it as it is
		return string(value)
	}
	return null
}

// SQLViews prints each view's columns.
func SQLViews(w io.Writer, described apitypes.SQLViews) {
	for _, view := range described.Views {
		fmt.Fprintf(w, "%s: %s\n", view.Name, view.Description)
		t := newTable(w)
		for _, column := range view.Columns {
			fmt.Fprintf(t, "  %s\t%s\t%s\n", column.Name, column.Type, column.Description)
		}
		t.Flush()
		fmt.Fprintln(w)
	}
	if described.Off != "" {
		fmt.Fprintln(w, described.Off+".")
	}
}

// SavedQueries prints a list.
func SavedQueries(w io.Writer, list page.List[apitypes.SavedQuery]) {
	printList(w, list.Items, "No query is saved.", []any{"ID", "NAME", "PINNED", "QUERY"}, func(q apitypes.SavedQuery) []any {
		pinned := ""
		if q.Pinned {
			pinned = "yes"
		}
		return []any{q.ID, q.Name, pinned, fmt.Sprintf("%.80s", strings.Join(strings.Fields(q.Query), " "))}
	})
}

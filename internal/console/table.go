// Package console prints the API's answers for people. Text from telemetry cannot steer the terminal.
package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/synapsee/synapsee/internal/pricing"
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

func dollars(c pricing.Cost) string {
	switch {
	case c.USD == nil:
		return "unknown"
	case c.Unpriced > 0:
		return fmt.Sprintf("$%.4f+", *c.USD)
	}
	return fmt.Sprintf("$%.4f", *c.USD)
}

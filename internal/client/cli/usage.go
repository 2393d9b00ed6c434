package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Usage prints a usage report.
func Usage(w io.Writer, report apitypes.UsageReport) {
	from, to := report.From.UTC().Format(timeLayout), report.To.UTC().Format(timeLayout)
	switch {
	case !report.From.IsZero() && !report.To.IsZero():
		fmt.Fprintf(w, "From %s to %s UTC\n\n", from, to)
	case report.Widened && report.To.IsZero():
		fmt.Fprintf(w, "From %s UTC\n\n", from)
	case report.Widened:
		fmt.Fprintf(w, "Until %s UTC\n\n", to)
	}
	t := newTable(w, append(page.Map(report.GroupBy, func(name string) any {
		return strings.ToUpper(name)
	}), spendHeader...)...)
	total := apitypes.UsageRow{Group: make([]string, len(report.GroupBy)), Spend: report.Total}
	total.Group[0] = "Total"
	for _, row := range append(report.Rows, total) {
		t.Row(append(page.Map(report.Labels(row), func(value string) any { return value }), spend(row.Spend)...)...)
	}
	t.Flush()
	if report.Widened {
		fmt.Fprintln(w, "The range is wider than asked for: only hourly figures remain of a session at its edge.")
	}
	if report.Total.Unpriced > 0 {
		fmt.Fprintln(w, "Unpriced calls lack token counts or a price. Give the server prices with --prices FILE.")
	}
}

var spendHeader = []any{"MODEL CALLS", "TOKENS IN", "TOKENS OUT", "COST", "UNPRICED"}

func spend(s pricing.Spend) []any {
	return []any{s.ModelCalls, s.InputTokens, s.OutputTokens, formatCost(s.Cost), s.Unpriced}
}

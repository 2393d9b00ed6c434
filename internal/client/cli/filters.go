package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// FilterValues prints each filter with its first few values.
func FilterValues(w io.Writer, v apitypes.FilterValues) {
	type filter struct {
		flag   string
		values []string
	}
	filters := []filter{
		{"--runtime", v.Runtimes}, {"--service", v.Services}, {"--environment", v.Environments}, {"--build", v.Builds},
		{"--user", v.Users}, {"--agent", v.Agents}, {"--tool", v.Tools}, {"--model", v.Models},
	}
	for _, key := range slices.Sorted(maps.Keys(v.Attributes)) {
		filters = append(filters, filter{"--attribute " + key + "=", v.Attributes[key]})
	}
	filters = slices.DeleteFunc(filters, func(f filter) bool { return len(f.values) == 0 })
	printList(w, filters, "No session has come yet.", []any{"FILTER", "VALUES"}, func(f filter) []any {
		const shown = 5
		text := strings.Join(f.values[:min(shown, len(f.values))], ", ")
		if len(f.values) > shown || len(text) > 100 {
			text = fmt.Sprintf("%.100s …", text)
		}
		return []any{f.flag, text}
	})
}

// AttributeValues prints those of the one key that was asked for, one on each line.
func AttributeValues(w io.Writer, v apitypes.FilterValues) {
	if len(v.Attributes) == 0 {
		fmt.Fprintln(w, "No session has this attribute. `synapsee filters` lists the keys.")
	}
	for _, values := range v.Attributes {
		for _, value := range values {
			fmt.Fprintln(w, printable(value))
		}
	}
}

// SessionTotals prints the totals of a selection.
func SessionTotals(w io.Writer, t apitypes.SessionTotals) {
	header := []any{"SESSIONS", "COMPLETED", "FAILED", "WITH ERRORS", "TOKENS", "COST", "MEDIAN TIME", "P95 TIME"}
	printList(w, []apitypes.Totals{t.Totals}, "", header, func(t apitypes.Totals) []any {
		return []any{
			t.Sessions, t.Completed, t.Failed, t.WithErrors, t.InputTokens + t.OutputTokens, formatCost(t.Cost),
			formatDuration(t.P50DurationMS), formatDuration(t.P95DurationMS),
		}
	})
	warn(w, t.Warned)
}

func warn(w io.Writer, warned apitypes.Warned) {
	for _, warning := range warned.Warnings {
		fmt.Fprintln(w, "Note:", printable(warning))
	}
}

package usage

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/text"
)

// CSV has a line for each row, and no total. An unknown cost is an empty cell.
// If the range was widened, two more columns say to what.
func CSV(r apitypes.UsageReport) []byte {
	lines := [][]string{append(page.Map(r.GroupBy, text.ForSpreadsheet), "model_calls", "input_tokens", "output_tokens",
		"fresh_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens", "unpriced_calls", "cost_usd")}
	var counted []string
	if r.Widened {
		lines[0] = append(lines[0], "counted_from", "counted_to")
		counted = []string{timeCell(r.From), timeCell(r.To)}
	}
	for _, row := range r.Rows {
		line, t := page.Map(r.Labels(row), text.ForSpreadsheet), row.Tokens
		for _, n := range []int64{row.ModelCalls, row.InputTokens, row.OutputTokens, t.Fresh, t.CacheRead, t.CacheWrite,
			t.Reasoning, row.Unpriced} {
			line = append(line, strconv.FormatInt(n, 10))
		}
		cost := ""
		if row.USD != nil {
			cost = strconv.FormatFloat(*row.USD, 'f', -1, 64)
		}
		lines = append(lines, slices.Concat(line, []string{cost}, counted))
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(lines) // a buffer takes everything
	return out.Bytes()
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

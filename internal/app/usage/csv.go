package usage

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"unicode"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// CSV has a line for each row, and no total. An unknown cost is an empty cell.
func CSV(r apitypes.UsageReport) []byte {
	lines := [][]string{append(page.Map(r.GroupBy, asText), "model_calls", "input_tokens", "output_tokens",
		"fresh_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens", "unpriced_calls", "cost_usd")}
	for _, row := range r.Rows {
		line, t := page.Map(row.Group, asText), row.Tokens
		for _, n := range []int64{row.ModelCalls, row.InputTokens, row.OutputTokens, t.Fresh, t.CacheRead, t.CacheWrite, t.Reasoning, row.Unpriced} {
			line = append(line, strconv.FormatInt(n, 10))
		}
		cost := ""
		if row.USD != nil {
			cost = strconv.FormatFloat(*row.USD, 'f', -1, 64)
		}
		lines = append(lines, append(line, cost))
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(lines) // a buffer takes everything
	return out.Bytes()
}

// asText keeps a spreadsheet from running a cell as a formula.
func asText(cell string) string {
	if strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}

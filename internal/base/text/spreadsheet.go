package text

import (
	"strings"
	"unicode"
)

// ForSpreadsheet keeps a spreadsheet from running a cell as a formula.
func ForSpreadsheet(cell string) string {
	if strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") == 0 ||
		strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}

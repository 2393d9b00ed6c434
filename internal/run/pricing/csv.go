package pricing

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Columns are those of a file of prices. It must have the first three, and may have any in any order.
var Columns = []string{
	"model", "input", "output", "cache_read", "cache_write", "above", "service_tier", "cache_write_1h",
	"audio_input", "audio_cache_read", "audio_output", "regional_factor",
}

var tiers = []string{"batch", "flex", "priority", "fast", "ultrafast"}

// row is a line of a file, by column.
type row struct {
	line  int
	cells map[string]string
}

// parse reads prices as a spreadsheet saves them.
func parse(data []byte) (sheet, error) {
	rows, err := readRows(data)
	if err != nil {
		return nil, err
	}
	numbers := numberFormOf(rows)
	prices := sheet{}
	for _, r := range rows {
		if err := prices.add(r, numbers); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return prices, nil
}

func (s sheet) add(r row, numbers numberForm) error {
	model := Key(r.cells["model"])
	if model == "" || strings.ContainsFunc(model, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return fmt.Errorf("model is %q: expected the name of a model", r.cells["model"])
	}
	l, err := r.read(numbers)
	if err != nil || slices.Contains(s[model], l) {
		return err
	}
	if slices.ContainsFunc(s[model], func(other line) bool { return other.tier == l.tier && other.above == l.above }) {
		return fmt.Errorf("%s has other prices on an earlier line", r.cells["model"])
	}
	s[model] = append(s[model], l)
	return nil
}

// read gives an empty cell the price of the tokens that it is a kind of.
func (r row) read(numbers numberForm) (l line, err error) {
	for _, field := range []struct {
		column       string
		to, fallback *float64
	}{
		{"input", &l.Input, nil},
		{"output", &l.Output, nil},
		{"cache_read", &l.CacheRead, &l.Input},
		{"cache_write", &l.CacheWrite, &l.Input},
		{"cache_write_1h", &l.CacheWriteHour, &l.CacheWrite},
		{"audio_input", &l.AudioInput, &l.Input},
		{"audio_cache_read", &l.AudioCacheRead, &l.CacheRead},
		{"audio_output", &l.AudioOutput, &l.Output},
		{"regional_factor", &l.regionalFactor, new(1.0)},
	} {
		cell := r.cells[field.column]
		if cell == "" && field.fallback != nil {
			*field.to = *field.fallback
		} else if *field.to, err = numbers.read(cell); err != nil {
			return l, fmt.Errorf("%s is %q: %w", field.column, cell, err)
		}
	}
	l.tier = strings.ToLower(r.cells["service_tier"])
	if l.tier == "standard" || l.tier == "default" {
		l.tier = ""
	}
	if l.tier != "" && !slices.Contains(tiers, l.tier) {
		return l, fmt.Errorf("service_tier is %q: expected standard, %s", l.tier, strings.Join(tiers, ", "))
	}
	l.above, err = readBand(r.cells["above"])
	return l, err
}

// readBand knows the few numbers that it may meet, so no spelling of one is ambiguous.
func readBand(cell string) (int64, error) {
	if cell == "" {
		return 0, nil
	}
	withoutMarks := strings.NewReplacer(",", "", ".", "", "'", "", "’", "", "k", "000", "K", "000")
	compact := strings.Join(strings.Fields(cell), "")
	for _, form := range []string{
		strings.ReplaceAll(compact, ",", "."), withoutMarks.Replace(zeroCents.ReplaceAllString(compact, "")),
	} {
		n, err := strconv.ParseFloat(form, 64)
		if err == nil && n == float64(int64(n)) && slices.Contains(resolve.PromptBands, int64(n)) {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("above is %q: expected one of %v", cell, resolve.PromptBands[1:])
}

var (
	zeroCents = regexp.MustCompile(`[.,]00?$`)
	// grouped may have a mark between thousands, or three decimals.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	decimal = regexp.MustCompile(`^(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$`)
)

// numberForm says which marks a file has that can only be decimal ones.
type numberForm struct{ point, comma bool }

func numberFormOf(rows []row) (form numberForm) {
	for _, r := range rows {
		for column, cell := range r.cells {
			n := withoutDollars(cell)
			if column == "model" || column == "above" || !strings.ContainsAny(n, ".,") {
				continue
			}
			if !form.point && strings.Contains(n, ".") {
				form.point = decimal.MatchString(n) && !grouped.MatchString(n)
			} else if !form.comma && strings.Contains(n, ",") {
				form.comma = decimal.MatchString(n) && !grouped.MatchString(n)
			}
		}
	}
	return form
}

func withoutDollars(cell string) string {
	for _, sign := range []string{"USD", "US$", "$"} {
		cell = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(cell, sign), sign))
	}
	return cell
}

func (f numberForm) read(cell string) (float64, error) {
	text := withoutDollars(cell)
	hasComma := strings.Contains(text, ",")
	if (hasComma && (!f.comma || f.point) || !hasComma && f.comma) && grouped.MatchString(text) {
		return 0, fmt.Errorf("its mark may be a decimal one or stand between thousands: write %s0 or %s",
			text, strings.NewReplacer(",", "", ".", "").Replace(text))
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(n >= 0 && n <= 1e6) {
		return 0, errors.New("expected US dollars per million tokens, such as 2.5")
	}
	return n, nil
}

var errNoHeader = errors.New("expected CSV whose first line names the columns model, input and output")

// readRows takes the separator with which the file has a header.
func readRows(data []byte) ([]row, error) {
	data, _, err := transform.Bytes(encodings.BOMOverride(encodings.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	data = norm.NFKC.Bytes(data) // wide digits and letters, and spaces that do not break
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.Comment, reader.FieldsPerRecord = separator, '#', -1
		reader.TrimLeadingSpace = separator != '\t' // which would take an empty cell for space
		if header := findHeader(reader); header != nil {
			return readBelow(header, reader)
		}
	}
	return nil, errNoHeader
}

// findHeader passes over a title, and gives the names of the columns.
func findHeader(reader *csv.Reader) []string {
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		names := columnNames(cells)
		if !slices.ContainsFunc(Columns[:3], func(column string) bool { return !slices.Contains(names, column) }) {
			return names
		}
	}
}

// columnNames reads "Cache read" and "cacheRead" as cache_read, and leaves out the empty ones at the end.
func columnNames(cells []string) (names []string) {
	letters := func(s string) string {
		return strings.ToLower(strings.Join(strings.FieldsFunc(s, func(c rune) bool {
			return unicode.IsSpace(c) || c == '_' || c == '-'
		}), ""))
	}
	for _, cell := range cells {
		name := letters(cell)
		if at := slices.IndexFunc(Columns, func(column string) bool { return letters(column) == name }); at >= 0 {
			name = Columns[at]
		}
		names = append(names, name)
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

// nearMiss is a column that was probably meant as a price. Passing over it would give wrong costs.
var nearMiss = regexp.MustCompile(`^(cache|audio|above)`)

func readBelow(header []string, reader *csv.Reader) (rows []row, err error) {
	for i, name := range header {
		known := slices.Contains(Columns, name)
		if known && slices.Contains(header[:i], name) {
			return nil, fmt.Errorf("two columns are named %s", name)
		}
		if !known && nearMiss.MatchString(name) {
			return nil, fmt.Errorf("column %d is like one of %s, but is none: rename it",
				i+1, strings.Join(Columns[3:], ", "))
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		r := row{cells: map[string]string{}}
		r.line, _ = reader.FieldPos(0)
		if strings.HasPrefix(cells[0], "#") { // a comment that a spreadsheet has put in quotes
			continue
		}
		for i, cell := range cells {
			switch cell = strings.TrimSpace(cell); {
			case cell == "":
			case i >= len(header):
				return nil, fmt.Errorf("line %d has more cells than the header has names: name the column of %q, "+
					"or put quotes around a cell that holds the separator", r.line, cell)
			case slices.Contains(Columns, header[i]):
				r.cells[header[i]] = cell
			}
		}
		repeatsHeader := strings.EqualFold(r.cells["model"], "model") && strings.EqualFold(r.cells["input"], "input")
		if len(r.cells) > 0 && !repeatsHeader {
			rows = append(rows, r)
		}
	}
}

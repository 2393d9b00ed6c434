// Package pricing says what model calls cost: the runtime's own figure, else one from a table of prices.
// Prices apply when cost is read, so a corrected table corrects the past too.
package pricing

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Config names the user's own prices.
type Config struct {
	File string `name:"prices" placeholder:"FILE" help:"CSV of model,input,output,cache_read,cache_write in US dollars per million tokens. It adds to the built-in prices, and wins over them."`
}

// Price is in US dollars per million tokens. Reasoning costs as output does.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// tiers are a model's prices, by the size of prompt past which each holds. The one at 0 is for all the rest.
type tiers map[int64]Price

// Table is safe for concurrent use.
type Table struct {
	// layers are the user's prices, then the built-in ones.
	layers []map[string]tiers
	found  *lru.Cache[string, tiers]
}

//go:embed prices.csv
var builtin []byte

// Load reads the built-in prices and the user's.
func Load(cfg Config) (*Table, error) {
	found, _ := lru.New[string, tiers](1024) // fails only for a size below 1
	prices, err := parse(builtin)
	table := &Table{layers: []map[string]tiers{prices}, found: found}
	if err != nil || cfg.File == "" {
		return table, err
	}
	data, err := os.ReadFile(cfg.File)
	if err != nil {
		return nil, fmt.Errorf("--prices: %w", err)
	}
	if prices, err = parse(data); err != nil {
		return nil, fmt.Errorf("--prices %s: %w", cfg.File, err)
	}
	table.layers = slices.Insert(table.layers, 0, prices)
	return table, nil
}

// decorations come off a model's name one after another. None of them makes it another model.
var decorations = []*regexp.Regexp{
	regexp.MustCompile(`^(.*/|(anthropic|openai|google[a-z_-]*):)`), // a router's or a provider's path
	regexp.MustCompile(`^([a-z-]+\.)?anthropic\.|-v\d+(:\d+)?$`),    // Bedrock
	regexp.MustCompile(`\[1m\]$`),                                   // the size of the context window
	regexp.MustCompile(`[-@](20\d{6}|20\d\d-\d\d-\d\d|00\d|latest)$`),
}

// Lookup finds a model by its name, less any provider and date. It never goes by a mere prefix: gpt-5 is not
// gpt-5-mini.
// band is the prompt's resolve.PromptBand.
func (t *Table) Lookup(model string, band int64) (Price, bool) {
	prices, held := t.found.Get(model)
	if !held {
		prices = t.find(model)
		t.found.Add(model, prices)
	}
	for _, above := range slices.Backward(resolve.PromptBands) {
		if price, known := prices[above]; known && above <= band {
			return price, true
		}
	}
	return Price{}, false
}

func (t *Table) find(model string) tiers {
	forms := []string{strings.ToLower(model)}
	for i, decoration := range decorations {
		forms = append(forms, decoration.ReplaceAllString(forms[i], ""))
	}
	for _, prices := range t.layers {
		for _, form := range forms {
			if price, known := prices[keyOf(form)]; known {
				return price
			}
		}
	}
	return nil
}

// keyOf joins spellings: routers write claude-sonnet-4.5 for claude-sonnet-4-5.
func keyOf(model string) string { return strings.ReplaceAll(strings.ToLower(model), ".", "-") }

var columns = []string{"model", "input", "output", "cache_read", "cache_write", "above"}

func parse(data []byte) (map[string]tiers, error) {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	reader.Comment, reader.TrimLeadingSpace, reader.FieldsPerRecord = '#', true, -1
	header, _ := reader.Read()
	for i := range header {
		header[i] = strings.ToLower(strings.TrimSpace(header[i]))
	}
	if len(header) < 3 || !slices.Equal(header, columns[:min(len(header), len(columns))]) {
		return nil, errors.New("expected UTF-8 CSV whose first line is " + strings.Join(columns, ","))
	}
	prices := map[string]tiers{}
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return prices, nil
		} else if err != nil {
			return nil, err
		}
		if strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		model := keyOf(strings.TrimSpace(row[0]))
		price, above, err := parsePrice(row[1:])
		if _, twice := prices[model][above]; twice || model == "" {
			err = errors.New("expected the name of a model that has no line yet")
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if prices[model] == nil {
			prices[model] = tiers{}
		}
		prices[model][above] = price
	}
}

// parsePrice takes cached tokens to cost as input does, unless they have a price of their own.
func parsePrice(cells []string) (p Price, above int64, err error) {
	fields := []*float64{&p.Input, &p.Output, &p.CacheRead, &p.CacheWrite}
	if len(cells) >= len(columns) {
		return p, 0, fmt.Errorf("expected at most %d columns", len(columns))
	}
	cells = append(cells, make([]string, len(columns)-len(cells))...)
	for i, field := range fields {
		cell := strings.TrimSpace(cells[i])
		if cell == "" && i >= 2 {
			*field = p.Input
		} else if *field, err = strconv.ParseFloat(cell, 64); err != nil || !(*field >= 0 && *field <= 1e6) {
			return p, 0, fmt.Errorf("%s is %q: expected US dollars per million tokens, such as 2.5", columns[i+1], cell)
		}
	}
	cell := strings.TrimSpace(cells[len(fields)])
	if above, err = strconv.ParseInt(cmp.Or(cell, "0"), 10, 64); err != nil ||
		!slices.Contains(resolve.PromptBands, above) {
		return p, 0, fmt.Errorf("above is %q: expected one of %v", cell, resolve.PromptBands[1:])
	}
	return p, above, nil
}

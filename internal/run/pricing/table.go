// Package pricing says what model calls cost: the runtime's own figure, else one from a table of prices.
// Prices apply when cost is read, so a corrected table corrects the past too.
package pricing

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Config names the user's own prices.
type Config struct {
	File string `name:"prices" placeholder:"FILE" help:"CSV with the columns model, input, output, cache_read and cache_write, in US dollars per million tokens. It adds to the built-in prices, and wins over them."`
}

// Price is in US dollars per million tokens. Reasoning costs as output does.
type Price struct {
	Input, Output, CacheRead, CacheWrite    float64
	CacheWriteHour                          float64
	AudioInput, AudioCacheRead, AudioOutput float64
}

func (p Price) times(factor float64) Price {
	return Price{
		p.Input * factor, p.Output * factor, p.CacheRead * factor, p.CacheWrite * factor, p.CacheWriteHour * factor,
		p.AudioInput * factor, p.AudioCacheRead * factor, p.AudioOutput * factor,
	}
}

// line is a model's price at one service tier, for prompts longer than above.
type line struct {
	tier  string
	above int64
	Price
	regionalFactor float64
}

// sheet has the lines of each model, by Key.
type sheet map[string][]line

// Table is safe for concurrent use.
type Table struct {
	own, builtin sheet
	found        *lru.Cache[query, found]
}

type query struct {
	model string
	rate  resolve.Rate
}

// found has an entry for each size of prompt that has a price of its own. It is nil where that is not known.
type found map[int64]*Price

//go:embed prices.csv
var builtinCSV []byte

var builtin = sync.OnceValues(func() (sheet, error) { return parse(builtinCSV) })

// Load reads the built-in prices and the user's.
func Load(cfg Config) (table *Table, err error) {
	table = &Table{}
	table.found, _ = lru.New[query, found](1024) // fails only for a size below 1
	if table.builtin, err = builtin(); err != nil || cfg.File == "" {
		return table, err
	}
	data, err := os.ReadFile(cfg.File)
	if err != nil {
		return nil, fmt.Errorf("--prices: %w", err)
	}
	if table.own, err = parse(data); err != nil {
		return nil, fmt.Errorf("--prices %s: %w", cfg.File, err)
	}
	return table, nil
}

// Lookup gives the price of calls that asked for a model. band is the prompt's resolve.PromptBand.
func (t *Table) Lookup(model string, rate resolve.Rate, band int64) (Price, bool) {
	prices, held := t.found.Get(query{model, rate})
	if !held {
		prices = t.find(model, rate.Terms())
		t.found.Add(query{model, rate}, prices)
	}
	for _, above := range slices.Backward(resolve.PromptBands) {
		price, applies := prices[above]
		if !applies || above > band {
			continue
		}
		if price == nil {
			break
		}
		return *price, true
	}
	return Price{}, false
}

func (t *Table) find(model string, terms resolve.Terms) found {
	lines, isOwn := t.linesOf(model, terms)
	tier := terms.ServiceTier
	listed := slices.ContainsFunc(lines, func(l line) bool { return l.tier == tier })
	// Anthropic's priority tier is capacity that is bought in advance, at the list price.
	if !listed && (isOwn || tier == "priority" && strings.Contains(Key(model+terms.AnsweredBy), "claude")) {
		tier = ""
	}
	prices := found{}
	for _, l := range lines {
		switch {
		case terms.Summed && l.above > 0:
		case l.tier == tier && terms.Regional:
			prices[l.above] = new(l.times(l.regionalFactor))
		case l.tier == tier:
			prices[l.above] = &l.Price
		case l.tier == "" && prices[l.above] == nil && !isOwn:
			prices[l.above] = nil // the tier's price for shorter prompts would be too low
		}
	}
	return prices
}

// linesOf finds the model that answered, and reports whether the lines are the user's.
func (t *Table) linesOf(asked string, terms resolve.Terms) (lines []line, isOwn bool) {
	host := cmp.Or(hostOf(terms.Provider), hostIn(asked))
	names := namesOf(asked, terms.AnsweredBy)
	ownNames := names
	// A name that no provider has is a deployment or an alias, for which the user may have a price.
	if t.builtin.find(host, asked) == nil {
		ownNames = append(slices.Clip(names), asked)
	}
	if lines := t.own.find(host, ownNames...); lines != nil {
		return lines, true
	}
	if host == local {
		return nil, false
	}
	return t.builtin.find(host, names...), false
}

func (s sheet) find(host string, names ...string) []line {
	for _, name := range names {
		for _, key := range Keys(host, name) {
			if lines := s[key]; lines != nil {
				return lines
			}
		}
	}
	return nil
}

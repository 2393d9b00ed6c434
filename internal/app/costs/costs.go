// Package costs prices model calls in SQL, as pricing.Bill does in Go, for queries that sort or add up by cost.
package costs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// maxParts bounds the parts that are remembered for a workspace, most of which have long been merged away.
const maxParts = 2000

// Line is the price of one kind of call.
type Line struct {
	Model string
	Rate  resolve.Rate
	// Above is the resolve.PromptBand.
	Above int64
	Price pricing.Price
	Known bool
}

// Prices has a line for each kind of call that a workspace has made without a cost from the runtime.
type Prices struct {
	Lines []Line
}

// Book knows which models each workspace has used. It is safe for concurrent use.
type Book struct {
	store  *store.Store
	prices *pricing.Table

	mu   sync.Mutex
	used map[string]*used
}

// used is what some parts of the table units hold. A part never changes, so each is read once.
type used struct {
	parts []string
	lines map[uint64]Line
}

// NewBook reaches no store.
func NewBook(s *store.Store, prices *pricing.Table) *Book {
	return &Book{store: s, prices: prices, used: map[string]*used{}}
}

// Prices gives those of the models that a workspace has used up to now.
func (b *Book) Prices(ctx context.Context, workspace string) (p Prices, err error) {
	now := &used{lines: map[uint64]Line{}}
	b.mu.Lock()
	before := b.used[workspace]
	b.mu.Unlock()
	if before != nil && len(before.parts) < maxParts {
		now = &used{slices.Clone(before.parts), maps.Clone(before.lines)}
	}
	read := map[string]bool{}
	err = b.store.Each(ctx, `SELECT DISTINCT _part, kind = 'model' AND detail != 'costed' AS listed,
			if(listed, name, '') AS model, if(listed, rate, '') AS terms, if(listed, detail, '') AS band
		FROM units ARRAY JOIN uses.kind AS kind, uses.name AS name, uses.rate AS rate, uses.detail AS detail
		WHERE workspace = ? AND _part NOT IN ?`, []any{workspace, append(now.parts, "")}, func(rows driver.Rows) error {
		var part, band string
		var listed bool
		var l Line
		err := rows.Scan(&part, &listed, &l.Model, (*string)(&l.Rate), &band)
		read[part] = true
		if listed {
			l.Above, _ = strconv.ParseInt(band, 10, 64) // the lowest band is empty
			l.Price, l.Known = b.prices.Lookup(l.Model, l.Rate, l.Above)
			now.lines[store.BillKey(l.Model, l.Rate, l.Above)] = l
		}
		return err
	})
	if err != nil {
		return p, err
	}
	now.parts = slices.AppendSeq(now.parts, maps.Keys(read))
	b.mu.Lock()
	b.used[workspace] = now
	b.mu.Unlock()
	p.Lines = page.Map(slices.Sorted(maps.Keys(now.lines)), func(key uint64) Line { return now.lines[key] })
	return p, nil
}

// Values lists a price in the order of store.BilledTokens, which NanoUSD counts in too.
func Values(p pricing.Price) [8]float64 {
	return [8]float64{
		p.Input, p.AudioInput, p.CacheRead, p.AudioCacheRead, p.CacheWrite, p.CacheWriteHour, p.Output, p.AudioOutput,
	}
}

// NanoUSD is SQL for what some tokens cost, not rounded. column gives SQL for a count by its name in the table calls,
// and price for one of the Values.
func NanoUSD(column func(name string) string, price func(i int) string) string {
	var terms []string
	for i, pair := range [][2]string{
		{column("fresh"), column("audio_fresh")},
		{column("cache_read"), column("audio_cache_read")},
		{column("cache_write"), column("cache_write_hour")},
		{column("output") + " + " + column("reasoning"), column("audio_output")},
	} {
		all, special := pair[0], pair[1]
		terms = append(terms, fmt.Sprintf("(%s - %s) * %s + %s * %s", all, special, price(2*i), special, price(2*i+1)))
	}
	return "least((" + strings.Join(terms, " + ") + ") * 1e3, 1152921504606846976.)"
}

// OfUnit gives SQL on a row of units: its cost, whether any of its calls is in that, and how many are left out.
// The cost of some units is not known if none of their calls is priced, and some is unpriced. It may differ from a
// summary's by a few nano-dollars, since that rounds more often.
func (p Prices) OfUnit() (nanoUSD, priced, unpriced store.Condition) {
	keys, prices := []string{fmt.Sprintf("toUInt64(%d)", store.BillReported)}, []string{"1."}
	known := slices.Clone(keys)
	for _, l := range p.Lines {
		if !l.Known {
			continue
		}
		key := store.BillKey(l.Model, l.Rate, l.Above)
		known = append(known, strconv.FormatUint(key+store.BillCalls, 10))
		for item, perMillion := range Values(l.Price) {
			keys = append(keys, strconv.FormatUint(key+uint64(item), 10))
			prices = append(prices, strconv.FormatFloat(perMillion*1e3, 'e', -1, 64))
		}
	}
	isKnown := "key IN [" + strings.Join(known, ", ") + "]"
	nanoUSD.SQL = fmt.Sprintf("toInt64(0.5 + least(1e18, arraySum((key, amount) -> "+
		"amount * transform(key, [%s], [%s], 0.), bill_keys, bill_amounts)))",
		strings.Join(keys, ", "), strings.Join(prices, ", "))
	priced.SQL = "toInt64(arrayExists(key -> " + isKnown + ", bill_keys))"
	unpriced.SQL = fmt.Sprintf("arraySum((key, amount) -> amount * (key = %d OR bitAnd(key, %d) = %d AND NOT %s), "+
		"bill_keys, bill_amounts)", store.BillUncounted, store.BillItems-1, store.BillCalls, isKnown)
	return nanoUSD, priced, unpriced
}

package sqlviews

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/app/costs"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// priceList has a slot for each prompt band of each model. A view cannot hold prices, since it serves all workspaces
// and outlasts the list, so it finds them here.
type priceList struct {
	// Models has the modelKey of each. The first stands for all that have no price.
	Models []uint64 `json:"models"`
	Known  []bool   `json:"known"`
	// Prices has each slot's, for each of costs.Values.
	Prices [8][]float64 `json:"prices"`
}

const priceListType = "Tuple(models Array(UInt64), known Array(Bool), prices Array(Array(Float64)))"

func priceListOf(lines []costs.Line) (list priceList) {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l costs.Line) bool { return !l.Known })
	list.Models = slices.Compact(slices.Sorted(slices.Values(append(page.Map(lines, modelKey), 0))))
	slots := len(list.Models) * len(resolve.PromptBands)
	list.Known = make([]bool, slots)
	for i := range list.Prices {
		list.Prices[i] = make([]float64, slots)
	}
	for _, l := range lines {
		model, _ := slices.BinarySearch(list.Models, modelKey(l))
		above, _ := slices.BinarySearch(resolve.PromptBands, l.Above+1)
		slot := model*len(resolve.PromptBands) + above - 1
		list.Known[slot] = true
		for i, price := range costs.Values(l.Price) {
			list.Prices[i][slot] = price
		}
	}
	return list
}

// modelKey hashes the name and the rate apart, which ClickHouse does once for each distinct value of a column.
func modelKey(l costs.Line) uint64 {
	return xxh3.HashString(l.Model) ^ bits.RotateLeft64(xxh3.HashString(string(l.Rate)), 1)
}

// slotSQL finds the slot of the columns name and rate. inBand is SQL that tells, with a number after it, whether
// the prompt is in that band or a higher one.
func slotSQL(inBand string) string {
	const models = "if(empty(terms.list.models), [toUInt64(0)], terms.list.models)" // transform takes no empty array
	bands := page.Map(resolve.PromptBands[1:], func(band int64) string { return fmt.Sprintf("(%s %d)", inBand, band) })
	return fmt.Sprintf("toUInt32(transform(bitXor(xxh3(name), bitRotateLeft(xxh3(rate), 1)), %s, "+
		"range(toUInt32(length(%[1]s))), 0) * %d + toUInt8(%s) + 1)",
		models, len(resolve.PromptBands), strings.Join(bands, " + "))
}

// These are SQL on a row of calls or an entry of uses, with its slot.
var (
	counted = "(fresh + cache_read + cache_write + output + reasoning != 0)"
	known   = "terms.list.known[slot]"
	nanoUSD = costs.NanoUSD(func(column string) string { return column }, func(i int) string {
		return fmt.Sprintf("terms.list.prices[%d][slot]", i+1)
	})
)

// costOfCall is not rounded, so that the errors of many rows do not add up. A call that failed without using tokens is
// free, but is NULL for a model without a price: the sum of such a model's calls must not come to 0.
// It has no AND, OR or if around the formula: with their lazy evaluation a query takes half as long again.
var costOfCall = "(cost_nano_usd + " + nanoUSD + " * (NOT costed)) / 1e9 + if(bitAnd(kind = 'model', bitOr(costed, bitAnd(" +
	"terms.list.known[" + slotSQL("fresh + cache_read + cache_write >") + " AS slot], bitOr(failed, " + counted + ")))), 0, NULL)"

// These are what a pricing.Bill counts of a row of units.
var (
	nanoUSDOfUnit = sumOfUses("if(detail = 'costed', cost_nano_usd, toInt64(floor("+nanoUSD+" + 0.5)))",
		"cost_nano_usd", "cache_write_hour", "audio_fresh", "audio_cache_read", "audio_output")
	pricedOfUnit   = sumOfUses("count * (detail = 'costed' OR ("+counted+" AND "+known+"))", "count")
	unpricedOfUnit = sumOfUses("multiIf(detail = 'costed', 0, NOT "+counted+", count - failures, "+known+", 0, "+
		"greatest(1, count - failures))", "count", "failures")
)

// sumOfUses adds up SQL over a unit's uses of models. That may take the slot, the tokens, and some more columns.
func sumOfUses(each string, columns ...string) string {
	columns = append(columns, "kind", "detail", "fresh", "cache_read", "cache_write", "output", "reasoning")
	slots := "arrayMap((name, rate, detail) -> " + slotSQL("toInt64OrZero(detail) >=") + ", uses.name, uses.rate, uses.detail)"
	return fmt.Sprintf("arraySum((slot, %s) -> toInt64(%s) * (kind = 'model'), %s, uses.%s)",
		strings.Join(columns, ", "), each, slots, strings.Join(columns, ", uses."))
}

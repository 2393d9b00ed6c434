package store

import (
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// The columns bill_keys and bill_amounts list what a unit has to pay for, so that a query can price every unit from
// two narrow arrays. A key is one of these, or a BillKey plus an item.
const (
	// BillReported is for nano-dollars that the runtime gave.
	BillReported = 1
	// BillUncounted is for calls with no token counts.
	BillUncounted = 2
)

// The items of a BillKey: 0 to 7 are tokens, in the order of BilledTokens.
const (
	// BillCalls is for the calls that are unpriced if the price is not known.
	BillCalls = 8
	// BillItems is a power of two that leaves room for all items.
	BillItems = 16
)

// BillKey stands for all that the price of a call depends on. The migration repeats it for earlier rows.
func BillKey(model string, rate resolve.Rate, above int64) uint64 {
	return xxh3.HashString(model+"\n"+string(rate)+"\n"+strconv.FormatInt(above, 10)) &^ (BillItems - 1)
}

// BilledTokens splits tokens by their prices: fresh, read from the cache, written to it and generated, each followed
// by its special kind.
func BilledTokens(t resolve.Tokens, s resolve.SpecialTokens) [8]int64 {
	return [8]int64{
		t.Fresh - s.AudioFresh, s.AudioFresh, t.CacheRead - s.AudioCacheRead, s.AudioCacheRead,
		t.CacheWrite - s.CacheWriteHour, s.CacheWriteHour, t.Generated() - s.AudioOutput, s.AudioOutput,
	}
}

type bill struct {
	keys    []uint64
	amounts []int64
}

func (b *bill) add(m *resolve.ModelUse) {
	switch {
	case m.Costed:
		b.addItem(BillReported, m.CostNanoUSD)
	case m.Tokens == resolve.Tokens{}:
		b.addItem(BillUncounted, m.Count-m.Failures)
	default:
		key := BillKey(m.Model, m.Rate, m.Above)
		b.addItem(key+BillCalls, max(1, m.Count-m.Failures))
		for item, tokens := range BilledTokens(m.Tokens, m.Special) {
			if tokens != 0 {
				b.addItem(key+uint64(item), tokens)
			}
		}
	}
}

// addItem joins the amounts of one key, as those of a unit's agents and hours.
func (b *bill) addItem(key uint64, amount int64) {
	const lookBack = 32
	for i := len(b.keys) - 1; i >= max(0, len(b.keys)-lookBack); i-- {
		if b.keys[i] == key {
			b.amounts[i] += amount
			return
		}
	}
	b.keys = append(b.keys, key)
	b.amounts = append(b.amounts, amount)
}

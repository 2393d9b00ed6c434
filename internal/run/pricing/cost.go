package pricing

import (
	"math"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Cost is what some model calls cost. An unknown price is never taken for 0.
type Cost struct {
	USD      *float64 `json:"cost_usd" doc:"US dollars for the calls that could be priced; null if none could."`
	Unpriced int64    `json:"unpriced_calls" doc:"Model calls that cost_usd leaves out, for want of a price or of token counts."`
}

// Spend is what some model calls used and cost.
type Spend struct {
	ModelCalls   int64          `json:"model_calls" doc:"Model calls that succeeded."`
	InputTokens  int64          `json:"input_tokens" doc:"Cached tokens included."`
	OutputTokens int64          `json:"output_tokens" doc:"Reasoning tokens included."`
	Tokens       resolve.Tokens `json:"tokens"`
	Cost
}

// Bill adds up model calls. The zero value is empty.
type Bill struct {
	// nanoUSD is whole, so that a sum does not depend on its order.
	nanoUSD, priced, unpriced int64
	calls                     int64
	tokens                    resolve.Tokens
}

// AddAll adds all the model calls of a summary.
func (b *Bill) AddAll(prices *Table, s *resolve.Summary) {
	for i := range s.Models {
		b.Add(prices, &s.Models[i])
	}
}

// Add adds calls at the runtime's own figure where it gave one, else at the table's prices.
func (b *Bill) Add(prices *Table, use *resolve.ModelUse) {
	b.calls += use.Count - use.Failures
	b.tokens.Add(use.Tokens)
	price, known := prices.Lookup(use.Model, use.Rate, use.Above)
	switch {
	case use.Costed:
		b.nanoUSD, b.priced = b.nanoUSD+use.CostNanoUSD, b.priced+use.Count
	case use.Tokens == resolve.Tokens{}: // a call that failed without using tokens is free
		b.unpriced += use.Count - use.Failures
	case known:
		b.nanoUSD, b.priced = b.nanoUSD+price.nanoUSD(use.Tokens, use.Special), b.priced+use.Count
	default:
		b.unpriced += max(1, use.Count-use.Failures)
	}
}

// Spend gives the totals.
func (b Bill) Spend() Spend {
	return Spend{b.calls, b.tokens.Input(), b.tokens.Generated(), b.tokens, b.Cost()}
}

// Cost gives the total cost.
func (b Bill) Cost() Cost {
	if b.priced == 0 && b.unpriced > 0 {
		return Cost{Unpriced: b.unpriced}
	}
	return Cost{USD: new(float64(b.nanoUSD) / 1e9), Unpriced: b.unpriced}
}

// OfCall gives one call's cost in US dollars, or nil if that is unknown.
func (t *Table) OfCall(call *resolve.ModelCall) *float64 {
	if call.CostUSD != nil {
		return call.CostUSD
	}
	use := call.Use()
	var bill Bill
	bill.Add(t, &use)
	return bill.Cost().USD
}

func (p Price) nanoUSD(t resolve.Tokens, s resolve.SpecialTokens) int64 {
	perMillion := float64(t.Fresh-s.AudioFresh)*p.Input + float64(s.AudioFresh)*p.AudioInput +
		float64(t.CacheRead-s.AudioCacheRead)*p.CacheRead + float64(s.AudioCacheRead)*p.AudioCacheRead +
		float64(t.CacheWrite-s.CacheWriteHour)*p.CacheWrite + float64(s.CacheWriteHour)*p.CacheWriteHour +
		float64(t.Generated()-s.AudioOutput)*p.Output + float64(s.AudioOutput)*p.AudioOutput
	return int64(math.Round(min(perMillion*1e3, 1<<60)))
}

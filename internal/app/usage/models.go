package usage

import "github.com/synapsee/synapsee/internal/run/resolve"

// Calls with one price, and all or none with token counts, can be priced together.
const (
	modelKeys = `uses.name AS name, uses.detail = 'costed' AS costed, toInt64OrZero(uses.detail) AS above,
		uses.rate, uses.fresh + uses.cache_read + uses.cache_write + uses.output + uses.reasoning > 0 AS counted`
	modelSums = `sum(uses.count), sum(uses.failures), sum(uses.fresh), sum(uses.cache_read), sum(uses.cache_write), sum(uses.output),
		sum(uses.reasoning), sum(uses.cost_nano_usd),
		sum(uses.cache_write_hour), sum(uses.audio_fresh), sum(uses.audio_cache_read), sum(uses.audio_output)`
)

// modelFields is where a row's modelKeys and modelSums go.
func modelFields(use *resolve.ModelUse) []any {
	t, special := &use.Tokens, &use.Special
	return []any{
		&use.Model, &use.Costed, &use.Above, (*string)(&use.Rate), new(bool),
		&use.Count, &use.Failures, &t.Fresh, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Reasoning, &use.CostNanoUSD,
		&special.CacheWriteHour, &special.AudioFresh, &special.AudioCacheRead, &special.AudioOutput,
	}
}

// modelUses joins the rows that several sources give of one group. Prices are rounded, so a cost would otherwise depend
// on which calls came from where.
type modelUses[Group comparable] map[modelKey[Group]]*resolve.ModelUse

type modelKey[Group comparable] struct {
	group           Group
	model           string
	rate            resolve.Rate
	above           int64
	costed, counted bool
}

func (m modelUses[Group]) add(group Group, use *resolve.ModelUse) {
	key := modelKey[Group]{group, use.Model, use.Rate, use.Above, use.Costed, use.Tokens != resolve.Tokens{}}
	sum := m[key]
	if sum == nil {
		m[key] = use
		return
	}
	sum.Add(use.Tally)
	sum.Tokens.Add(use.Tokens)
	sum.Special.Add(use.Special)
	sum.CostNanoUSD += use.CostNanoUSD
}

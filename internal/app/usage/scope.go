// Package usage adds up calls, latency, tokens and cost across sessions.
//
// Units count their steps by the hour in which each started, so a range of time is widened to whole hours.
package usage

import (
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Reader is safe for concurrent use.
type Reader struct {
	Store  *store.Store
	Prices *pricing.Table
}

// Scope picks steps. A zero field does not narrow.
type Scope struct {
	Workspace string
	// To is exclusive.
	From, To time.Time
	apitypes.Provenance
	Agent string
}

func (s Scope) wholeHours() Scope {
	s.From = s.From.Truncate(time.Hour)
	if !s.To.IsZero() {
		s.To = s.To.Add(time.Hour - 1).Truncate(time.Hour)
	}
	return s
}

// uses is SQL for the scope's entries of some kinds, from FROM to the end of WHERE.
func (s Scope) uses(kinds ...string) store.Condition {
	s = s.wholeHours()
	units := sessions.ProvenanceConditions(s.Provenance)
	entries := []store.Condition{store.Where("workspace = ? AND uses.kind IN ?", s.Workspace, kinds)}
	// A unit's own times spare the work of unrolling those that lie outside.
	if !s.From.IsZero() {
		units, entries = append(units, store.Where("intDiv(ended, 1000000000) >= ?", s.From.Unix())), append(entries, store.Where("uses.hour >= ?", s.From.Unix()))
	}
	if !s.To.IsZero() {
		units, entries = append(units, store.Where("intDiv(started, 1000000000) < ?", s.To.Unix())), append(entries, store.Where("uses.hour < ?", s.To.Unix()))
	}
	if s.Agent != "" {
		units, entries = append(units, store.Where("has(agents, ?)", s.Agent)), append(entries, store.Where("uses.agent = ?", s.Agent))
	}
	where := store.All(append(units, entries...)...)
	if len(units) == 0 {
		return store.Where(" FROM units FINAL ARRAY JOIN uses WHERE "+where.SQL, where.Args...)
	}
	// FINAL reads every row before any condition but one on the key.
	some := store.All(append(units, store.Where("workspace = ?", s.Workspace))...)
	return store.Where(" FROM units FINAL ARRAY JOIN uses PREWHERE unit_key IN (SELECT unit_key FROM units WHERE "+some.SQL+") WHERE "+where.SQL, append(some.Args, where.Args...)...)
}

// Calls with one price, and all or none with token counts, can be priced together.
const (
	modelKeys = `uses.name AS name, uses.detail = 'costed' AS costed, toInt64OrZero(uses.detail) AS above,
		uses.fresh + uses.cache_read + uses.cache_write + uses.output + uses.reasoning > 0 AS counted`
	modelSums = `sum(uses.count), sum(uses.failures), sum(uses.fresh), sum(uses.cache_read), sum(uses.cache_write), sum(uses.output),
		sum(uses.reasoning), sum(uses.cost_nano_usd)`
)

// modelFields is where a row's modelKeys and modelSums go.
func modelFields(use *resolve.ModelUse) []any {
	t := &use.Tokens
	return []any{&use.Model, &use.Costed, &use.Above, new(bool), &use.Count, &use.Failures, &t.Fresh, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Reasoning, &use.CostNanoUSD}
}

// Package usage adds up calls, latency, tokens and cost across sessions.
//
// Units count their steps by the hour in which each started. Where a range ends within an hour, the units that run
// across that moment are read from the table calls instead, so the range is counted exactly. Sessions that package
// totals has added up are read from there, unless a filter or a grouping needs what only their units have.
package usage

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/app/totals"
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
	// Among is from sessions.Reader.Keys, or zero.
	Among store.Condition
	Agent string
	// Model keeps a report to its calls.
	Model string
	// grouped holds the keys of the attributes that the entries need.
	grouped []string
}

// sources holds SQL for the scope's entries, each from FROM to the end of WHERE. No entry is in two of them.
type sources struct {
	counted apitypes.CountedRange
	from    []store.Condition
}

// each runs a query over every source. Rows of one group may come from several.
func (r Reader) each(ctx context.Context, s sources, selected store.Condition, scan func(driver.Rows) error) error {
	for _, from := range s.from {
		query := "SELECT " + selected.SQL + from.SQL + " GROUP BY ALL"
		if err := r.Store.Each(ctx, query, slices.Concat(selected.Args, from.Args), scan); err != nil {
			return err
		}
	}
	return nil
}

// lastEvent is SQL for when a unit's last event ended.
const lastEvent = "greatest(ended, evaluated)"

// cut is an end of the range that lies within an hour, with the units that run across it and have steps in that hour.
type cut struct {
	hour  int64
	units []uint64
}

// sources finds the scope's entries.
func (r Reader) sources(ctx context.Context, s Scope, n need, plan totals.Plan) (sources, error) {
	var cuts []cut
	widened := false
	for _, end := range []*time.Time{&s.From, &s.To} {
		c, exact, err := r.cutAt(ctx, s, *end)
		switch {
		case err != nil:
			return sources{}, err
		case !exact && end == &s.From:
			widened, *end = true, end.Truncate(time.Hour)
		case !exact:
			widened, *end = true, end.Truncate(time.Hour).Add(time.Hour)
		case len(c.units) > 0:
			cuts = append(cuts, c)
		}
	}
	found := sources{counted: apitypes.CountedRange{From: s.From, To: s.To, Widened: widened}}
	found.from = append(found.from, s.uses(n.kinds, cuts, plan))
	if len(cuts) > 0 {
		found.from = append(found.from, s.calls(n.kinds, cuts))
	}
	if plan.UsesTotals() {
		found.from = append(found.from, s.totals(n, plan))
	}
	return found, nil
}

// cutAt reports false if a unit that runs across a time has only its hourly figures.
func (r Reader) cutAt(ctx context.Context, s Scope, at time.Time) (c cut, exact bool, err error) {
	c.hour, exact = at.Truncate(time.Hour).Unix(), true
	if at.Equal(at.Truncate(time.Hour)) {
		return c, true, nil
	}
	across := store.All(append(s.units(), sessions.NoSuiteRuns(s.Provenance),
		store.Where("started < ? AND "+lastEvent+" >= ?", at.UnixNano(), at.UnixNano()))...)
	query := "SELECT unit_key, has_calls FROM units FINAL PREWHERE unit_key IN (SELECT unit_key FROM units WHERE " +
		across.SQL + ") WHERE has(uses.hour, ?) AND " + across.SQL
	args := slices.Concat(across.Args, []any{c.hour}, across.Args)
	err = r.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		var key uint64
		var hasCalls bool
		err := rows.Scan(&key, &hasCalls)
		c.units, exact = append(c.units, key), exact && hasCalls
		return err
	})
	return c, exact, err
}

// units gives the conditions on a unit, but for time.
func (s Scope) units() []store.Condition {
	conditions := sessions.UnitConditions(s.Workspace, s.Provenance, s.Among)
	conditions = append(conditions, store.Where("workspace = ?", s.Workspace))
	if s.Agent != "" {
		conditions = append(conditions, store.Where("has(agents, ?)", s.Agent))
	}
	return conditions
}

// named gives the conditions on an entry's agent and model, by their columns.
func (s Scope) named(agent, model string) (conditions []store.Condition) {
	if s.Agent != "" {
		conditions = append(conditions, store.Where(agent+" = ?", s.Agent))
	}
	if s.Model != "" {
		conditions = append(conditions, store.Where(model+" = ?", s.Model))
	}
	return conditions
}

// uses is the hourly figures of the units that the totals do not give, but for the hours that are cut.
func (s Scope) uses(kinds []string, cuts []cut, plan totals.Plan) store.Condition {
	units, entries := s.units(), []store.Condition{store.Where("uses.kind IN ?", kinds), sessions.NoSuiteRuns(s.Provenance)}
	if !s.From.IsZero() {
		units = append(units, store.Where(lastEvent+" >= ?", s.From.UnixNano()))
		entries = append(entries, store.Where("uses.hour >= ?", s.From.Truncate(time.Hour).Unix()))
	}
	if !s.To.IsZero() {
		units = append(units, store.Where("started < ?", s.To.UnixNano()))
		entries = append(entries, store.Where("uses.hour <= ?", s.To.Add(-1).Unix()))
	}
	entries = append(entries, s.named("uses.agent", "uses.name")...)
	for _, c := range cuts {
		entries = append(entries, store.Where("NOT (uses.hour = ? AND unit_key IN ?)", c.hour, c.units))
	}
	where := store.All(append(units, entries...)...)
	if plan.UsesTotals() {
		return store.Format(" FROM units FINAL ARRAY JOIN uses PREWHERE %s WHERE %s", plan.Rest(), where)
	}
	if len(units) == 1 {
		return store.Format(" FROM units FINAL ARRAY JOIN uses %s WHERE %s", s.attributes(), where)
	}
	// FINAL reads every row before any condition but one on the key.
	return store.Format(" FROM units FINAL ARRAY JOIN uses %s "+
		"PREWHERE unit_key IN (SELECT unit_key FROM units WHERE %s) WHERE %s", s.attributes(), store.All(units...), where)
}

// attributes is the join that sessions.Attribute needs, or empty.
func (s Scope) attributes() store.Condition {
	if len(s.grouped) == 0 {
		return store.Condition{}
	}
	return sessions.FoundAttributes(s.Workspace, s.grouped)
}

// callsAsUses gives a row of calls the columns of an entry of uses.
// It repeats resolve's prompt bands and latency buckets.
const callsAsUses = `SELECT unit_key, if(kind = 'run', 'agent', toString(kind)) AS "uses.kind",
	toString(service) AS "uses.service", toString(agent) AS "uses.agent",
	if(kind = 'run', '', toString(name)) AS "uses.name",
	if(costed, 'costed', toString(arrayLast(band -> band < fresh + cache_read + cache_write, ?))) AS "uses.detail",
	intDiv(started, 3600000000000) * 3600 AS "uses.hour",
	toInt64(1) AS "uses.count", toInt64(failed) AS "uses.failures",
	fresh AS "uses.fresh", cache_read AS "uses.cache_read", cache_write AS "uses.cache_write", output AS "uses.output",
	reasoning AS "uses.reasoning", cost_nano_usd AS "uses.cost_nano_usd", [toInt64(1)] AS "uses.latency_counts",
	toString(rate) AS "uses.rate", cache_write_hour AS "uses.cache_write_hour", audio_fresh AS "uses.audio_fresh",
	audio_cache_read AS "uses.audio_cache_read", audio_output AS "uses.audio_output",
	[toUInt16((greatest(toInt64(log2(intDiv(duration, 1000) + 0.5)) - 3, 0) AS shift) * 8 +
		bitShiftRight(intDiv(duration, 1000), shift))] AS "uses.latency_buckets"
	FROM calls FINAL WHERE `

// calls is the steps within the range that started in the hours that are cut.
func (s Scope) calls(kinds []string, cuts []cut) store.Condition {
	var keys []uint64
	inCuts := store.Where("0")
	for _, c := range cuts {
		keys = append(keys, c.units...)
		inCuts.SQL += ` OR (unit_key IN ? AND "uses.hour" = ?)`
		inCuts.Args = append(inCuts.Args, c.units, c.hour)
	}
	ofUnits := store.Where("workspace = ? AND unit_key IN ?", s.Workspace, keys)
	rows := []store.Condition{ofUnits, inCuts, store.Where(`"uses.kind" IN ?`, kinds)}
	if !s.From.IsZero() {
		rows = append(rows, store.Where("started >= ?", s.From.UnixNano()))
	}
	if !s.To.IsZero() {
		rows = append(rows, store.Where("started < ?", s.To.UnixNano()))
	}
	rows = append(rows, s.named("agent", "name")...)
	where := store.All(rows...)
	columns := append([]string{"unit_key, session, runtime, user, environment, build, attributes"},
		sessions.FoundColumns(s.grouped)...)
	units := store.Format("SELECT "+strings.Join(columns, ", ")+" FROM units FINAL %s WHERE %s", s.attributes(), ofUnits)
	return store.Where(" FROM ("+callsAsUses+where.SQL+") AS c JOIN ("+units.SQL+") AS u USING unit_key",
		slices.Concat([]any{resolve.PromptBands}, where.Args, units.Args)...)
}

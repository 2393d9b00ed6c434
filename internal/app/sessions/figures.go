package sessions

import (
	"context"
	"strings"

	"github.com/synapsee/synapsee/internal/app/costs"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Figure is a number of a whole session, by which lists are filtered and sorted.
type Figure string

// The figures, as the API names them.
const (
	Started  Figure = "started"
	Cost     Figure = "cost_usd"
	Duration Figure = "duration_ms"
	Tokens   Figure = "tokens"
)

// costRounding is in US dollars. It lets a session meet its own cost, which a summary rounds in another way.
const costRounding = 2e-8

// isWork is false for a unit that holds only an evaluation, which adds nothing to a session's time.
const isWork = "(evaluated = 0 OR evaluated != ended)"

// figureSQL adds up the rows of selection.units, as a summary does. A cost may be NULL.
var figureSQL = map[Figure]string{
	Started: "toFloat64(min(started))",
	Cost:    "if(sum(priced) = 0 AND sum(unpriced) > 0, NULL, sum(nano_usd) / 1e9)",
	Duration: "greatest(0, if(max(" + isWork + "), maxIf(ended, " + isWork + ") - minIf(started, " + isWork +
		"), max(ended) - min(started))) / 1e6",
	Tokens: "toFloat64(sum(tokens))",
}

// selection finds the sessions that a filter selects.
type selection struct {
	*Reader
	workspace string
	filter    Filter
	// prices is nil unless cost matters.
	prices *costs.Prices
}

func (r *Reader) selection(ctx context.Context, workspace string, filter Filter, withCost bool) (selection, error) {
	s := selection{Reader: r, workspace: workspace, filter: filter}
	_, hasLeastCost := filter.Least[Cost]
	if !withCost && !hasLeastCost {
		return s, nil
	}
	prices, err := r.Costs.Prices(ctx, workspace)
	s.prices = &prices
	return s, err
}

// units is a query for the units and talks of the sessions with some keys, or with nil of all.
func (s selection) units(keys []uint64) store.Condition {
	return s.unitsFrom(store.Format("units FINAL %s", ofSessions("units", s.workspace, keys)))
}

// unitsFrom is a query for the talks, and for the units that a FROM clause gives.
func (s selection) unitsFrom(table store.Condition) store.Condition {
	const columns = "session_key, unit_key, started, ended, evaluated, active, failed, runtime, service, user, " +
		"environment, build, attributes, agents, tools, models, tokens, suite_run"
	var ofUnits, ofTalks store.Condition
	if s.prices != nil {
		nanoUSD, priced, unpriced := s.prices.OfUnit()
		ofUnits = store.Format(", %s AS nano_usd, %s AS priced, %s AS unpriced, generated_tokens", nanoUSD, priced, unpriced)
		ofTalks = store.Where(strings.Repeat(", 0", 4))
	}
	own := store.Where("workspace = ?", s.workspace)
	return store.Format("SELECT "+columns+"%s FROM %s WHERE %s "+
		"UNION ALL SELECT "+columns+"%s FROM "+talksAsUnits+" WHERE %s",
		ofUnits, table, own, ofTalks, own)
}

// sessions is a query with a row for each selected session, among those with some keys or with nil among all.
// It has the column session_key, and further ones that add up the session's units.
func (s selection) sessions(keys []uint64, columns string, also ...store.Condition) store.Condition {
	bits, wanted := s.filter.tests(s.workspace, keys)
	having := append(also, s.ofSession(),
		store.Where("groupBitOr(bits) = ? AND session_key != ?", wanted, store.SessionKey("")))
	if keys != nil {
		having = append(having, store.Where("session_key IN ?", keys))
	}
	for _, figure := range []Figure{Cost, Duration, Tokens} {
		least, given := s.filter.Least[figure]
		if given && figure == Cost {
			least -= costRounding
		}
		if given {
			having = append(having, store.Format("ifNull("+figureSQL[figure]+" >= %s, false)", store.Float(least)))
		}
	}
	// The conditions stand outside the union, or ClickHouse would run their subqueries once for each side.
	return store.Format("SELECT session_key"+columns+" FROM (SELECT *, %s AS bits FROM (%s)) "+
		"GROUP BY session_key HAVING %s", bits, s.units(keys), store.All(having...))
}

// all is sessions for every session that a list would have.
func (s selection) all(columns string) store.Condition {
	values := s.filter.Order.Values
	if values.SQL == "" {
		return s.sessions(nil, columns)
	}
	return s.sessions(nil, columns, store.Format("session_key IN (SELECT session_key FROM (%s))", values))
}

// Keys gives a query for the session_key of each session that a filter selects. It is zero if that is every session.
func (r *Reader) Keys(ctx context.Context, workspace string, filter Filter) (store.Condition, error) {
	if !filter.Narrows() {
		return store.Condition{}, nil
	}
	s, err := r.selection(ctx, workspace, filter, false)
	return s.all(""), err
}

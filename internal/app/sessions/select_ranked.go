package sessions

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// byFigure is matches in the order of a figure. Sessions that lack it come last, and the newest of equal ones first.
// For the greatest it first tries the sessions that may be.
func (s search) byFigure(ctx context.Context) ([]match, error) {
	if !s.filter.Order.GreatestFirst || s.filter.Order.By == Started || s.after != nil {
		return s.byFigureAmong(ctx, nil)
	}
	wanted := 3 * s.limit
	keys, othersAtMost, err := s.greatest(ctx, wanted)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	found, err := s.byFigureAmong(ctx, keys)
	noOthers := len(keys) < wanted
	if err != nil || noOthers || len(found) == s.limit && -found[s.limit-1].rank > othersAtMost {
		return found, err
	}
	return s.byFigureAmong(ctx, nil)
}

// boundSQL is for each figure a number that it does not exceed, from all revisions of a session's units.
var boundSQL = map[Figure]string{
	Cost:     "sum(greatest(0, nano_usd)) / 1e9",
	Duration: "greatest(0, max(ended) - min(started)) / 1e6",
	Tokens:   "toFloat64(sum(greatest(0, tokens)))",
}

// greatest gives the sessions whose figure may be greatest, and what that of no other exceeds. It adds up outdated
// rows too, which takes a third of the time that leaving them out would.
func (s search) greatest(ctx context.Context, limit int) (keys []uint64, othersAtMost float64, err error) {
	having := store.Where("true")
	for _, c := range s.filter.ofSomeUnit() {
		having = store.Format("%s AND max(%s)", having, c)
	}
	query := store.Format("SELECT session_key, "+boundSQL[s.filter.Order.By]+" AS bound FROM (%s) "+
		"GROUP BY session_key HAVING %s AND %s ORDER BY bound DESC %s",
		s.unitsFrom(store.Where("units")), having, s.ofSession(), store.Where("LIMIT ?", limit))
	err = s.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		keys = append(keys, 0)
		return rows.Scan(&keys[len(keys)-1], &othersAtMost)
	})
	return keys, othersAtMost, err
}

// byFigureAmong is byFigure among the sessions with some keys, or with nil among all.
func (s search) byFigureAmong(ctx context.Context, keys []uint64) (found []match, err error) {
	rank := figureSQL[s.filter.Order.By]
	if s.filter.Order.GreatestFirst {
		rank = "0 - " + rank // unlike a negation, this gives no -0
	}
	var following []store.Condition
	if s.after != nil {
		at := store.Float(s.after.Rank)
		following = append(following, store.Format("rank > %s OR rank = %s AND %s", at, at,
			store.Where("(first, session_key) < (?, ?)", s.after.Start, s.after.Key)))
	}
	units := "groupArray(unit_key)"
	if keys == nil { // a list for every session would be slow
		units = "emptyArrayUInt64()"
	}
	columns := ", min(started) AS first, ifNull(" + rank + ", 1e300) AS rank, " + units
	query := store.Format("%s ORDER BY rank, first DESC, session_key DESC %s",
		s.sessions(keys, columns, following...), store.Where("LIMIT ?", s.limit))
	err = s.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var m match
		err := rows.Scan(&m.key, &m.start, &m.rank, &m.units)
		found = append(found, m)
		return err
	})
	return found, err
}

// ranked is matches in the order of some Values. It takes the sessions in that order, ever more at a time, and keeps
// those that the filter selects.
func (s search) ranked(ctx context.Context) (found []match, err error) {
	after := s.after
	for wanted := 2 * s.limit; ; wanted = min(8*wanted, store.KeysPerQuery) {
		next, err := s.nextRanked(ctx, after, wanted)
		if err != nil || len(next) == 0 {
			return found, err
		}
		keys := page.Map(next, func(p position) uint64 { return p.Key })
		selected, err := search{s.selection, nil, len(keys)}.exact(ctx, keys)
		if err != nil {
			return nil, err
		}
		byKey := map[uint64]match{}
		for _, m := range selected {
			byKey[m.key] = m
		}
		for _, p := range next {
			m, isSelected := byKey[p.Key]
			if isSelected && len(found) < s.limit {
				m.rank = p.Rank
				found = append(found, m)
			}
		}
		if len(found) == s.limit || len(next) < wanted {
			return found, nil
		}
		after = &next[len(next)-1]
	}
}

// nextRanked gives the places that follow one, or with nil the first.
func (s search) nextRanked(ctx context.Context, after *position, limit int) (next []position, err error) {
	rank := store.Where("value")
	if s.filter.Order.GreatestFirst {
		rank = store.Where("0 - value") // unlike a negation, this gives no -0
	}
	following := store.Where("true")
	if after != nil {
		following = store.Format("(rank, session_key) > (%s, %s)", store.Float(after.Rank), store.Where("?", after.Key))
	}
	query := store.Format("SELECT session_key, %s AS rank FROM (%s) WHERE %s ORDER BY rank, session_key %s",
		rank, s.filter.Order.Values, following, store.Where("LIMIT ?", limit))
	err = s.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var p position
		err := rows.Scan(&p.Key, &p.Rank)
		next = append(next, p)
		return err
	})
	return next, err
}

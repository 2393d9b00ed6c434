package sessions

import (
	"context"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// match is a session that a filter selects.
type match struct {
	key   uint64
	start int64
	rank  float64
	units []uint64
}

// search finds the first sessions of a selection after a position. Adding up every session's units is exact but slow,
// so for the newest it first tries those of the newest units.
type search struct {
	selection
	after *position
	limit int
}

const (
	// maxCandidates is the number of sessions above which listing them in a query saves nothing.
	maxCandidates = 10_000
	// rowsPerCandidate allows for a session's units and their outdated revisions. Reading them costs next to nothing.
	rowsPerCandidate = 12
)

func (s search) matches(ctx context.Context) ([]match, error) {
	if s.filter.Order.By != "" {
		return s.byFigure(ctx)
	}
	if s.filter.Order.Values.SQL != "" {
		return s.ranked(ctx)
	}
	for wanted := s.limit + s.limit/2 + 4; wanted <= maxCandidates; wanted *= 8 {
		keys, floor, err := s.candidates(ctx, wanted)
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		found, err := s.exact(ctx, keys, store.Where("first > ?", floor))
		if err != nil || len(found) == s.limit || floor == math.MinInt64 {
			return found, err
		}
	}
	return s.exact(ctx, nil)
}

func (s selection) ofSession() store.Condition {
	conditions := s.filter.Also
	if s.filter.Kind != "" {
		isTalk := store.Where("(session_key IN (SELECT xxh3(session) FROM talks WHERE workspace = ?)) = ?", s.workspace,
			s.filter.Kind == apitypes.KindTalk)
		conditions = append(slices.Clip(conditions), isTalk)
	}
	return store.All(conditions...)
}

// candidates gives up to a number of sessions: those of the newest units that may be the first of a match. Every match
// that started after the floor is among them. Outdated rows are read too, which is faster and only adds candidates.
func (s search) candidates(ctx context.Context, wanted int) (keys []uint64, floor int64, err error) {
	ofAny := []store.Condition{
		store.Where("workspace = ? AND session_key != ?", s.workspace, store.SessionKey("")), s.ofSession(),
	}
	if s.after != nil {
		ofAny = append(ofAny, store.Where("started <= ?", s.after.Start))
	}
	if !s.filter.To.IsZero() {
		ofAny = append(ofAny, store.Where("started < ?", s.filter.To.UnixNano()))
	}
	talks := store.All(ofAny...)
	for _, c := range append(s.filter.ofSomeUnit(),
		page.Map(s.filter.lookups(s.workspace), func(l Lookup) store.Condition { return l.Rough })...) {
		ofAny = append(ofAny, store.Where("session_key IN (SELECT session_key FROM units WHERE workspace = ? AND ("+c.SQL+
			"))", append([]any{s.workspace}, c.Args...)...))
	}
	units := store.All(ofAny...)
	window, seen, read := wanted*rowsPerCandidate, map[uint64]bool{}, 0
	const newest = " ORDER BY started DESC LIMIT ?"
	query := "SELECT session_key, started FROM ((SELECT session_key, started FROM units WHERE " + units.SQL + newest +
		") UNION ALL (SELECT session_key, started FROM " + talksAsUnits + " WHERE " + talks.SQL + "))" + newest
	err = s.Store.Each(ctx, query, slices.Concat(units.Args, []any{window}, talks.Args, []any{window}),
		func(rows driver.Rows) error {
			read++
			if len(keys) == wanted {
				return nil
			}
			var key uint64
			err := rows.Scan(&key, &floor)
			if !seen[key] {
				seen[key], keys = true, append(keys, key)
			}
			return err
		})
	if len(keys) < wanted && read < window {
		floor = math.MinInt64
	}
	return keys, floor, err
}

// exact adds up the units of the sessions with some keys, or with nil of all, and gives the newest matches that also
// meet some conditions.
func (s search) exact(ctx context.Context, keys []uint64, also ...store.Condition) (found []match, err error) {
	if s.after != nil {
		also = append(also, store.Where("(first, session_key) < (?, ?)", s.after.Start, s.after.Key))
	}
	query := store.Format("%s ORDER BY first DESC, session_key DESC %s",
		s.sessions(keys, ", min(started) AS first, groupArray(unit_key)", also...), store.Where("LIMIT ?", s.limit))
	err = s.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var m match
		err := rows.Scan(&m.key, &m.start, &m.units)
		found = append(found, m)
		return err
	})
	return found, err
}

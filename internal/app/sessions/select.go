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
	var next []prospect
	asked := 0
	for wanted := s.limit + s.limit/2 + 4; wanted <= maxCandidates; wanted *= 8 {
		if wanted > asked {
			asked = wanted
			if len(s.filter.Lookups) > 0 { // which are costly and let more through, so one query serves two rounds
				asked = min(8*wanted, maxCandidates)
			}
			var err error
			next, err = s.candidates(ctx, asked)
			if err != nil || len(next) == 0 {
				return nil, err
			}
		}
		tried := next[:min(wanted, len(next))]
		keys, floor := page.Map(tried, func(c prospect) uint64 { return c.key }), tried[len(tried)-1].floor
		found, err := s.exact(ctx, keys, store.Where("first > ?", floor))
		if err != nil || len(found) == s.limit || floor == math.MinInt64 {
			return found, err
		}
		// Figures do not narrow the candidates, so the next ones would most likely fall short too.
		if len(s.filter.Least) > 0 && 8*len(found) < s.limit {
			break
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

// prospect is a session that may match. Every match that started after the floor is this one or an earlier one.
type prospect struct {
	key   uint64
	floor int64
}

// prospects gives a query with the columns session_key and started, in which each match has a row that did not start
// before it. Outdated rows are read too, which is faster and only adds prospects.
//
// A set of all the sessions that meet a broad condition is slow to build. So where no later rows are excluded, the rows
// that meet one condition stand for their sessions, and only the other conditions become sets.
func (s search) prospects(notLater []store.Condition) store.Condition {
	lookups := s.filter.lookups(s.workspace)
	for _, c := range s.filter.ofSomeUnit() {
		lookups = append(lookups, lookupIn(unitsWhere(s.workspace, c), nil))
	}
	rows := unitsWhere(s.workspace, store.Where("true"))
	conditions := append(slices.Clip(notLater), store.Where("session_key != ?", store.SessionKey("")), s.ofSession())
	mayLead := len(notLater) == 0
	for _, l := range slices.Backward(lookups) { // the last are the broadest
		switch {
		case mayLead && l.Rows.SQL != "":
			rows, mayLead = l.Rows, false
		case l.OfSession:
			conditions = append(conditions, l.Rough)
		default:
			conditions = append(conditions, lookupIn(unitsWhere(s.workspace, l.Rough), nil).Rough)
		}
	}
	return store.Format("SELECT session_key, started FROM (%s) WHERE %s", rows, store.All(conditions...))
}

// candidates gives up to a number of sessions: those of the newest prospects.
func (s search) candidates(ctx context.Context, wanted int) (found []prospect, err error) {
	var notLater []store.Condition
	if s.after != nil {
		notLater = append(notLater, store.Where("started <= ?", s.after.Start))
	}
	if !s.filter.To.IsZero() {
		notLater = append(notLater, store.Where("started < ?", s.filter.To.UnixNano()))
	}
	talks := store.All(append(notLater, store.Where("workspace = ?", s.workspace), s.ofSession())...)
	window, seen, read := wanted*rowsPerCandidate, map[uint64]bool{}, 0
	newest := store.Where("ORDER BY started DESC LIMIT ?", window)
	query := store.Format("SELECT session_key, started FROM ((%s %s) UNION ALL (SELECT session_key, started FROM "+
		talksAsUnits+" WHERE %s)) %s", s.prospects(notLater), newest, talks, newest)
	err = s.Store.Each(ctx, query.SQL, query.Args,
		func(rows driver.Rows) error {
			read++
			if len(found) == wanted {
				return nil
			}
			var c prospect
			err := rows.Scan(&c.key, &c.floor)
			if !seen[c.key] {
				seen[c.key], found = true, append(found, c)
			}
			found[len(found)-1].floor = c.floor
			return err
		})
	if 0 < len(found) && len(found) < wanted && read < window {
		found[len(found)-1].floor = math.MinInt64
	}
	return found, err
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

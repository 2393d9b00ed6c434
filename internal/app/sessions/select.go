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

// selection finds the first sessions after a position. Adding up every session's units is exact but slow, so it
// first tries those of the newest units.
type selection struct {
	*Reader
	workspace string
	filter    Filter
	after     *position
	limit     int
}

const (
	// maxCandidates is the number of sessions above which listing them in a query saves nothing.
	maxCandidates = 10_000
	// rowsPerCandidate allows for a session's units and their outdated revisions. Reading them costs next to nothing.
	rowsPerCandidate = 12
)

func (s selection) matches(ctx context.Context) ([]match, error) {
	if s.filter.Order != nil {
		return s.ranked(ctx)
	}
	for wanted := s.limit + s.limit/2 + 4; wanted <= maxCandidates; wanted *= 8 {
		keys, floor, err := s.candidates(ctx, wanted)
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		found, err := s.exact(ctx, keys, store.Where("session_key IN ? AND first > ?", keys, floor))
		if err != nil || len(found) == s.limit || floor == math.MinInt64 {
			return found, err
		}
	}
	return s.exact(ctx, nil, s.ofSession())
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
func (s selection) candidates(ctx context.Context, wanted int) (keys []uint64, floor int64, err error) {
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
		page.Map(s.filter.Lookups, func(l Lookup) store.Condition { return l.Rough })...) {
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

// exact adds up the units of the sessions with some keys, or with nil of all, and gives the matches that also meet a
// condition.
func (s selection) exact(ctx context.Context, keys []uint64, also store.Condition) (found []match, err error) {
	var among store.Condition
	if keys != nil {
		among = store.Where("PREWHERE unit_key IN (SELECT unit_key FROM units WHERE workspace = ? AND session_key IN ?)",
			s.workspace, keys)
	}
	bits, wanted := s.filter.tests(keys)
	conditions := []store.Condition{
		store.Where("groupBitOr(bits) = ? AND session_key != ?", wanted, store.SessionKey("")), also,
	}
	if s.after != nil {
		conditions = append(conditions, store.Where("(first, session_key) < (?, ?)", s.after.Start, s.after.Key))
	}
	// The conditions stand outside the union, or ClickHouse would run their subqueries once for each side.
	const columns = "session_key, unit_key, started, ended, active, failed, runtime, service, user, environment, " +
		"build, attributes, agents, tools, suite_run"
	rows := store.Where("SELECT "+columns+" FROM units FINAL "+among.SQL+" WHERE workspace = ? UNION ALL SELECT "+columns+
		" FROM "+talksAsUnits+" WHERE workspace = ?",
		append(among.Args, s.workspace, s.workspace)...)
	having := store.All(conditions...)
	query := "SELECT session_key, min(started) AS first, groupArray(unit_key) FROM (SELECT session_key, " +
		"unit_key, started, " + bits.SQL + " AS bits FROM (" + rows.SQL +
		")) GROUP BY session_key HAVING " + having.SQL + " ORDER BY first DESC, session_key DESC LIMIT ?"
	err = s.Store.Each(ctx, query, slices.Concat(bits.Args, rows.Args, having.Args, []any{s.limit}),
		func(rows driver.Rows) error {
			var m match
			err := rows.Scan(&m.key, &m.start, &m.units)
			found = append(found, m)
			return err
		})
	return found, err
}

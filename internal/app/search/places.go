package search

import (
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

const (
	// bundlesPerPage is the most for which ClickHouse skips all that is older than what it has already found.
	bundlesPerPage = 1000
	// Text that must be read is read from the latest bundles on, in windows of so many, until something turns up.
	firstWindow, windowGrowth, lastWindow = 500, 16, 128_000
)

// place is a trace, or a session's events that have none, at its latest bundle that may match. A cursor is the last one
// looked at.
type place struct {
	Received     int64         `json:"r"`
	Trace        event.TraceID `json:"t"`
	Session      string        `json:"s"`
	PartsOfWords bool          `json:"p"`
	// Given counts the place's hits on earlier pages, if it has more.
	Given int `json:"g,omitempty"`
	// since is when that bundle's events begin.
	since int64
}

func (p place) key() placeKey { return placeKey{p.Trace, p.Session} }

// selection is the bundles that may match.
type selection struct {
	workspace string
	// scope holds the conditions that are not about text.
	scope store.Condition
	// among is the Request's.
	among store.Condition
	query
	tests
}

func (s Searcher) selection(ctx context.Context, workspace string, r Request, q query) (sel selection, err error) {
	scope := []store.Condition{
		store.Where("workspace = ? AND signal != ? AND (NOT "+store.NoTrace+" OR session != '')", workspace,
			uint8(event.Point)),
	}
	if !r.From.IsZero() {
		scope = append(scope, store.Where("last_time >= ?", r.From.UnixNano()))
	}
	if !r.To.IsZero() {
		scope = append(scope, store.Where("first_time < ?", r.To.UnixNano()))
	}
	sel = selection{workspace: workspace, scope: store.All(scope...), among: r.Among, query: q}
	if q.partsOfWords {
		sel.tests = q.withinWords()
	} else {
		sel.tests, err = s.wholeWords(ctx, workspace, q)
	}
	return sel, err
}

// inSessions is a condition for the bundles of the sessions that a query gives. A unit that is a trace, or a share of
// one, has the trace's id in its name.
func inSessions(workspace string, keys store.Condition) store.Condition {
	return store.Format(`trace_id IN (
			SELECT arrayJoin(if(empty(traces), [toFixedString(unhex(extract(unit, '[0-9a-f]{32}')), 16)], traces))
			FROM units WHERE %s AND session_key IN (%s)
		) OR `+store.NoTrace+` AND xxh3(session) IN (%s)`, store.Where("workspace = ?", workspace), keys, keys)
}

// places gives the next that may match, the latest first. Unless there are no others, end says where to go on after
// them.
func (s Searcher) places(ctx context.Context, sel selection, after *place) (places []place, end *place, err error) {
	indexed := store.All(sel.scope, store.All(sel.indexed...))
	if sel.among.SQL != "" {
		indexed = store.All(indexed, inSessions(sel.workspace, sel.among))
	}
	matching := store.All(indexed, store.All(sel.read...))
	if after != nil {
		const position = "(toUnixTimestamp64Milli(received), trace_id, session)"
		const cursor = "(?, toFixedString(unhex(?), 16), ?)"
		at := []any{after.Received, after.Trace.String(), after.Session}
		seen := store.All(matching, receivedFrom(after.Received), store.Where(position+" >= "+cursor, at...))
		older := store.Where("received <= fromUnixTimestamp64Milli(?) AND "+position+" < "+cursor,
			append([]any{after.Received}, at...)...)
		indexed = store.All(indexed, older)
		matching = store.All(matching, older,
			store.Where("(trace_id, session) NOT IN (SELECT trace_id, session FROM events WHERE "+seen.SQL+")", seen.Args...))
	}
	if len(sel.read) == 0 {
		return s.latest(ctx, sel, matching)
	}
	for window := firstWindow; ; window *= windowGrowth {
		floor, err := store.Column[int64](ctx, s.Store,
			"SELECT toUnixTimestamp64Milli(received) FROM events WHERE "+indexed.SQL+
				" ORDER BY received DESC LIMIT 1 OFFSET ?",
			slices.Concat(indexed.Args, []any{window})...)
		if err != nil {
			return nil, nil, err
		}
		if len(floor) == 0 {
			return s.latest(ctx, sel, matching)
		}
		places, end, err = s.latest(ctx, sel, store.All(receivedFrom(floor[0]), matching))
		if end == nil {
			end = &place{Received: floor[0], PartsOfWords: sel.partsOfWords}
		}
		if err != nil || len(places) > 0 || window >= lastWindow {
			return places, end, err
		}
	}
}

func receivedFrom(milliseconds int64) store.Condition {
	return store.Where("received >= fromUnixTimestamp64Milli(?)", milliseconds)
}

// latest gives the places of the latest bundles that meet a condition. Grouping in SQL would read the ids of all that
// do.
func (s Searcher) latest(
	ctx context.Context, sel selection, where store.Condition,
) (places []place, end *place, err error) {
	listed, bundles := map[placeKey]bool{}, 0
	const columns = "toUnixTimestamp64Milli(received), trace_id, session, first_time"
	err = s.Store.Each(ctx, "SELECT "+columns+" FROM events WHERE "+where.SQL+
		" ORDER BY received DESC, trace_id DESC, session DESC LIMIT ?",
		slices.Concat(where.Args, []any{bundlesPerPage}), func(rows driver.Rows) error {
			p := place{PartsOfWords: sel.partsOfWords}
			var trace string
			if err := rows.Scan(&p.Received, &trace, &p.Session, &p.since); err != nil {
				return err
			}
			p.Trace = event.TraceIDOf([]byte(trace))
			if !listed[p.key()] {
				listed[p.key()], places = true, append(places, p)
			}
			bundles++
			if bundles == bundlesPerPage {
				end = &p
			}
			return nil
		})
	return places, end, err
}

package search

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// turnsBack is how far before a turn its repeats are looked for. History is in the very turn before, but the system
// prompt of an agent that seldom runs may not be.
const turnsBack = 32

// withoutRepeats drops the hits that only repeat what an earlier turn of their session has. One that no earlier turn
// has, as when the telemetry begins in the middle of a session, is the only place to find the words, and stays.
func (s Searcher) withoutRepeats(
	ctx context.Context, sel selection, hits []hit, known map[string]*sessions.Whole,
) ([]hit, error) {
	// since has the time from which a trace has the words.
	since := map[event.TraceID]int64{}
	for _, h := range hits {
		since[h.trace] = h.Time.UnixNano()
	}
	isRepeat := func(h hit) bool {
		return slices.ContainsFunc(h.turnsBefore(known), func(id event.TraceID) bool {
			at, has := since[id]
			return has && cmp.Or(cmp.Compare(at, h.Time.UnixNano()), bytes.Compare(id[:], h.trace[:])) < 0
		})
	}
	hits = slices.DeleteFunc(hits, isRepeat)
	open := map[event.TraceID]bool{}
	for _, h := range hits {
		for _, id := range h.turnsBefore(known) {
			open[id] = true
		}
	}
	if len(open) == 0 {
		return hits, nil
	}
	where := store.All(store.Where("workspace = ?", sel.workspace),
		store.InTracesOrSessions(slices.Collect(maps.Keys(open)), nil), store.All(sel.known...))
	err := s.Store.Each(ctx, "SELECT trace_id, min(first_time) FROM events WHERE "+where.SQL+" GROUP BY trace_id",
		where.Args, func(rows driver.Rows) error {
			var trace string
			var at int64
			err := rows.Scan(&trace, &at)
			since[event.TraceIDOf([]byte(trace))] = at
			return err
		})
	return slices.DeleteFunc(hits, isRepeat), err
}

// turnsBefore gives the traces from which a hit may be repeated: none, if it is where the words were said. Where
// the whole session is one unit, its traces are in no order, so later ones are among them.
func (h hit) turnsBefore(known map[string]*sessions.Whole) (traces []event.TraceID) {
	session := known[h.SessionID]
	if !h.repeated || session == nil {
		return nil
	}
	own := slices.IndexFunc(session.Units, func(u store.UnitSummary) bool { return slices.Contains(u.Traces, h.trace) })
	for _, unit := range session.Units[max(0, own-turnsBack) : own+1] {
		traces = append(traces, unit.Traces...)
	}
	return slices.DeleteFunc(traces, func(id event.TraceID) bool { return id == h.trace })
}

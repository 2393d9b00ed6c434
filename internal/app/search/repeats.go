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

// history is what a request has learnt of its hits' sessions, to tell which hits only repeat an earlier turn.
type history struct {
	// sessions has nil for an id that is no session's.
	sessions map[string]*sessions.Whole
	// since has the traces that are known to have the words, each with a time from which it does.
	since map[event.TraceID]int64
	// complete says that no other trace has them.
	complete bool
}

func newHistory(places []place, complete bool) history {
	h := history{sessions: map[string]*sessions.Whole{}, since: map[event.TraceID]int64{}, complete: complete}
	for _, p := range places {
		h.since[p.Trace] = p.since
	}
	return h
}

func (h history) loadSessions(ctx context.Context, r *sessions.Reader, workspace string, hits []hit) error {
	var ids []string
	for _, one := range hits {
		_, asked := h.sessions[one.SessionID]
		if !asked && one.SessionID != "" {
			h.sessions[one.SessionID], ids = nil, append(ids, one.SessionID)
		}
	}
	loaded, err := r.Load(ctx, workspace, ids...)
	for _, session := range loaded {
		h.sessions[session.Session] = session
	}
	return err
}

// withoutRepeats drops the hits that only repeat what an earlier turn of their session has. One that no earlier turn
// has, as when the telemetry begins in the middle of a session, is the only place to find the words, and stays.
func (h history) withoutRepeats(ctx context.Context, s *store.Store, sel selection, hits []hit) ([]hit, error) {
	for _, one := range hits {
		h.since[one.trace] = one.Time.UnixNano()
	}
	hits = slices.DeleteFunc(hits, h.isRepeat)
	unknown := map[event.TraceID]bool{}
	for _, one := range hits {
		for _, id := range h.turnsBefore(one) {
			unknown[id] = true
		}
	}
	if h.complete || len(unknown) == 0 {
		return hits, nil
	}
	where := store.All(store.Where("workspace = ?", sel.workspace),
		store.InTracesOrSessions(slices.Collect(maps.Keys(unknown)), nil), store.All(sel.known...))
	query := "SELECT trace_id, min(first_time) FROM events WHERE " + where.SQL + " GROUP BY trace_id"
	err := s.Each(ctx, query, where.Args, func(rows driver.Rows) error {
		var trace string
		var at int64
		err := rows.Scan(&trace, &at)
		h.since[event.TraceIDOf([]byte(trace))] = at
		return err
	})
	return slices.DeleteFunc(hits, h.isRepeat), err
}

func (h history) isRepeat(one hit) bool {
	return slices.ContainsFunc(h.turnsBefore(one), func(id event.TraceID) bool {
		at, has := h.since[id]
		return has && cmp.Or(cmp.Compare(at, one.Time.UnixNano()), bytes.Compare(id[:], one.trace[:])) < 0
	})
}

// turnsBefore gives the traces from which a hit may be repeated: none, if it is where the words were said. Where
// the whole session is one unit, its traces are in no order, so later ones are among them.
func (h history) turnsBefore(one hit) (traces []event.TraceID) {
	session := h.sessions[one.SessionID]
	if !one.repeated || session == nil {
		return nil
	}
	own := slices.IndexFunc(session.Units, func(u store.UnitSummary) bool { return slices.Contains(u.Traces, one.trace) })
	for _, unit := range session.Units[max(0, own-turnsBack) : own+1] {
		traces = append(traces, unit.Traces...)
	}
	return slices.DeleteFunc(traces, func(id event.TraceID) bool { return id == one.trace })
}

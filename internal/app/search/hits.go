package search

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// So many of a trace's bundles with the words are read, the earliest first: more if it holds several sessions.
const bundlesPerPlace, bundlesPerSharedPlace = 16, 1000

// maxHeldBytes bounds the packed events of several places that are held at once.
const maxHeldBytes = 64 << 20

type placeKey struct {
	trace   event.TraceID
	session string
}

type hit struct {
	apitypes.Hit
	place placeKey
	trace event.TraceID
	// repeated says that its turn has the words only in what earlier turns may have too.
	repeated bool
}

// hits reads the places' bundles that have the words, and gives a hit for each session there that has a match.
func (s Searcher) hits(ctx context.Context, sel selection, places []place) (hits []hit, err error) {
	t, err := s.load(ctx, sel, places, bundlesPerPlace)
	if err == nil && slices.ContainsFunc(t.Units, func(u *resolve.Resolved) bool { return u.Shares != nil }) {
		t.Close()
		t, err = s.load(ctx, sel, places, bundlesPerSharedPlace)
	}
	if err != nil {
		t.Close()
	}
	if errors.Is(err, sessions.ErrTooLarge) && len(places) > 1 {
		return s.hitsByHalves(ctx, sel, places)
	} else if err != nil {
		return nil, err
	}
	defer t.Close()
	type turn struct {
		place   placeKey
		session string
	}
	var turns []turn
	events := map[turn][]*conversation.Event{}
	for _, e := range t.Events() {
		in := turn{placeKey{event.TraceIDOf(e.Bundle.TraceId), e.Bundle.Session}, e.Session}
		if events[in] == nil {
			turns = append(turns, in)
		}
		events[in] = append(events[in], e)
	}
	for _, in := range turns {
		if first := (finder{sel.query, map[string][]located{}}).first(events[in]); first != nil {
			hits = append(hits, hitOf(in.place, first))
		}
	}
	return hits, nil
}

func (s Searcher) hitsByHalves(ctx context.Context, sel selection, places []place) (hits []hit, err error) {
	for half := range slices.Chunk(places, (len(places)+1)/2) {
		found, err := s.hits(ctx, sel, half)
		if err != nil {
			return nil, err
		}
		hits = append(hits, found...)
	}
	return hits, nil
}

// load lays the bundles out among all the facts of their units, which say what session, agent and span an event is of.
func (s Searcher) load(ctx context.Context, sel selection, places []place, perPlace int) (*sessions.Load, error) {
	var traces []event.TraceID
	var ids []string
	for _, p := range places {
		if p.Trace.IsZero() {
			ids = append(ids, p.Session)
		} else {
			traces = append(traces, p.Trace)
		}
	}
	where := store.All(store.InTracesOrSessions(traces, ids), sel.scope, store.All(sel.known...))
	load := s.Begin()
	bundles, err := load.Fetch(ctx, maxHeldBytes, func(visit func(*pb.Bundle) error) error {
		clauses := "WHERE " + where.SQL + " ORDER BY first_time LIMIT ? BY trace_id, session"
		return s.Store.EachBundleSorted(ctx, clauses, append(where.Args, perPlace), visit)
	})
	if errors.Is(err, sessions.ErrTooLarge) && len(places) == 1 { // its earliest bundles will do
		err = nil
	}
	if err != nil {
		return load, err
	}
	return load, load.BuildAmongFacts(ctx, sel.workspace, bundles)
}

func hitOf(in placeKey, s *sighting) hit {
	e := s.event
	h := hit{place: in, trace: e.TraceID, repeated: s.isRepeat(), Hit: apitypes.Hit{
		SessionID: e.Session, TraceID: e.TraceID.String(), Name: e.Name, Time: time.Unix(0, e.Facts.Start).UTC(),
		Field: s.passage.field,
	}}
	for _, term := range s.terms {
		if !term.found() {
			continue
		}
		place := term.unfolded(term.text)
		h.Matches = append(h.Matches, strings.Clone(asRead(term.text[place.start:place.end])))
		if h.Snippet == "" {
			h.Snippet, h.Match = strings.Clone(snippet(term.text, place)), h.Matches[0]
		}
	}
	if span := e.Span; span != nil {
		h.SpanID, h.Name = span.ID.String(), span.Name
		if span.Run != nil {
			h.Agent = span.Run.Agent.Name
		}
	}
	return h
}

package search

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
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

// hits reads the places' bundles that have the words, and finds the first event of each session there that matches.
func (s Searcher) hits(
	ctx context.Context, q query, sel selection, places []place,
) (map[placeKey][]apitypes.Hit, error) {
	t, err := s.load(ctx, sel, places, bundlesPerPlace)
	if err == nil && slices.ContainsFunc(t.Units, func(u *resolve.Resolved) bool { return u.Shares != nil }) {
		t.Close()
		t, err = s.load(ctx, sel, places, bundlesPerSharedPlace)
	}
	if err != nil {
		t.Close()
	}
	if errors.Is(err, sessions.ErrTooLarge) && len(places) > 1 {
		return s.hitsByHalves(ctx, q, sel, places)
	} else if err != nil {
		return nil, err
	}
	defer t.Close()
	events := t.Events()
	// Later events repeat a text as history, and the first to end is the one that brought it.
	slices.SortStableFunc(events, func(a, b *conversation.Event) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Time(), b.Time()))
	})
	hits := map[placeKey][]apitypes.Hit{}
	for _, e := range events {
		key := placeKey{event.TraceIDOf(e.Bundle.TraceId), e.Bundle.Session}
		if slices.ContainsFunc(hits[key], func(h apitypes.Hit) bool { return h.SessionID == e.Session }) {
			continue
		}
		if found, ok := q.find(passagesOf(e)); ok {
			hits[key] = append(hits[key], hitOf(q, e, found))
		}
	}
	return hits, nil
}

func (s Searcher) hitsByHalves(
	ctx context.Context, q query, sel selection, places []place,
) (map[placeKey][]apitypes.Hit, error) {
	hits := map[placeKey][]apitypes.Hit{}
	for half := range slices.Chunk(places, (len(places)+1)/2) {
		found, err := s.hits(ctx, q, sel, half)
		if err != nil {
			return nil, err
		}
		maps.Copy(hits, found)
	}
	return hits, nil
}

func rank(e *conversation.Event) int {
	if e.Facts.IsLog || e.Span.Kind != conversation.OtherKind {
		return 0
	}
	return 1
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

func passagesOf(e *conversation.Event) (passages []passage) {
	add := func(field, text string) {
		if text != "" {
			passages = append(passages, passage{field, text})
		}
	}
	if e.Facts.IsLog && e.Facts.Context.Parser == "" {
		add("log", e.Raw().Body.String())
	}
	c := e.Content()
	for _, m := range slices.Concat(c.Input, c.Output) {
		add(cmp.Or(map[string]string{parse.RoleAssistant: "reply", parse.RoleTool: "result"}[m.Role], "prompt"), m.Text)
		add("reasoning", m.Reasoning)
		for _, call := range m.ToolCalls {
			add("arguments", call.Arguments)
			add("result", call.Result)
		}
	}
	add("query", c.Query)
	for _, d := range c.Documents {
		add("document", parse.JoinLines(d.Text, parse.JoinLines(d.Source, d.ID)))
	}
	add("arguments", c.Arguments)
	add("result", c.Result)
	add("error", c.Error)
	return passages
}

func hitOf(q query, e *conversation.Event, found passage) apitypes.Hit {
	hit := apitypes.Hit{
		SessionID: e.Session, TraceID: e.TraceID.String(), Name: e.Name, Time: time.Unix(0, e.Facts.Start).UTC(),
		Field: found.field,
	}
	hit.Snippet, hit.Match = q.snippet(found.text)
	if span := e.Span; span != nil {
		hit.SpanID, hit.Name = span.ID.String(), span.Name
		if span.Run != nil {
			hit.Agent = span.Run.Agent.Name
		}
	}
	return hit
}

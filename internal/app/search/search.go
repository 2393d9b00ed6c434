// Package search finds text in prompts, replies, tool input and output, errors and application logs.
//
// ClickHouse's index picks the traces whose distinct text has all the words, and each is then read to see
// whether one span really has them. A trace gives one hit for each session in it: where the words were first said.
// One that only repeats them from an earlier turn gives none.
//
// Words match whatever their case and accents, and a phrase whatever punctuation and markup is between its words.
package search

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// placesPerHit bounds a request whose words are common but seldom in content. Its cursor goes on from there.
	placesPerHit = 4
	// maxRepeats is how many more places a request reads that has found only repeats so far. The turn in which the
	// words were said comes after all those of its session that repeat them.
	maxRepeats = 1000
	screenful  = 20
)

// Request is a search. From and To bound the events' own times, where they are set.
type Request struct {
	Text     string
	From, To time.Time
	// Among, unless it is zero, is a query for the session_key of each session to look in.
	Among store.Condition
	page.Request
}

// Searcher is safe for concurrent use.
type Searcher struct {
	sessions.Loader
	Sessions *sessions.Reader
}

// Search gives hits, the latest to arrive first. If no trace has the words whole, it looks for them within words.
func (s Searcher) Search(ctx context.Context, workspace string, r Request) (page.List[apitypes.Hit], error) {
	q, err := parseQuery(r.Text)
	if err != nil {
		return page.List[apitypes.Hit]{}, err
	}
	after, err := page.After[place](r.Request)
	if err != nil {
		return page.List[apitypes.Hit]{}, err
	}
	if after != nil {
		after.Given, q.partsOfWords = max(0, after.Given), after.PartsOfWords
	}
	found, err := s.page(ctx, workspace, r, q, after)
	if err == nil && after == nil && len(found.Items) == 0 && found.NextCursor == "" {
		q.partsOfWords = true
		return s.page(ctx, workspace, r, q, nil)
	}
	return found, err
}

func (s Searcher) page(
	ctx context.Context, workspace string, r Request, q query, after *place,
) (list page.List[apitypes.Hit], err error) {
	sel, err := s.selection(ctx, workspace, r, q)
	if err != nil {
		return list, err
	}
	places, end, err := s.places(ctx, sel, after)
	if err != nil {
		return list, err
	}
	known := newHistory(places, after == nil && end == nil && r.From.IsZero() && r.To.IsZero())
	if after != nil && after.Given > 0 {
		places = slices.Insert(places, 0, *after)
	}
	var hits []apitypes.Hit
	budget, spare, read := placesPerHit*max(r.Limit, screenful), maxRepeats, 0
	// After a round that gave so many, the cursor costs the caller no more than another round would.
	enough := min(r.Limit, max(screenful, r.Limit/2))
	for budget > 0 && len(hits) < enough && len(places) > 0 {
		// Some places have the words in no one span, or only repeat them. A few to spare cost less than another round.
		wanted := r.Limit + r.Limit/4
		if read > 0 {
			wanted = placesFor(enough-len(hits), len(hits), read)
		}
		batch := places[:min(len(places), budget, wanted)]
		found, repeats, err := s.firstHits(ctx, sel, batch, known)
		if err != nil {
			return list, err
		}
		budget, read = budget-len(batch), read+len(batch)
		if len(hits) == 0 {
			budget, spare = budget+min(repeats, spare), max(0, spare-repeats)
		}
		for ; len(batch) > 0 && len(hits) < r.Limit; batch, places = batch[1:], places[1:] {
			after = &batch[0]
			all := found[after.key()]
			for ; after.Given < len(all) && len(hits) < r.Limit; after.Given++ {
				hit := all[after.Given]
				isSame := func(h apitypes.Hit) bool { return h.TraceID == hit.TraceID && h.SpanID == hit.SpanID }
				if !slices.ContainsFunc(hits, isSame) {
					hits = append(hits, hit)
				}
			}
			if after.Given < len(all) {
				return s.named(ctx, workspace, hits, known, after)
			}
			after.Given = 0
		}
	}
	if len(places) > 0 {
		end = after
	}
	return s.named(ctx, workspace, hits, known, end)
}

// placesFor says how many more places to read for some more hits, by what those so far gave.
func placesFor(wanted, hits, read int) int {
	const spare = 8
	return spare + wanted*read/max(1, hits)
}

// firstHits gives the hits of some places, and counts the repeats that it left out.
func (s Searcher) firstHits(
	ctx context.Context, sel selection, places []place, known history,
) (byPlace map[placeKey][]apitypes.Hit, repeats int, err error) {
	all, err := s.hits(ctx, sel, places)
	if err != nil {
		return nil, 0, err
	}
	all, err = s.among(ctx, sel.among, all)
	if err != nil {
		return nil, 0, err
	}
	if err := known.loadSessions(ctx, s.Sessions, sel.workspace, all); err != nil {
		return nil, 0, err
	}
	first, err := known.withoutRepeats(ctx, s.Store, sel, all)
	byPlace = map[placeKey][]apitypes.Hit{}
	for _, h := range first {
		byPlace[h.place] = append(byPlace[h.place], h.Hit)
	}
	return byPlace, len(all) - len(first), err
}

// among keeps the hits of the sessions that a query gives. A trace that was selected may hold others too.
func (s Searcher) among(ctx context.Context, keys store.Condition, hits []hit) ([]hit, error) {
	if keys.SQL == "" || len(hits) == 0 {
		return hits, nil
	}
	keyOf := func(h hit) uint64 { return store.SessionKey(h.SessionID) }
	query := store.Format("SELECT session_key FROM (%s) WHERE %s", keys,
		store.Where("session_key IN ?", page.Map(hits, keyOf)))
	kept, err := store.Column[uint64](ctx, s.Store, query.SQL, query.Args...)
	return slices.DeleteFunc(hits, func(h hit) bool { return !slices.Contains(kept, keyOf(h)) }), err
}

// named makes a page of hits, with their sessions' names. It is the last unless there is a place to go on after.
func (s Searcher) named(
	ctx context.Context, workspace string, hits []apitypes.Hit, known history, after *place,
) (page.List[apitypes.Hit], error) {
	var shown []*sessions.Whole
	for _, h := range hits {
		session := known.sessions[h.SessionID]
		if session != nil && !slices.Contains(shown, session) {
			shown = append(shown, session)
		}
	}
	names, err := s.Sessions.NamesOf(ctx, workspace, shown)
	for i, h := range hits {
		hits[i].SessionName = names[h.SessionID]
	}
	if after == nil {
		return page.Of(hits, ""), err
	}
	return page.Of(hits, page.Cursor(after)), err
}

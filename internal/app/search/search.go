// Package search finds text in prompts, replies, tool input and output, errors and application logs.
//
// ClickHouse's index picks the traces whose distinct text has all the words, and each is then read to see
// whether one span really has them. A trace gives one hit for each session in it: where the text first appeared.
package search

import (
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

// placesPerHit bounds a request whose words are common but seldom in content. Its cursor goes on from there.
const placesPerHit = 4

// Request is a search. From and To bound the events' own times, where they are set.
type Request struct {
	Text     string
	From, To time.Time
	page.Request
}

// Searcher is safe for concurrent use.
type Searcher struct {
	sessions.Loader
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
		after.Given = max(0, after.Given)
	}
	found, err := s.page(ctx, q, q.selection(workspace, r, after != nil && after.PartsOfWords), after, r.Limit)
	if err == nil && after == nil && len(found.Items) == 0 && found.NextCursor == "" {
		return s.page(ctx, q, q.selection(workspace, r, true), nil, r.Limit)
	}
	return found, err
}

func (s Searcher) page(
	ctx context.Context, q query, sel selection, after *place, limit int,
) (page.List[apitypes.Hit], error) {
	places, end, err := s.places(ctx, sel, after)
	if err != nil {
		return page.List[apitypes.Hit]{}, err
	}
	if after != nil && after.Given > 0 {
		places = slices.Insert(places, 0, *after)
	}
	var hits []apitypes.Hit
	for budget := placesPerHit * limit; budget > 0 && len(hits) < limit && len(places) > 0; {
		// Some places have the words in no one span. A few to spare cost less than another round.
		wanted := max(limit-len(hits), limit/2)
		batch := places[:min(len(places), budget, wanted+wanted/8)]
		found, err := s.hits(ctx, q, sel, batch)
		if err != nil {
			return page.List[apitypes.Hit]{}, err
		}
		for budget -= len(batch); len(batch) > 0 && len(hits) < limit; batch, places = batch[1:], places[1:] {
			after = &batch[0]
			all := found[after.key()]
			for ; after.Given < len(all) && len(hits) < limit; after.Given++ {
				hit := all[after.Given]
				isSame := func(h apitypes.Hit) bool { return h.TraceID == hit.TraceID && h.SpanID == hit.SpanID }
				if !slices.ContainsFunc(hits, isSame) {
					hits = append(hits, hit)
				}
			}
			if after.Given < len(all) {
				return page.Of(hits, page.Cursor(after)), nil
			}
			after.Given = 0
		}
	}
	if len(places) > 0 {
		end = after
	}
	if end == nil {
		return page.Of(hits, ""), nil
	}
	return page.Of(hits, page.Cursor(end)), nil
}

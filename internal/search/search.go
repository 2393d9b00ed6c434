// Package search finds text in prompts, replies, tool input and output, errors and application logs.
//
// ClickHouse's index picks the traces whose distinct text has all the words, and each is then read to see
// whether one span really has them. A trace gives one hit: where the text first appeared.
package search

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/parsers"
)

const (
	// maxRounds bounds a request whose words are common but seldom in content. Its cursor goes on from there.
	maxRounds = 4
	// maxScanBytes bounds a search for parts of words, which no index serves.
	maxScanBytes = 128 << 20
)

// Hit is a span or log record that holds all that was searched for.
type Hit struct {
	SessionID string    `json:"session_id" doc:"Empty for a trace that is no session's."`
	TraceID   string    `json:"trace_id"`
	SpanID    string    `json:"span_id" doc:"Empty for a log record that was written outside any span."`
	Name      string    `json:"name" doc:"The span's."`
	Agent     string    `json:"agent,omitempty"`
	Time      time.Time `json:"time"`
	Field     string    `json:"field" enum:"prompt,reply,arguments,result,error,log"`
	Snippet   string    `json:"snippet"`
	Match     string    `json:"match" doc:"The first term, as the snippet has it."`
}

// Request is a search. From and To bound the events' own times, where they are set.
type Request struct {
	Text     string
	From, To time.Time
	page.Request
}

// Searcher is safe for concurrent use.
type Searcher struct {
	Store   *store.Store
	Parsers parsers.Config
}

// place is a trace, or a session's events that have none. A cursor is the last one looked at.
type place struct {
	Received     int64         `json:"r"`
	Trace        event.TraceID `json:"t"`
	Session      string        `json:"s"`
	PartsOfWords bool          `json:"p"`
}

// selection is the bundles that may match.
type selection struct {
	workspace, condition string
	args                 []any
	partsOfWords         bool
}

func (q query) selection(workspace string, r Request, partsOfWords bool) selection {
	condition, args := q.wholeWords()
	if partsOfWords {
		condition, args = q.partsOfWords()
	}
	s := selection{workspace, "workspace = ? AND signal != ? AND " + condition, append([]any{workspace, uint8(event.Point)}, args...), partsOfWords}
	if !r.From.IsZero() {
		s.condition, s.args = s.condition+" AND last_time >= ?", append(s.args, r.From.UnixNano())
	}
	if !r.To.IsZero() {
		s.condition, s.args = s.condition+" AND first_time < ?", append(s.args, r.To.UnixNano())
	}
	return s
}

// Search gives hits, the latest to arrive first. If no trace has the words whole, it looks for them within words.
func (s Searcher) Search(ctx context.Context, workspace string, r Request) (page.List[Hit], error) {
	q, err := parseQuery(r.Text)
	if err != nil {
		return page.List[Hit]{}, err
	}
	after, err := page.After[place](r.Request)
	if err != nil {
		return page.List[Hit]{}, err
	}
	found, err := s.page(ctx, q, q.selection(workspace, r, after != nil && after.PartsOfWords), after, r.Limit)
	if err == nil && after == nil && len(found.Items) == 0 && found.NextCursor == "" {
		return s.page(ctx, q, q.selection(workspace, r, true), nil, r.Limit)
	}
	return found, err
}

func (s Searcher) page(ctx context.Context, q query, sel selection, after *place, limit int) (page.List[Hit], error) {
	places, err := s.places(ctx, sel, after, maxRounds*limit+1)
	if err != nil {
		return page.List[Hit]{}, err
	}
	var hits []Hit
	for round := 0; round < maxRounds && len(hits) < limit && len(places) > 0; round++ {
		batch := places[:min(len(places), limit)]
		found, err := s.hits(ctx, q, sel, batch)
		if err != nil {
			return page.List[Hit]{}, err
		}
		for ; len(batch) > 0 && len(hits) < limit; batch, places = batch[1:], places[1:] {
			after = &batch[0]
			hit, has := found[placeKey{after.Trace, after.Session}]
			if has && !slices.ContainsFunc(hits, func(h Hit) bool { return h.TraceID == hit.TraceID && h.SpanID == hit.SpanID }) {
				hits = append(hits, hit)
			}
		}
	}
	if len(places) == 0 {
		return page.Of(hits, ""), nil
	}
	return page.Of(hits, page.Cursor(after)), nil
}

func (s Searcher) places(ctx context.Context, sel selection, after *place, limit int) (places []place, err error) {
	query := "SELECT max(toUnixTimestamp64Milli(received)) AS latest, trace_id, session FROM events WHERE " + sel.condition +
		" AND (trace_id != toFixedString('', 16) OR session != '') GROUP BY trace_id, session"
	args := slices.Clone(sel.args)
	if after != nil {
		query += " HAVING (latest, trace_id, session) < (?, toFixedString(unhex(?), 16), ?)"
		args = append(args, after.Received, after.Trace.String(), after.Session)
	}
	query, args = query+" ORDER BY latest DESC, trace_id DESC, session DESC LIMIT ?", append(args, limit)
	if sel.partsOfWords {
		query, args = query+" SETTINGS max_bytes_to_read = ?, read_overflow_mode = 'break'", append(args, maxScanBytes)
	}
	err = s.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		p := place{PartsOfWords: sel.partsOfWords}
		var trace string
		if err := rows.Scan(&p.Received, &trace, &p.Session); err != nil {
			return err
		}
		p.Trace = event.TraceIDOf([]byte(trace))
		places = append(places, p)
		return nil
	})
	return places, err
}

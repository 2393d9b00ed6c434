package records

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/internal/timeline"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// maxLoadBytes bounds the packed events that are held at once.
const maxLoadBytes = 128 << 20

var (
	errTooLarge   = errors.New("the events are too large to hold at once")
	errUnreadable = errors.New("the events cannot be read")
)

// eventsOf is a condition for the spans and log records of some sessions.
func eventsOf(workspace string, sessions ...*session.Whole) session.Condition {
	var traces []event.TraceID
	var ids []string
	for _, w := range sessions {
		ids = append(ids, w.Session)
		for _, unit := range w.Units {
			traces = append(traces, unit.Traces...)
		}
	}
	places, args := store.InTracesOrSessions(traces, ids)
	return session.All(session.Where("workspace = ? AND signal != ?", workspace, uint8(event.Point)), session.Where(places, args...))
}

// loadMany reads the events of some sessions with one query, and gives them by session.
func (s *Service) loadMany(ctx context.Context, workspace string, sessions []*session.Whole) (map[string][]*pb.Bundle, error) {
	owners := map[event.TraceID][]string{} // sessions may share a trace
	for _, w := range sessions {
		for _, unit := range w.Units {
			for _, id := range unit.Traces {
				if held := owners[id]; len(held) == 0 || held[len(held)-1] != w.Session {
					owners[id] = append(held, w.Session)
				}
			}
		}
	}
	loaded, size, where := map[string][]*pb.Bundle{}, 0, eventsOf(workspace, sessions...)
	return loaded, s.Store.EachBundleWhere(ctx, "PREWHERE "+where.SQL, where.Args, func(b *pb.Bundle) error {
		if size += b.SizeVT(); size > maxLoadBytes {
			return errTooLarge
		}
		if len(b.TraceId) == 0 {
			loaded[b.Session] = append(loaded[b.Session], b)
			return nil
		}
		for _, id := range owners[event.TraceIDOf(b.TraceId)] {
			loaded[id] = append(loaded[id], b)
		}
		return nil
	})
}

func (s *Service) tooLong(w *session.Whole) bool {
	return s.cfg.MaxEvents > 0 && w.Events > s.cfg.MaxEvents
}

// loadOne reads a session, or as much of its end as the limits allow, which it then notes in the record.
func (s *Service) loadOne(ctx context.Context, r *Record, w *session.Whole) (*timeline.Timeline, error) {
	if !s.tooLong(w) {
		loaded, err := s.loadMany(ctx, r.Workspace, []*session.Whole{w})
		if err == nil {
			return layOut(newBuilder(s.Parsers), w.Session, loaded[w.Session])
		} else if !errors.Is(err, errTooLarge) {
			return nil, err
		}
	}
	bundles, err := s.loadEnd(ctx, r.Workspace, w)
	if err != nil {
		return nil, err
	}
	t, err := layOut(newBuilder(s.Parsers), w.Session, bundles)
	if err == nil {
		r.partial, r.Notes = true, append(r.Notes, fmt.Sprintf("The session is too large to analyse whole: this record covers the latest %d of its %d events. "+
			"Analyse an earlier trace by itself.", countEvents(t), w.Events))
	}
	return t, err
}

func countEvents(t *timeline.Timeline) int64 {
	n := len(t.Logs)
	for _, span := range t.Spans {
		if span.Own != nil {
			n++
		}
	}
	return int64(n)
}

// loadEnd finds the time from which a session fits the limits, and reads on from there.
func (s *Service) loadEnd(ctx context.Context, workspace string, w *session.Whole) (bundles []*pb.Bundle, err error) {
	where := eventsOf(workspace, w)
	var events, size, count int64
	from := int64(math.MaxInt64)
	err = s.Store.Each(ctx, "SELECT last_time, toInt64(events), toInt64(length(text) + length(opaque) + length(refs) + length(binary)) FROM events PREWHERE "+
		where.SQL+" ORDER BY last_time DESC", where.Args, func(rows driver.Rows) error {
		var last, n, bytes int64
		err := rows.Scan(&last, &n, &bytes)
		if events, size = events+n, size+bytes; count == 0 || size <= maxLoadBytes && (events <= s.cfg.MaxEvents || s.cfg.MaxEvents == 0) {
			from, count = last, count+1
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	where = session.All(where, session.Where("last_time >= ?", from))
	err = s.Store.EachBundleWhere(ctx, "PREWHERE "+where.SQL+" ORDER BY last_time DESC LIMIT ?", append(where.Args, count), func(b *pb.Bundle) error {
		bundles = append(bundles, b)
		return nil
	})
	return bundles, err
}

// newBuilder makes one that spares the analysis of all but a long session a second unpacking.
func newBuilder(cfg parsers.Config) *timeline.Builder {
	b := timeline.NewBuilder(cfg)
	b.KeepBytes = 8 << 20
	return b
}

// layOut voids the timeline that b made last.
func layOut(b *timeline.Builder, id string, bundles []*pb.Bundle) (*timeline.Timeline, error) {
	if len(bundles) == 0 {
		return nil, fmt.Errorf("session %.200q: %w", id, timeline.ErrNotFound)
	}
	b.Reset()
	for _, packed := range bundles {
		if err := b.Add(packed); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreadable, err)
		}
	}
	return b.BuildSession(id), nil
}

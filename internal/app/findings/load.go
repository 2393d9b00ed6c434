package findings

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// maxLoadBytes bounds the packed events of one session.
const maxLoadBytes = 128 << 20

var (
	errTooLarge   = errors.New("the events are too large to hold at once")
	errUnreadable = errors.New("the events cannot be read")
)

// location is what it takes to read a session's events, and is far smaller than its summaries.
type location struct {
	session, service string
	events           int64
	traces           []event.TraceID
	// since is a time by which, most likely, none of them had been received.
	since time.Time
}

// exportDelay is above the time for which exporters hold an event back.
const exportDelay = 2 * time.Minute

func locationOf(w *sessions.Whole) location {
	at := location{session: strings.Clone(w.Session), service: strings.Clone(w.Service), events: w.Events}
	for i, unit := range w.Units {
		at.traces = append(at.traces, unit.Traces...)
		// Only the time at which the last one came is kept. Senders' clocks are trusted for the duration alone.
		if since := unit.Received.Add(-time.Duration(unit.End - unit.Start)).Add(-exportDelay); i == 0 || since.Before(at.since) {
			at.since = since
		}
	}
	return at
}

// eventsOf is a condition for the spans and log records of some sessions.
func eventsOf(workspace string, sessions ...location) store.Condition {
	var traces []event.TraceID
	var ids []string
	for _, at := range sessions {
		ids, traces = append(ids, at.session), append(traces, at.traces...)
	}
	return store.All(store.Where("workspace = ? AND signal != ?", workspace, uint8(event.Point)), store.InTracesOrSessions(traces, ids))
}

// loaded is what one query gave: the bundles by session, unless there were too many, and their size so far.
type loaded struct {
	bundles       map[string][]*pb.Bundle
	events, bytes int64
}

// loadMany reads the events of some sessions with one query. With recent it may miss some, but its cost does not grow with the store.
func (s *Service) loadMany(ctx context.Context, workspace string, sessions []location, recent bool, maxBytes int64) (l loaded, err error) {
	if len(sessions) == 0 {
		return l, nil
	}
	owners := map[event.TraceID][]string{} // sessions may share a trace
	for _, at := range sessions {
		for _, id := range at.traces {
			if held := owners[id]; len(held) == 0 || held[len(held)-1] != at.session {
				owners[id] = append(held, at.session)
			}
		}
	}
	where := eventsOf(workspace, sessions...)
	if recent {
		since := slices.MinFunc(sessions, func(a, b location) int { return a.since.Compare(b.since) }).since
		where = store.All(where, store.Where("received >= fromUnixTimestamp64Milli(toInt64(?))", max(0, since.UnixMilli())))
	}
	bundles := map[string][]*pb.Bundle{}
	err = s.Store.EachBundleWhere(ctx, "PREWHERE "+where.SQL, where.Args, func(b *pb.Bundle) error {
		if l.events, l.bytes = l.events+int64(b.Events), l.bytes+int64(b.SizeVT()); l.bytes > maxBytes {
			return errTooLarge
		}
		if len(b.TraceId) == 0 {
			bundles[b.Session] = append(bundles[b.Session], b)
			return nil
		}
		for _, id := range owners[event.TraceIDOf(b.TraceId)] {
			bundles[id] = append(bundles[id], b)
		}
		return nil
	})
	if err == nil {
		l.bundles = bundles
	}
	return l, err
}

func (s *Service) tooLong(at location) bool {
	return s.cfg.MaxEvents > 0 && at.events > s.cfg.MaxEvents
}

// loadOne reads a session, or as much of its end as the limits allow, which it then notes in the record.
func (s *Service) loadOne(ctx context.Context, r *Record, at location) (*conversation.Conversation, error) {
	if !s.tooLong(at) {
		l, err := s.loadMany(ctx, r.Workspace, []location{at}, false, maxLoadBytes)
		if err == nil {
			return layOut(newBuilder(s.Parsers), at.session, l.bundles[at.session])
		} else if !errors.Is(err, errTooLarge) {
			return nil, err
		}
	}
	bundles, err := s.loadEnd(ctx, r.Workspace, at)
	if err != nil {
		return nil, err
	}
	t, err := layOut(newBuilder(s.Parsers), at.session, bundles)
	if err == nil {
		r.partial, r.Notes = true, append(r.Notes, fmt.Sprintf("The session is too large to analyse whole: this record covers the latest %d of its %d events. "+
			"Analyse an earlier trace by itself.", countEvents(t), at.events))
	}
	return t, err
}

func countEvents(t *conversation.Conversation) int64 {
	n := len(t.Logs)
	for _, span := range t.Spans {
		if span.Own != nil {
			n++
		}
	}
	return int64(n)
}

// loadEnd finds the time from which a session fits the limits, and reads on from there.
func (s *Service) loadEnd(ctx context.Context, workspace string, at location) (bundles []*pb.Bundle, err error) {
	where := eventsOf(workspace, at)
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
	where = store.All(where, store.Where("last_time >= ?", from))
	err = s.Store.EachBundleSorted(ctx, "PREWHERE "+where.SQL+" ORDER BY last_time DESC LIMIT ?", append(where.Args, count), func(b *pb.Bundle) error {
		bundles = append(bundles, b)
		return nil
	})
	return bundles, err
}

// newBuilder makes one that spares the analysis of all but a long session a second unpacking.
func newBuilder(cfg parsers.Config) *conversation.Builder {
	b := conversation.NewBuilder(cfg)
	b.KeepBytes = sessions.UsualSessionBytes
	return b
}

// layOut voids the timeline that b made last.
func layOut(b *conversation.Builder, id string, bundles []*pb.Bundle) (*conversation.Conversation, error) {
	if len(bundles) == 0 {
		return nil, fmt.Errorf("session %.200q: %w", id, sessions.ErrNoEvents)
	}
	b.Reset()
	for _, packed := range bundles {
		if err := b.Add(packed); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreadable, err)
		}
	}
	return b.BuildSession(id), nil
}

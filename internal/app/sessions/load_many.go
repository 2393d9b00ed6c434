package sessions

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// The analysis needs sessions whole, and many at a time.

// maxSessionBytes bounds the packed events of one session that is loaded whole.
const maxSessionBytes = 128 << 20

// exportDelay is above the time for which exporters hold an event back.
const exportDelay = 2 * time.Minute

// Location is what it takes to read a session's events, and is far smaller than its summaries.
type Location struct {
	Session, Service string
	Events           int64
	Traces           []event.TraceID
	// since is a time by which, most likely, none of them had been received.
	since time.Time
}

// Location keeps nothing of the summaries alive.
func (w *Whole) Location() Location {
	at := Location{Session: strings.Clone(w.Session), Service: strings.Clone(w.Service), Events: w.Events}
	for i, unit := range w.Units {
		at.Traces = append(at.Traces, unit.Traces...)
		// Only the time at which the last one came is kept. Senders' clocks are trusted for the duration alone.
		since := unit.Received.Add(-time.Duration(unit.End - unit.Start)).Add(-exportDelay)
		if i == 0 || since.Before(at.since) {
			at.since = since
		}
	}
	return at
}

// eventsOf is a condition for the spans and log records of some sessions.
func eventsOf(workspace string, sessions ...Location) store.Condition {
	var traces []event.TraceID
	var ids []string
	for _, at := range sessions {
		ids, traces = append(ids, at.Session), append(traces, at.Traces...)
	}
	return store.All(spansAndLogs(workspace), store.InTracesOrSessions(traces, ids))
}

func spansAndLogs(workspace string) store.Condition {
	return store.Where("workspace = ? AND signal != ?", workspace, uint8(event.Point))
}

// FetchSessions reads the events of some sessions with one query, as Fetch does.
// With recent it may miss some, but its cost does not grow with the store.
func (d *Load) FetchSessions(
	ctx context.Context, workspace string, sessions []Location, recent bool, maxBytes int,
) ([]*pb.Bundle, error) {
	if len(sessions) == 0 {
		return nil, nil
	}
	where := eventsOf(workspace, sessions...)
	if recent {
		since := slices.MinFunc(sessions, func(a, b Location) int { return a.since.Compare(b.since) }).since
		where = store.All(where, store.Where("received >= fromUnixTimestamp64Milli(toInt64(?))", max(0, since.UnixMilli())))
	}
	return d.Fetch(ctx, maxBytes, func(visit func(*pb.Bundle) error) error {
		return d.store.EachBundleWhere(ctx, "PREWHERE "+where.SQL, where.Args, visit)
	})
}

// BySession sorts bundles. One of a trace that sessions share goes to each of them.
func BySession(sessions []Location, bundles []*pb.Bundle) map[string][]*pb.Bundle {
	owners := map[event.TraceID][]string{}
	for _, at := range sessions {
		for _, id := range at.Traces {
			if held := owners[id]; len(held) == 0 || held[len(held)-1] != at.Session {
				owners[id] = append(held, at.Session)
			}
		}
	}
	sorted := map[string][]*pb.Bundle{}
	for _, b := range bundles {
		ids := owners[event.TraceIDOf(b.TraceId)]
		if len(b.TraceId) == 0 {
			ids = []string{b.Session}
		}
		for _, id := range ids {
			sorted[id] = append(sorted[id], b)
		}
	}
	return sorted
}

// Latest builds a session whole, or else as much of its end as fits in memory and in maxEvents.
func (d *Load) Latest(ctx context.Context, workspace string, at Location, maxEvents int64) (whole bool, err error) {
	bundles, err := []*pb.Bundle(nil), ErrTooLarge
	if at.Events <= maxEvents {
		bundles, err = d.FetchSessions(ctx, workspace, []Location{at}, false, maxSessionBytes)
	}
	whole = err == nil
	if errors.Is(err, ErrTooLarge) {
		bundles, err = d.fetchEnd(ctx, eventsOf(workspace, at), maxEvents)
	}
	if err != nil {
		return false, err
	}
	return whole, d.BuildSession(ctx, at.Session, bundles)
}

// fetchEnd finds the time from which some events fit the limits, and reads on from there.
func (d *Load) fetchEnd(ctx context.Context, where store.Condition, maxEvents int64) ([]*pb.Bundle, error) {
	var events, size, count int64
	from := int64(math.MaxInt64)
	sizes := `SELECT last_time, toInt64(events), toInt64(length(text) + length(opaque) + length(refs) + length(binary))
		FROM events PREWHERE ` + where.SQL + " ORDER BY last_time DESC"
	err := d.store.Each(ctx, sizes, where.Args, func(rows driver.Rows) error {
		var last, n, bytes int64
		err := rows.Scan(&last, &n, &bytes)
		events, size = events+n, size+bytes
		if count == 0 || size <= maxSessionBytes && events <= maxEvents {
			from, count = last, count+1
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	where = store.All(where, store.Where("last_time >= ?", from))
	return d.Fetch(ctx, maxLoadBytes, func(visit func(*pb.Bundle) error) error {
		clauses := "PREWHERE " + where.SQL + " ORDER BY last_time DESC LIMIT ?"
		return d.store.EachBundleSorted(ctx, clauses, append(where.Args, count), visit)
	})
}

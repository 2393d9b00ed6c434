package scores

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Run is what a record is of: a session under its id at the time, or one of its traces.
type Run struct{ SessionID, TraceID string }

// OfRuns is Summaries for what records are of. One trace among a session's several has only its own scores.
func (t Table) OfRuns(ctx context.Context, reader *sessions.Reader, runs []Run) (map[Run]apitypes.Scored, error) {
	if _, err := ParseOutcome(t.OutcomeScore); t.OutcomeScore != "" && err != nil {
		return nil, err
	}
	some, err := t.holds(ctx, store.All())
	if err != nil || !some {
		return nil, err
	}
	found, err := reader.FindAll(ctx, t.Workspace, page.Map(runs, func(r Run) string { return r.SessionID })...)
	if err != nil {
		return nil, err
	}
	ofSessions, err := t.Summaries(ctx, slices.Collect(maps.Values(found)))
	if err != nil {
		return nil, err
	}
	scored, traces := map[Run]apitypes.Scored{}, map[Run]string{}
	for _, r := range runs {
		w := found[r.SessionID]
		if w != nil && (r == Run{SessionID: w.Session} || len(w.Traces) == 1) {
			scored[r] = ofSessions[w.Session]
		} else {
			traces[r] = cmp.Or(r.TraceID, r.SessionID) // a placeholder's id is its trace's
		}
	}
	if len(traces) == 0 {
		return scored, nil
	}
	ids := slices.Collect(maps.Values(traces))
	keys := page.Map(ids, store.UnitKey)
	ofTraces, err := t.summarize(ctx, latestOf(store.Where(`SELECT * EXCEPT session,
			if(trace_id != '', trace_id, transform(anchor, CAST(? AS Array(UInt64)), ?, '')) AS session
		FROM scores FINAL WHERE workspace = ? AND NOT deleted AND (trace_id IN ? OR anchor IN ?)`,
		keys, ids, t.Workspace, ids, keys)))
	for r, trace := range traces {
		scored[r] = ofTraces[trace]
	}
	return scored, err
}

// ReceivedSince gives, by session, the latest value of the scores that meet a condition and came after a time.
func (t Table) ReceivedSince(ctx context.Context, c Condition, since time.Time) (map[string]any, error) {
	met := store.All(named(c.Name), store.Where("received > ?", since.UnixNano()),
		store.Format("ifNull(%s, 0)", c.verdict(t.HideText)))
	query := store.Format("SELECT session, toString(kind), number, text FROM (%s)", t.latest(met))
	values := map[string]any{}
	return values, t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var session, kind, text string
		var number float64
		err := rows.Scan(&session, &kind, &number, &text)
		values[session] = valueOf(kind, number, text)
		return err
	})
}

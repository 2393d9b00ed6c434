package scores

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// maxNamesInSummary keeps a list of sessions small, whatever a sender puts in its names.
const maxNamesInSummary = 100

// Summaries gives, by their ids, the latest scores and the real outcome of those of some sessions that have any.
func (t Table) Summaries(ctx context.Context, found []*sessions.Whole) (map[string]apitypes.Scored, error) {
	own, some, err := t.ofSessions(ctx, found)
	if err != nil || !some {
		return nil, err
	}
	return t.summarize(ctx, latestOf(own))
}

// summarize reads a query of latestOf.
func (t Table) summarize(ctx context.Context, latest store.Condition) (map[string]apitypes.Scored, error) {
	outcome, err := t.Outcome(ctx)
	if err != nil {
		return nil, err
	}
	query := store.Format(`SELECT session, name, toString(kind), number, text, if(%s, %s, '') AS outcome FROM (%s)
		ORDER BY outcome != '' DESC, time DESC %s`,
		named(outcome.Name), outcome.status(), latest, store.Where("LIMIT ? BY session", maxNamesInSummary))
	summaries := map[string]apitypes.Scored{}
	return summaries, t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var session, name, kind, text, status string
		var number float64
		if err := rows.Scan(&session, &name, &kind, &number, &text, &status); err != nil {
			return err
		}
		if summaries[session].Scores == nil {
			first := apitypes.Scored{Scores: map[string]any{}, RealOutcome: status}
			if status != "" {
				first.OutcomeScore = name
			}
			summaries[session] = first
		}
		summaries[session].Scores[name] = valueOf(kind, number, text)
		return nil
	})
}

// Filter selects scores. A zero field does not narrow.
type Filter struct {
	Session               *sessions.Whole
	Name, Source, TraceID string
	// Among is from sessions.Reader.Keys, or zero.
	Among store.Condition
}

type position struct {
	Time int64  `json:"t"`
	Key  uint64 `json:"k"`
}

// List gives a page of scores, the latest first.
func (t Table) List(ctx context.Context, f Filter, request page.Request) (page.List[apitypes.Score], error) {
	list := page.Of[apitypes.Score](nil, "")
	after, err := page.After[position](request)
	if err != nil {
		return list, err
	}
	conditions := []store.Condition{t.visible()}
	for _, field := range [][2]string{{"name", f.Name}, {"source", f.Source}, {"trace_id", f.TraceID}} {
		if field[1] != "" {
			conditions = append(conditions, store.Where(field[0]+" = ?", field[1]))
		}
	}
	if after != nil {
		conditions = append(conditions, store.Where("(time, key) < (?, ?)", after.Time, after.Key))
	}
	from := t.where(conditions...)
	if f.Session != nil {
		var some bool
		from, some, err = t.ofSessions(ctx, []*sessions.Whole{f.Session}, conditions...)
		if err != nil || !some {
			return list, err
		}
	}
	if f.Among.SQL != "" {
		from = store.Format("SELECT * FROM (%s) WHERE xxh3(session) IN (%s)", from, f.Among)
	}
	var last position
	clauses := store.Where("ORDER BY time DESC, key DESC LIMIT ?", request.Limit+1)
	err = t.Store.EachScore(ctx, from, clauses, func(row *store.Score) {
		if len(list.Items) == request.Limit {
			list.NextCursor = page.Cursor(last)
			return
		}
		list.Items, last = append(list.Items, t.show(row)), position{row.Time, row.Key}
	})
	return list, err
}

func (t Table) show(row *store.Score) apitypes.Score {
	s := apitypes.Score{
		Key: fmt.Sprintf("%016x", row.Key), ID: row.ID, Name: row.Name, Value: valueOf(row.Kind, row.Number, row.Text),
		SessionID: row.Session, TraceID: row.TraceID, SpanID: row.SpanID, Source: row.Source, Author: row.Author,
		Mine: row.Key == keyOf(t.Sender, row.ID), Time: apitypes.Time(row.Time),
	}
	if t.HideText {
		s.Key = "" // one without an id is a hash of the comment too, by which a guess could be checked
		return s
	}
	s.Comment = row.Comment
	if row.Kind != store.TextScore {
		s.Label = row.Text
	}
	return s
}

// Names gives the 1,000 names that the most scores have.
func (t Table) Names(ctx context.Context) (names []apitypes.ScoreName, err error) {
	outcome, err := t.Outcome(ctx)
	if err != nil {
		return nil, err
	}
	query := store.Format(`SELECT name, toString(argMax(kind, time)), toInt64(count()) AS uses, max(time) FROM scores FINAL
		WHERE %s AND NOT deleted GROUP BY name ORDER BY uses DESC, name LIMIT 1000`, t.own(t.visible()))
	err = t.Store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var n apitypes.ScoreName
		var latest int64
		err := rows.Scan(&n.Name, &n.Kind, &n.Count, &latest)
		n.Latest, n.Outcome = apitypes.Time(latest), n.Name == outcome.Name
		names = append(names, n)
		return err
	})
	return names, err
}

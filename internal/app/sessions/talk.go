package sessions

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// TalkRuntime is the runtime of every talk.
const TalkRuntime = "heart"

// Talk is a session that someone holds with Heart. Telemetry that names its ID as the session joins the same session.
type Talk struct {
	ID, Title, User string
	// Updated is the time of its latest message.
	Start, Updated time.Time
}

// talksAsUnits gives talks the columns that filters ask of units.
const talksAsUnits = "(SELECT workspace, xxh3(session) AS session_key, toUInt64(0) AS unit_key, started, ended, " +
	"user, true AS active, '" + TalkRuntime + "' AS runtime, " +
	"'' AS service, '' AS environment, '' AS build, map('', '') AS attributes, " +
	"[''] AS agents, [''] AS tools, [''] AS models, toInt64(0) AS tokens, toInt64(0) AS evaluated, " +
	"false AS failed, false AS suite_run FROM talks FINAL)"

// SaveTalk adds a talk to the workspace's sessions, or replaces it if Updated is later, and gives its readable name.
func (r *Reader) SaveTalk(ctx context.Context, workspace string, talk Talk) (name string, err error) {
	row := []any{
		workspace, talk.ID, talk.Title, talk.User, talk.Start.UnixNano(),
		max(talk.Start.UnixNano(), talk.Updated.UnixNano()),
	}
	if err := r.Store.InsertRows(ctx, "talks (workspace, session, title, user, started, ended)", row); err != nil {
		return "", err
	}
	w := new(Whole)
	w.join(&talk)
	given, err := r.Names.Give(ctx, workspace, subjects([]*Whole{w}))
	return given[talk.ID], err
}

func (r *Reader) talks(ctx context.Context, workspace string, keys []uint64) (talks []*Talk, err error) {
	err = r.Store.Each(ctx, "SELECT session, title, user, started, ended FROM talks FINAL WHERE workspace = ? AND "+
		"xxh3(session) IN ?",
		[]any{workspace, keys}, func(rows driver.Rows) error {
			var talk Talk
			var start, end int64
			err := rows.Scan(&talk.ID, &talk.Title, &talk.User, &start, &end)
			talk.Start, talk.Updated = apitypes.Time(start), apitypes.Time(end)
			talks = append(talks, &talk)
			return err
		})
	return talks, err
}

// join makes the session a talk. It may have no units.
func (w *Whole) join(talk *Talk) {
	if len(w.Units) == 0 || talk.Start.UnixNano() < w.Start {
		w.Start = talk.Start.UnixNano()
	}
	w.Talk, w.Session, w.Runtime, w.User, w.End = talk, talk.ID, TalkRuntime, talk.User,
		max(w.End, talk.Updated.UnixNano())
}

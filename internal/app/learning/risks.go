package learning

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

const (
	// judgedAtOnce bounds one update, and judgedAgain is how many of the latest runs a new model judges afresh.
	// Older ones keep the risk that they have.
	judgedAtOnce, judgedAgain = 5000, 2000
	noTask                    = -1
)

var unreadable = learn.Risk{Value: -1, Nearest: -1}

// judge gives a risk to the latest runs that need one. It reports whether more are left.
func (l *Learner) judge(ctx context.Context, s subject, t *trained, quiet time.Duration) (more bool, err error) {
	all, err := l.runs(ctx, s.workspace, store.Where(
		"session_key IN (SELECT session_key FROM units WHERE workspace = ? AND service = ?)", s.workspace, s.service))
	if err != nil {
		return false, err
	}
	risks := store.Where("SELECT session_key, events FROM risks FINAL WHERE workspace = ? AND service = ?",
		s.workspace, s.service)
	due, err := l.selectRuns(ctx, store.Format(`SELECT id, size, false FROM (
			SELECT *, row_number() OVER (ORDER BY first DESC) AS place FROM (%s) WHERE %s)
		WHERE (session_key, size) NOT IN (%s) OR %s AND (session_key, size) NOT IN (%s AND %s) ORDER BY place %s`,
		all, store.Where("own_service = ? AND (? OR last < now64(3) - toIntervalMillisecond(?))",
			s.service, quiet == 0, quiet.Milliseconds()),
		risks, store.Where("place <= ?", judgedAgain), risks, store.Where("digest = ?", t.digest),
		store.Where("LIMIT ?", judgedAtOnce)))
	for some := range slices.Chunk(due, readAtOnce) {
		if err == nil {
			err = l.judgeRuns(ctx, s, t, some)
		}
	}
	return len(due) == judgedAtOnce, err
}

func (l *Learner) judgeRuns(ctx context.Context, s subject, t *trained, runs []run) error {
	judged := map[string]learn.Risk{}
	err := l.read(ctx, s.workspace, runs, func(w *sessions.Whole, c *conversation.Conversation) {
		judged[w.Session] = t.Judge(new(learn.ExampleOf(c)))
	})
	if err != nil {
		return err
	}
	return l.insertRisks(ctx, page.Map(runs, func(r run) []any {
		risk, read := judged[r.id]
		if !read {
			risk = unreadable
		}
		return t.row(s, r, risk, noTask)
	}))
}

func (t *trained) row(s subject, r run, risk learn.Risk, task int) []any {
	var nearest uint64
	if risk.Nearest >= 0 {
		nearest = store.SessionKey(t.runs[risk.Nearest].id)
	}
	return []any{
		s.workspace, r.id, s.service, r.events, t.digest, risk.Value, risk.Flagged, uint8(risk.Peers), nearest, int32(task),
	}
}

func (l *Learner) insertRisks(ctx context.Context, rows [][]any) error {
	return l.store.InsertRows(store.NoRepeat(ctx),
		"risks (workspace, session, service, events, digest, value, flagged, peers, nearest, task)", rows...)
}

// current is SQL, from FROM on, for the risks that count.
func current(workspace string) store.Condition {
	return store.Where(`FROM risks FINAL WHERE workspace = ? AND value >= 0 AND service IN (
		SELECT service FROM learning_models FINAL WHERE workspace = ? AND useful)`, workspace, workspace)
}

// Risks gives, by id, those of some sessions that have one.
func (l *Learner) Risks(ctx context.Context, workspace string, ids []string) (map[string]*apitypes.Risk, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	query := store.Format("SELECT session, value, flagged %s AND %s", current(workspace),
		store.Where("session_key IN ?", page.Map(ids, store.SessionKey)))
	risks := map[string]*apitypes.Risk{}
	return risks, l.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var id string
		var risk apitypes.Risk
		err := rows.Scan(&id, &risk.Value, &risk.Flagged)
		risks[id] = &risk
		return err
	})
}

// Values is a sessions.Order's for risk.
func Values(workspace string) store.Condition {
	return store.Format("SELECT session_key, value %s", current(workspace))
}

// Likeness sets a session beside the passed one that is most like it, if there is one.
func (l *Learner) Likeness(ctx context.Context, workspace, idOrName string) (like apitypes.Likeness, err error) {
	w, err := l.records.Sessions.Find(ctx, workspace, idOrName)
	if err != nil {
		return like, err
	}
	query := store.Format("SELECT value, flagged, toInt64(peers), nearest %s AND %s", current(workspace),
		store.Where("session_key = ?", store.SessionKey(w.Session)))
	var nearest uint64
	err = l.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		like.Risk = new(apitypes.Risk)
		return rows.Scan(&like.Risk.Value, &like.Risk.Flagged, &like.Peers, &nearest)
	})
	if err != nil || nearest == 0 {
		return like, err
	}
	ids, err := store.Column[string](ctx, l.store,
		"SELECT session FROM risks WHERE workspace = ? AND session_key = ? LIMIT 1", workspace, nearest)
	if err != nil || len(ids) == 0 { // which has been deleted
		return like, err
	}
	passed, err := l.records.Sessions.Load(ctx, workspace, ids...)
	if err != nil {
		return like, err
	}
	like.SessionID, like.Steps = ids[0], &apitypes.StepDiff{Before: "the passed run", After: "this run"}
	return like, l.records.Loader.PairSteps(ctx, workspace, like.Steps, passed, []*sessions.Whole{w})
}

package learning

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// readAtOnce is how many sessions are read between two writes.
const readAtOnce = 1000

// run is a session at one size.
type run struct {
	id     string
	events int64
	failed bool
}

// trained is a model, which is nil if there were too few runs, with those that it has learned from.
type trained struct {
	*learn.Model
	digest uint64
	runs   []run
}

func (t *trained) useful() bool { return t.Model != nil && t.Useful }

// Train brings a service's model in line with its labels, and gives its latest runs their risk.
func (l *Learner) Train(ctx context.Context, workspace, service string) (apitypes.Learning, error) {
	if _, err := l.Get(ctx, workspace, service); err != nil {
		return apitypes.Learning{}, err
	}
	if _, err := l.update(ctx, subject{workspace, service}, 0); err != nil {
		return apitypes.Learning{}, err
	}
	return l.Get(ctx, workspace, service)
}

// update trains if the labels have changed, and judges some of the runs that have been quiet for a time.
// It reports whether more are left.
func (l *Learner) update(ctx context.Context, s subject, quiet time.Duration) (more bool, err error) {
	l.working.Lock()
	defer l.working.Unlock()
	runs, err := l.trainingSet(ctx, s)
	if err != nil {
		return false, err
	}
	digest := xxh3.HashString(fmt.Sprint(learn.Version, runs))
	t, held := l.models.Get(s)
	if !held || t.digest != digest {
		l.models.Remove(s)
		t, err = l.train(ctx, s, runs, digest)
		if err != nil {
			return false, err
		}
		l.models.Add(s, t)
	}
	if err := l.publish(ctx, s, t); err != nil || !t.useful() {
		return false, err
	}
	return l.judge(ctx, s, t, quiet)
}

func (l *Learner) trainingSet(ctx context.Context, s subject) ([]run, error) {
	labelled, err := l.labelled(ctx, s.workspace)
	if err != nil {
		return nil, err
	}
	return l.selectRuns(ctx, store.Format("SELECT id, size, failed FROM (%s) WHERE %s ORDER BY first DESC, id %s",
		labelled, store.Where("own_service = ?", s.service), store.Where("LIMIT ?", maxLabelled)))
}

func (l *Learner) selectRuns(ctx context.Context, query store.Condition) (runs []run, err error) {
	err = l.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var r run
		err := rows.Scan(&r.id, &r.events, &r.failed)
		runs = append(runs, r)
		return err
	})
	return runs, err
}

func idsOf(runs []run) []string { return page.Map(runs, func(r run) string { return r.id }) }

func (l *Learner) train(ctx context.Context, s subject, runs []run, digest uint64) (*trained, error) {
	t := &trained{digest: digest}
	if len(runs) < learn.MinRuns {
		return t, nil
	}
	examples, err := l.storedExamples(ctx, s.workspace, runs)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return examples[r.id] != nil })
	for some := range slices.Chunk(missing, readAtOnce) {
		if err := l.addExamples(ctx, s.workspace, some, examples); err != nil {
			return nil, err
		}
	}
	t.runs = slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return examples[r.id] == nil })
	t.Model = learn.Train(page.Map(t.runs, func(r run) learn.Labelled {
		return learn.Labelled{Example: *examples[r.id], Failed: r.failed}
	}))
	return t, nil
}

// storedExamples gives, by id, those that are of their runs as they are now.
func (l *Learner) storedExamples(ctx context.Context, workspace string, runs []run) (map[string]*learn.Example, error) {
	sizes := map[string]int64{}
	for _, r := range runs {
		sizes[r.id] = r.events
	}
	const query = `SELECT session, events, terms, sizes, calls FROM learning_examples
		WHERE workspace = ? AND session IN ? AND version = ?`
	examples := map[string]*learn.Example{}
	return examples, l.store.Each(ctx, query, []any{workspace, idsOf(runs), learn.Version}, func(rows driver.Rows) error {
		var r run
		var e learn.Example
		err := rows.Scan(&r.id, &r.events, &e.Terms, &e.Sizes, &e.Calls)
		if sizes[r.id] == r.events {
			examples[r.id] = &e
		}
		return err
	})
}

func (l *Learner) addExamples(ctx context.Context, workspace string, runs []run, to map[string]*learn.Example) error {
	var rows [][]any
	err := l.read(ctx, workspace, runs, func(w *sessions.Whole, c *conversation.Conversation) {
		e := learn.ExampleOf(c)
		to[w.Session] = &e
		received := slices.MaxFunc(w.Units, func(a, b store.UnitSummary) int { return a.Received.Compare(b.Received) })
		rows = append(rows, []any{
			workspace, w.Session, w.Events, received.Received, uint8(learn.Version), e.Terms, e.Sizes, e.Calls,
			learn.TraitsOf(c),
		})
	})
	if err != nil {
		return err
	}
	return l.store.InsertRows(store.NoRepeat(ctx),
		"learning_examples (workspace, session, events, received, version, terms, sizes, calls, traits)", rows...)
}

// read visits those of some runs that can be read and have a step.
func (l *Learner) read(
	ctx context.Context, workspace string, runs []run, visit func(*sessions.Whole, *conversation.Conversation),
) error {
	found, err := l.records.Sessions.Load(ctx, workspace, idsOf(runs)...)
	if err != nil {
		return err
	}
	return l.records.EachConversation(ctx, workspace, found, func(w *sessions.Whole, c *conversation.Conversation) {
		if len(c.Steps) > 0 {
			visit(w, c)
		}
	})
}

// publish stores a model's quality and its own runs' risks, unless they are there.
func (l *Learner) publish(ctx context.Context, s subject, t *trained) error {
	var q learn.Quality
	var digest uint64 // which is 0 without a model
	if t.Model != nil {
		q, digest = t.Quality, t.digest
	}
	stored, err := store.Column[uint64](ctx, l.store,
		"SELECT digest FROM learning_models FINAL WHERE workspace = ? AND service = ?", s.workspace, s.service)
	if err != nil || cmp.Or(stored...) == digest {
		return err
	}
	if t.Model != nil {
		rows := make([][]any, len(t.runs))
		for i, r := range t.runs {
			rows[i] = t.row(s, r, t.Own[i], t.Tasks[i])
		}
		if err := l.insertRisks(ctx, rows); err != nil {
			return err
		}
	}
	return l.store.InsertRows(store.NoRepeat(ctx),
		"learning_models (workspace, service, digest, useful, auroc, steps_auroc, caught, false_alarms)",
		[]any{s.workspace, s.service, digest, q.Useful, q.AUROC, q.StepsAUROC, q.Caught, q.FalseAlarms})
}

package learning

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const maxDifferences, worthLabelling = 20, 10

// Detail works out what it quotes from the examples that are stored now, so nothing that was deleted shows.
func (l *Learner) Detail(ctx context.Context, workspace, service string) (d apitypes.LearningDetail, err error) {
	d.Learning, err = l.Get(ctx, workspace, service)
	if err != nil {
		return d, err
	}
	labelled, err := l.labelled(ctx, workspace)
	if err != nil {
		return d, err
	}
	s := subject{workspace, service}
	if err := l.addDifferences(ctx, s, labelled, &d); err != nil {
		return d, err
	}
	d.LabelNext, err = l.labelNext(ctx, s, labelled)
	return d, err
}

func (l *Learner) addDifferences(ctx context.Context, s subject, labelled store.Condition, d *apitypes.LearningDetail) error {
	own := store.Where("workspace = ?", s.workspace)
	query := store.Format(`SELECT traits, failed, toInt64(task) FROM (SELECT id AS session, failed FROM (%s)) AS l
		JOIN (SELECT session, task FROM risks FINAL WHERE %s AND task >= 0 AND (service, digest) IN (
			SELECT service, digest FROM learning_models FINAL WHERE %s AND %s)) AS r USING session
		JOIN (SELECT session, traits FROM learning_examples FINAL WHERE %s) AS e USING session`,
		labelled, own, own, store.Where("service = ?", s.service), own)
	var runs []learn.Described
	err := l.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var r learn.Described
		err := rows.Scan(&r.Traits, &r.Failed, &r.Task)
		runs = append(runs, r)
		if r.Failed {
			d.Compared.Failed++
		} else {
			d.Compared.Passed++
		}
		return err
	})
	found, tried := learn.Differences(runs)
	d.Tried = tried
	d.Differences = page.Map(found[:min(len(found), maxDifferences)], func(f learn.Difference) apitypes.Difference {
		having := apitypes.RunCounts{Failed: f.Failed, Passed: f.Passed}
		return apitypes.Difference{Kind: f.Kind, Value: f.Value, Having: having, Chance: f.Chance}
	})
	return err
}

// labelNext takes the runs whose risk is nearest to even. Of those alike in that, one with a new request teaches more.
func (l *Learner) labelNext(ctx context.Context, s subject, labelled store.Condition) ([]apitypes.Session, error) {
	wanted := store.Format("%s AND session_key NOT IN (SELECT session_key FROM (%s))",
		store.Where("service = ?", s.service), labelled)
	limit := store.Where("LIMIT ?", worthLabelling)
	for _, query := range []store.Condition{
		store.Format("SELECT session %s AND %s ORDER BY round(abs(value - 0.5), 1), peers, session %s",
			current(s.workspace), wanted, limit),
		store.Format("SELECT session FROM units WHERE %s AND active AND NOT suite_run AND session != '' AND %s "+
			"GROUP BY session ORDER BY max(started) DESC %s", store.Where("workspace = ?", s.workspace), wanted, limit),
	} {
		ids, err := store.Column[string](ctx, l.store, query.SQL, query.Args...)
		if err != nil {
			return nil, err
		}
		if len(ids) == 0 {
			continue
		}
		found, err := l.records.Sessions.Load(ctx, s.workspace, ids...)
		if err != nil {
			return nil, err
		}
		return l.records.Sessions.Describe(ctx, s.workspace, found...)
	}
	return []apitypes.Session{}, nil
}

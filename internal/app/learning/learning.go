// Package learning trains a model for each service on its real outcomes, and gives its runs a risk.
//
// Examples and risks are stored, and models are not. Training is deterministic, so every process comes to the same
// model, and one that is trained after a deletion knows nothing of what was deleted.
package learning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// maxLabelled is how many of a service's latest labelled runs are learned from.
	maxLabelled = 5000
	// modelsHeld bounds memory: a model of maxLabelled runs takes some 10 MB.
	modelsHeld = 16
)

// ErrNoService says that a workspace has no run of a service.
var ErrNoService = errors.New("no such service")

// Learner is safe for concurrent use.
type Learner struct {
	records *findings.Service
	store   *store.Store
	// working lets one training run at a time, which bounds memory too.
	working sync.Mutex
	models  *lru.Cache[subject, *trained]
	// looked is for Round alone.
	looked map[string]look
}

type subject struct{ workspace, service string }

// New reaches no store.
func New(records *findings.Service) *Learner {
	models, _ := lru.New[subject, *trained](modelsHeld) // fails only on a size of 0
	return &Learner{records: records, store: records.Store, models: models, looked: map[string]look{}}
}

// runs is a query for a workspace's sessions whose events are kept and that meet a condition on session_key. It has
// the columns session_key, id, own_service, size, first and last.
func (l *Learner) runs(ctx context.Context, workspace string, among store.Condition) (store.Condition, error) {
	since, err := retention.SettingsTable{Store: l.store}.AllKeptSince(ctx, workspace, time.Now())
	own := store.Where("workspace = ?", workspace)
	return store.Format(`SELECT session_key, any(session) AS id, argMinIf(service, started, service != '') AS own_service,
			sum(events) AS size, min(started) AS first, max(received) AS last
		FROM units FINAL PREWHERE unit_key IN (SELECT unit_key FROM units WHERE %s AND %s) WHERE %s AND session != '' AND %s
		GROUP BY session_key HAVING max(active) AND NOT max(suite_run) AND %s`,
		own, among, own, among, store.Where("toUnixTimestamp64Milli(last) > ?", since.UnixMilli())), err
}

// labelled is runs for those with a real outcome, and the further column failed.
func (l *Learner) labelled(ctx context.Context, workspace string) (store.Condition, error) {
	outcomes, err := scores.Table{Store: l.store, Workspace: workspace}.Outcomes(ctx)
	if err != nil {
		return outcomes, err
	}
	runs, err := l.runs(ctx, workspace, store.Format("session_key IN (SELECT session_key FROM (%s))", outcomes))
	return store.Format(`SELECT *, toBool(session_key IN (SELECT session_key FROM (%s) WHERE real_outcome = 'failed'))
		AS failed FROM (%s)`, outcomes, runs), err
}

// List gives every service of a workspace, those with the most labels first.
func (l *Learner) List(ctx context.Context, workspace string) (all []apitypes.Learning, err error) {
	labelled, err := l.labelled(ctx, workspace)
	if err != nil {
		return nil, err
	}
	own := store.Where("workspace = ?", workspace)
	query := store.Format(`SELECT name, labels, failures, digest != 0, useful, auroc, steps_auroc, caught, false_alarms, trained
		FROM (SELECT DISTINCT toString(service) AS name FROM units WHERE %s AND active AND NOT suite_run) AS s
		LEFT JOIN (SELECT toString(own_service) AS name, toInt64(count()) AS labels, toInt64(countIf(failed)) AS failures
			FROM (%s) GROUP BY name) AS l USING name
		LEFT JOIN (SELECT *, service AS name FROM learning_models FINAL WHERE %s) AS m USING name
		ORDER BY labels DESC, name`, own, labelled, own)
	err = l.store.Each(ctx, query.SQL, query.Args, func(rows driver.Rows) error {
		var s apitypes.Learning
		var q learn.Quality
		var has uint8
		var at time.Time
		err := rows.Scan(&s.Service, &s.Labelled, &s.Failed, &has, &q.Useful, &q.AUROC, &q.StepsAUROC, &q.Caught,
			&q.FalseAlarms, &at)
		if has == 1 && learn.Enough(int(s.Labelled), int(s.Failed)) {
			s.Ready, s.Trained = q.Useful, at
			s.AUROC, s.StepsAUROC, s.Caught, s.FalseAlarms = &q.AUROC, &q.StepsAUROC, &q.Caught, &q.FalseAlarms
		}
		s.Explanation = explain(s)
		all = append(all, s)
		return err
	})
	return all, err
}

// Get gives one service.
func (l *Learner) Get(ctx context.Context, workspace, service string) (apitypes.Learning, error) {
	all, err := l.List(ctx, workspace)
	for _, s := range all {
		if s.Service == service {
			return s, err
		}
	}
	return apitypes.Learning{}, cmp.Or(err, fmt.Errorf("%w: %.200q", ErrNoService, service))
}

func explain(s apitypes.Learning) string {
	switch {
	case !learn.Enough(int(s.Labelled), int(s.Failed)):
		return fmt.Sprintf("It needs %d runs with a real outcome, at least %d of each kind. It has %d that passed and "+
			"%d that failed.", learn.MinRuns, learn.MinOfEach, s.Labelled-s.Failed, s.Failed)
	case s.AUROC == nil:
		return "It has enough labels, and no model yet: either training is still to come, or too few of the runs can be read."
	case s.Ready:
		return fmt.Sprintf("On runs that it had not seen, its model flagged %.0f%% of those that failed, and %.0f%% of "+
			"those that passed.", 100**s.Caught, 100**s.FalseAlarms)
	case *s.AUROC <= *s.StepsAUROC:
		return "Its model does not beat the number of steps, so it flags nothing. More labels may help."
	}
	return "Its model is not clearly better than chance, so it flags nothing. More labels may help."
}

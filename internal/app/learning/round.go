package learning

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// restFactor keeps learning to a tenth of the time in each workspace.
const restFactor = 9

// look is how far this process has come in a workspace.
type look struct {
	// state stands for all that a model or a risk follows from. It is empty if work was left.
	state string
	next  time.Time
}

// Round updates the models and risks of the workspaces that have enough scores and that are this process's own.
// A run is judged once it has been quiet for a time. Calls must not overlap.
func (l *Learner) Round(ctx context.Context, quiet time.Duration, own func(workspace string) (bool, error)) error {
	workspaces, err := store.Column[string](ctx, l.store, `SELECT workspace FROM scores GROUP BY workspace HAVING count() >= ?
		UNION DISTINCT SELECT workspace FROM learning_models`, learn.MinRuns)
	for _, s := range l.models.Keys() {
		if err == nil && !slices.Contains(workspaces, s.workspace) {
			l.models.Remove(s)
		}
	}
	for _, workspace := range workspaces {
		mine, failure := own(workspace)
		if mine && time.Now().After(l.looked[workspace].next) {
			failure = l.updateWorkspace(ctx, workspace, quiet)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (l *Learner) updateWorkspace(ctx context.Context, workspace string, quiet time.Duration) error {
	begun := time.Now()
	// The hour stands for retention, under which runs leave with no sign in these tables.
	state, err := store.Column[string](ctx, l.store, `SELECT toString((toStartOfHour(now()),
		(SELECT (count(), max(received)) FROM scores WHERE workspace = $1),
		(SELECT (max(written), max(received) < now64(3) - toIntervalMillisecond($2)) FROM units WHERE workspace = $1),
		(SELECT count() FROM deletions WHERE workspace = $1)))`, workspace, quiet.Milliseconds())
	if err != nil {
		return err
	}
	outcome, err := scores.Table{Store: l.store, Workspace: workspace}.Outcome(ctx)
	now := look{state: state[0] + outcome.String()}
	if err != nil || now.state == l.looked[workspace].state {
		return err
	}
	services, err := l.List(ctx, workspace)
	for _, s := range services {
		more, failure := l.updateService(ctx, workspace, s, quiet)
		err = errors.Join(err, failure)
		if more {
			now.state = ""
		}
	}
	now.next = time.Now().Add(restFactor * time.Since(begun))
	if err != nil {
		now.state = ""
	}
	l.looked[workspace] = now
	return err
}

// updateService withdraws the model of a service that no longer has enough labels.
func (l *Learner) updateService(
	ctx context.Context, workspace string, s apitypes.Learning, quiet time.Duration,
) (more bool, err error) {
	if learn.Enough(int(s.Labelled), int(s.Failed)) {
		return l.update(ctx, subject{workspace, s.Service}, quiet)
	}
	l.models.Remove(subject{workspace, s.Service})
	return false, l.publish(ctx, subject{workspace, s.Service}, &trained{})
}

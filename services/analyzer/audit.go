package analyzer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/app/learning"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// auditWithin is how long a run can wait for its turn.
	auditWithin = 24 * time.Hour
	// One audit in sampleEvery is of a random run, which finds the faults that no risk and no rule points to.
	sampleEvery = 10
	// A run whose audit failed is passed over for auditWithin, unless restingAtMost others fail after it.
	restingAtMost = 1000
	// failuresAtMost in a row look like an outage, and start a pause.
	failuresAtMost, pauseAfterFailures = 3, 15 * time.Minute
)

// audits is how far this process has come with automatic audits.
type audits struct {
	made, failures int
	pausedUntil    time.Time
	resting        []failedAudit
}

type failedAudit struct {
	workspace, session string
	at                 time.Time
}

func (s *audits) restingIn(workspace string) (sessions []string) {
	s.resting = slices.DeleteFunc(s.resting, func(f failedAudit) bool { return time.Since(f.at) > auditWithin })
	for _, f := range s.resting {
		if f.workspace == workspace {
			sessions = append(sessions, f.session)
		}
	}
	return sessions
}

func (s *audits) fail(workspace, session string) {
	s.resting = append(s.resting[max(0, len(s.resting)-restingAtMost+1):], failedAudit{workspace, session, time.Now()})
	s.failures++
	if s.failures >= failuresAtMost {
		s.pausedUntil = time.Now().Add(pauseAfterFailures)
	}
}

// audit has the model read one run of each workspace in turn, while there are runs and the budget allows.
func (a *Analyzer) audit(ctx context.Context) error {
	workspaces, err := store.Column[string](ctx, a.App.Store,
		"SELECT DISTINCT workspace FROM units WHERE received > now64(3) - toIntervalSecond(?)", int(auditWithin.Seconds()))
	if err != nil {
		return err
	}
	rand.Shuffle(len(workspaces), func(i, j int) { workspaces[i], workspaces[j] = workspaces[j], workspaces[i] })
	// A round that never ended would never see a new workspace.
	for begun := time.Now(); len(workspaces) > 0 && time.Since(begun) < time.Hour; workspaces = workspaces[1:] {
		allowed, failure := a.App.Records.MayAudit(ctx, time.Now())
		if !allowed || time.Now().Before(a.audits.pausedUntil) {
			return errors.Join(err, failure)
		}
		made, failure := a.auditNext(ctx, workspaces[0])
		err = errors.Join(err, failure)
		if made {
			workspaces = append(workspaces, workspaces[0])
		}
	}
	return err
}

func (a *Analyzer) auditNext(ctx context.Context, workspace string) (made bool, err error) {
	mine, err := a.owns(ctx, workspace)
	if !mine {
		return false, err
	}
	next, err := a.App.Learner.WorthReview(ctx, workspace, learning.ReviewFilter{
		Within: auditWithin, Except: a.audits.restingIn(workspace), Random: a.audits.made%sampleEvery == sampleEvery-1,
		RecordedFor: a.cfg.Quiet, // by when it has its risk
	}, 1)
	if err != nil || len(next) == 0 {
		return false, err
	}
	if err := a.App.Records.Audit(ctx, workspace, next[0].SessionID); err != nil {
		a.audits.fail(workspace, next[0].SessionID)
		return false, fmt.Errorf("session %.200q in the workspace %s: %w", next[0].SessionID, workspace, err)
	}
	a.audits.made++
	a.audits.failures = 0
	return true, nil
}

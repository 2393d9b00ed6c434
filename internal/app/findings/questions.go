package findings

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/review"
)

// A model takes thousands of times as long as the rules, so automatic analysis does not wait for its answers to
// checks. A session in a question's sample gets its record like any other, and later a second one with the answer.

// waitingAtMost bounds the sessions that wait for the model. Any more are left out of the sample.
const waitingAtMost = 1000

// askLater queues a session that has just got its record, if it is in a sample.
func (b *Bulk) askLater(j job) {
	sampled := func(q *checks.Check) bool { return q.Samples(j.ID) }
	if !slices.ContainsFunc(j.checks.For(j.Service).Questions(), sampled) {
		return
	}
	select {
	case b.waiting <- j:
	default:
	}
}

// AskQuestions has the model answer for the sessions that wait, until ctx ends. It may run beside Analyze.
func (b *Bulk) AskQuestions(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case j := <-b.waiting:
			_, err := recovering(func() (any, error) { return nil, b.recordAnswers(ctx, j) })
			if err != nil && ctx.Err() == nil {
				b.Log.Warn("a session's checks could not be put to the model",
					"workspace", j.workspace, "session", j.ID, "error", err)
			}
		}
	}
}

func (s *Service) recordAnswers(ctx context.Context, j job) error {
	if stands, err := s.stillStands(ctx, j); !stands {
		return err
	}
	set, err := s.checksOf(ctx, j.workspace, j.ID)
	if err != nil || len(set.Questions()) == 0 {
		return err
	}
	r := &Record{Record: apitypes.Record{Automatic: true}, Workspace: j.workspace, sessionEvents: j.Events}
	r.SessionID, r.ID = j.ID, nextID(j.recordID)
	load := s.Loader.Begin()
	defer load.Close()
	if err := s.loadLatest(ctx, load, r, j.Location); err != nil {
		return err
	}
	answered := s.analyze(ctx, r, load, review.Options{Checks: set, Ask: review.AskSampled})
	if stands, err := s.stillStands(ctx, j); !stands {
		return err
	}
	return s.save(ctx, answered)
}

// stillStands tells whether a job's record is its session's latest, and the session has neither grown nor gone.
func (s *Service) stillStands(ctx context.Context, j job) (bool, error) {
	found, err := s.Sessions.Load(ctx, j.workspace, j.ID)
	if err != nil {
		return false, err
	}
	latest, err := s.Analyses(ctx, j.workspace, found)
	return err == nil && latest[j.ID].RecordID == j.recordID && latest[j.ID].State == apitypes.Analysed, err
}

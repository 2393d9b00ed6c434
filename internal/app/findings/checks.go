package findings

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

// checkColumns spare the lists of sessions and of checks from reading the records' bodies.
const checkColumns = "checks_digest, check_errors"

// CheckErrorKey gives a check's key in the column check_errors.
func CheckErrorKey(c *checks.Check) string { return fmt.Sprint(c.ID, " ", c.Version) }

// checkValues gives the values of checkColumns.
func (r *Record) checkValues() []any {
	failed := map[string]int64{}
	for _, failure := range r.CheckErrors {
		for _, c := range r.checks.Checks {
			if c.ID == failure.Check {
				failed[CheckErrorKey(c)] = int64(failure.Calls)
			}
		}
	}
	return []any{r.checks.Digest(), failed}
}

func (s *Service) checksOf(ctx context.Context, workspace string) (checks.Set, error) {
	if s.Checks == nil {
		return checks.Set{}, nil
	}
	return s.Checks(ctx, workspace)
}

// isPart tells whether what was read for a record is less than its session.
func (r *Record) isPart(load *sessions.Load) bool {
	return r.partial || r.amongTraces || distinctEvents(load.Conversation, r.SessionID) < r.sessionEvents
}

// noteOtherTraces finds out whether a record of one trace leaves out some of its session.
func (s *Service) noteOtherTraces(ctx context.Context, r *Record, load *sessions.Load) error {
	found, err := s.Sessions.Load(ctx, r.Workspace, checks.Summarize(load.Conversation).Session)
	r.amongTraces = len(found) > 0 && len(found[0].Traces) > 1
	return err
}

// ApplyChecks gives the results of a set's checks by session, and stores nothing. Every question is asked.
// It leaves out a session whose events cannot all be read. After an error it gives the results so far.
func (s *Service) ApplyChecks(
	ctx context.Context, workspace string, found []*sessions.Whole, set checks.Set,
) (map[string][]checks.Result, error) {
	var mu sync.Mutex // an analysis that is given up may still be running
	all := map[string][]checks.Result{}
	jobs := make([]job, len(found))
	for i, whole := range found {
		jobs[i] = job{Candidate: &Candidate{ID: whole.Session}, Location: whole.Location(), workspace: workspace}
	}
	err := s.onRequestInBulk(ctx, jobs, set, func(ctx context.Context, j job, r *Record, load *sessions.Load) draft {
		part := set.For(j.Service)
		session := checks.Session{Conversation: load.Read(), Prices: s.Prices, Partial: r.isPart(load)}
		results := part.Apply(session)
		for _, question := range part.Questions() {
			load.Close() // other readers are not to wait for the model
			results = append(results, s.reviewer.Ask(ctx, session, question))
		}
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() == nil {
			all[j.ID] = results
		}
		return draft{}
	})
	mu.Lock()
	defer mu.Unlock()
	return maps.Clone(all), err
}

// onRequestInBulk does some work on each job's session, for a caller that waits.
func (s *Service) onRequestInBulk(ctx context.Context, jobs []job, set checks.Set, do work) error {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	b := s.NewBulk(BulkOptions{Timeout: time.Minute, Pause: func(ctx context.Context) error { return ctx.Err() }})
	if len(set.Questions()) > 0 {
		b.Timeout = time.Hour
	}
	b.work = do
	return b.run(ctx, jobs)
}

// onRequestOptions has a model, if it may be used, answer every question.
func onRequestOptions(set checks.Set, withModel bool) review.Options {
	if withModel {
		return review.Options{WithModel: true, Checks: set, Ask: review.AskAll}
	}
	return review.Options{Checks: set}
}

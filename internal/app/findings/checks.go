package findings

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

// checkColumns spare the lists of sessions and of checks from reading the records' bodies.
const checkColumns = "checks_digest, check_errors"

const (
	scoredAtOnce = 1000
	// workersAtMost bounds the cores that one request takes.
	workersAtMost = 4
)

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
	return []any{r.checks.Digest(r.SessionID), failed}
}

// checksOf gives a workspace's checks, ready for some sessions.
func (s *Service) checksOf(ctx context.Context, workspace string, ids ...string) (set checks.Set, err error) {
	if s.Checks != nil {
		set, err = s.Checks(ctx, workspace)
	}
	if err == nil {
		err = s.addScores(ctx, workspace, &set, ids)
	}
	return set, err
}

// addScores reads those of some sessions, if a check needs them.
func (s *Service) addScores(ctx context.Context, workspace string, set *checks.Set, ids []string) error {
	if !set.ReadsScores() {
		return nil
	}
	set.Scores = map[string]map[string]any{}
	for some := range slices.Chunk(ids, scoredAtOnce) {
		found, err := s.Sessions.Load(ctx, workspace, some...)
		if err != nil {
			return err
		}
		scored, err := s.Sessions.Scores(ctx, workspace, found)
		if err != nil {
			return err
		}
		for id, brief := range scored {
			set.Scores[id] = brief.Scores
		}
	}
	return nil
}

func idsOf(found []*sessions.Whole) []string {
	return page.Map(found, func(w *sessions.Whole) string { return w.Session })
}

// isPart tells whether what was read for a record is less than its session.
func (r *Record) isPart(load *sessions.Load) bool {
	return r.partial || r.amongTraces || distinctEvents(load.Conversation, r.SessionID) < r.sessionEvents
}

// checksOnRequest also notes whether a record of one trace leaves out some of its session.
func (s *Service) checksOnRequest(ctx context.Context, r *Record, load *sessions.Load) (checks.Set, error) {
	session := load.Conversation.Summary().Session
	set, err := s.checksOf(ctx, r.Workspace, session)
	if err != nil || r.TraceID == "" {
		return set, err
	}
	found, err := s.Sessions.Load(ctx, r.Workspace, session)
	r.amongTraces = len(found) > 0 && len(found[0].Traces) > 1
	return set, err
}

// ApplyChecks gives the results of a set's checks by session, and stores nothing. Every question is asked.
// It leaves out a session whose events cannot all be read. After an error it gives the results so far.
func (s *Service) ApplyChecks(
	ctx context.Context, workspace string, found []*sessions.Whole, set checks.Set,
) (map[string][]checks.Result, error) {
	if err := s.addScores(ctx, workspace, &set, idsOf(found)); err != nil {
		return nil, err
	}
	var mu sync.Mutex // an analysis that is given up may still be running
	all := map[string][]checks.Result{}
	jobs := jobsOf(workspace, found)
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
	options := BulkOptions{Timeout: time.Minute, Pause: func(ctx context.Context) error { return ctx.Err() }}
	if len(set.Questions()) > 0 {
		options.Timeout = time.Hour
	}
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), workersAtMost)
	for part := range slices.Chunk(jobs, max(1, (len(jobs)+workers-1)/workers)) {
		b := s.NewBulk(options)
		b.work = do
		group.Go(func() error { return b.run(ctx, part) })
	}
	return group.Wait()
}

// onRequestOptions has a model, if it may be used, answer every question.
func onRequestOptions(set checks.Set, withModel bool) review.Options {
	if withModel {
		return review.Options{WithModel: true, Checks: set, Ask: review.AskAll}
	}
	return review.Options{Checks: set}
}

func jobsOf(workspace string, found []*sessions.Whole) []job {
	jobs := make([]job, len(found))
	for i, whole := range found {
		jobs[i] = job{Candidate: &Candidate{ID: whole.Session}, Location: whole.Location(), workspace: workspace}
	}
	return jobs
}

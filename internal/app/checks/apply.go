package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	engine "github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

const (
	// So many of the latest sessions are tried, unless the caller says otherwise. Each question costs tokens.
	triedByDefault, askedByDefault, askedAtMost = 1000, 5, 20
	// trialTime is what a trial may take, after which it gives what it has. A model gets ten times as long.
	trialTime = 20 * time.Second
	// So many sessions are backfilled in one request, which then takes some seconds. With questions they are fewer.
	backfilled, backfilledWithQuestions = 500, 20
)

// Try applies one check to the latest sessions of a filter, and stores nothing. A limit of 0 is the default.
func (s *Service) Try(
	ctx context.Context, workspace string, check *engine.Check, filter sessions.Filter, limit int,
) (trial apitypes.CheckTrial, err error) {
	allowed := trialTime
	if check.Ask != "" {
		limit, allowed = cmp.Or(limit, askedByDefault), 10*trialTime
		if limit > askedAtMost {
			return trial, &engine.Mistake{Field: "ask", Message: fmt.Sprint("a question is tried on at most ",
				askedAtMost, " sessions: give a lower limit")}
		}
	}
	if check.Service != "" {
		filter.Service = check.Service
	} else {
		filter.Kind = apitypes.KindObserved
	}
	latest := page.Request{Limit: cmp.Or(limit, triedByDefault)}
	found, _, err := s.Records.Sessions.Select(ctx, workspace, filter, latest)
	if err != nil {
		return trial, err
	}
	trying, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	results, err := s.Records.ApplyChecks(trying, workspace, found, engine.Set{Checks: []*engine.Check{check}})
	trial = trialOf(found, results)
	if err != nil && errors.Is(trying.Err(), context.DeadlineExceeded) && ctx.Err() == nil {
		trial.Note = fmt.Sprintf("It was stopped after %s, with %d of %d sessions read.",
			allowed, len(results), len(found))
		return trial, nil
	}
	return trial, err
}

func trialOf(found []*sessions.Whole, results map[string][]engine.Result) apitypes.CheckTrial {
	trial := apitypes.CheckTrial{
		Matches: []apitypes.CheckMatch{}, Errors: []apitypes.CheckFailure{}, Unread: len(found) - len(results),
	}
	for _, whole := range found {
		for _, result := range results[whole.Session] {
			trial.Sessions++
			if result.Error != nil {
				trial.Errors = append(trial.Errors,
					apitypes.CheckFailure{SessionID: whole.Session, CheckError: *result.Error})
			}
			if len(result.Findings) == 0 {
				continue
			}
			first := result.Findings[0]
			match := apitypes.CheckMatch{
				SessionID: whole.Session, Service: whole.Service, Start: apitypes.Time(whole.Start), Agent: first.Agent,
				TraceID: first.Evidence[0].TraceID, SpanID: first.Evidence[0].SpanID, What: first.What,
			}
			for _, f := range result.Findings {
				match.Calls += f.Occurrences
			}
			trial.Matches = append(trial.Matches, match)
		}
	}
	return trial
}

// Backfill applies the current checks and settings to the next page of a filter's sessions, the latest first.
// It keeps no state but the records, so it may be stopped and begun again at any point.
func (s *Service) Backfill(
	ctx context.Context, workspace string, filter sessions.Filter, cursor string,
) (done apitypes.CheckBackfill, err error) {
	set, err := s.Current(ctx, workspace)
	if err != nil {
		return done, err
	}
	request := page.Request{Limit: backfilled, Cursor: cursor}
	if len(set.Questions()) > 0 {
		request.Limit = backfilledWithQuestions
	}
	found, next, err := s.Records.Sessions.Select(ctx, workspace, filter, request)
	if err != nil {
		return done, err
	}
	done, err = s.Records.Backfill(ctx, workspace, found, set)
	done.NextCursor = next
	return done, err
}

package suites

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

const (
	// maxSessions is far above what one case makes, even if each of its requests is a session.
	maxSessions = 1000
	// transit allows for the way of the request that gives an attempt's age.
	transit = 100 * time.Millisecond
)

// Judge holds an attempt's telemetry to its case, and stores the verdict unless that is still waiting.
// catchUp waits a while, and tells whether all that the gateway has taken can be read.
func (s Suites) Judge(
	ctx context.Context, suite, id string, made apitypes.NewAttempt, catchUp func(context.Context) bool,
) (apitypes.Attempt, error) {
	attempt := apitypes.Attempt{ID: id, Reasons: []string{}, SessionIDs: []string{}, Time: time.Now().UTC()}
	c, err := s.Case(ctx, suite, made.CaseID)
	if err != nil {
		return attempt, err
	}
	caughtUp := catchUp(ctx)
	if !caughtUp && !made.Final {
		attempt.Waiting = true
		return attempt, nil
	}
	found, err := s.Records.Sessions.OfAttempt(ctx, s.Workspace, id)
	if err != nil {
		return attempt, err
	}
	for _, w := range found {
		attempt.SessionIDs = append(attempt.SessionIDs, w.Session)
	}
	v := verdict{since: time.Unix(0, 0), final: made.Final}
	if made.AgeMS > 0 {
		v.since = attempt.Time.Add(-time.Duration(made.AgeMS)*time.Millisecond - transit)
	}
	switch {
	case made.Error != "":
		v.fail("The command failed: %s.", s.Masker.Text(made.Error))
	case !caughtUp:
		v.fail("The pipeline is behind, so the run's telemetry may not all be here. Raise --wait.")
	case len(found) == 0:
		v.await("The command sent no telemetry of an agent. It must use the OTEL_EXPORTER_OTLP_* and " +
			"OTEL_RESOURCE_ATTRIBUTES variables, and flush before it ends.")
	case len(found) > maxSessions:
		v.fail("The command made over %d sessions.", maxSessions)
	default:
		if err := s.hold(ctx, &v, c.Expected, found, &attempt); err != nil {
			return attempt, err
		}
	}
	attempt.Reasons = append(attempt.Reasons, v.reasons...)
	attempt.Passed = len(v.reasons) == 0
	attempt.Waiting = v.waiting && !made.Final
	if attempt.Waiting {
		return attempt, nil
	}
	body, err := json.Marshal(attempt)
	if err != nil {
		return attempt, err
	}
	session := cmp.Or(append(slices.Clip(attempt.SessionIDs), c.SessionID)...)
	return attempt, s.store().InsertRows(store.NoRepeat(ctx),
		"suite_attempts (workspace, suite, build, case_id, id, round, session, body)",
		[]any{s.Workspace, suite, made.Build, c.ID, id, made.Round, session, body})
}

// verdict gathers why an attempt does not pass.
type verdict struct {
	// since is when the attempt began, and final says that nothing more will be waited for.
	since time.Time
	final bool

	reasons []string
	// waiting says that what is yet to come may remove a reason.
	waiting bool
}

func (v *verdict) fail(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(v.reasons, reason) {
		v.reasons = append(v.reasons, reason)
	}
}

func (v *verdict) await(format string, args ...any) {
	v.fail(format, args...)
	v.waiting = true
}

// hold applies every expectation, and notes the attempt's cost and time.
func (s Suites) hold(
	ctx context.Context, v *verdict, expected apitypes.Expected, found []*sessions.Whole, attempt *apitypes.Attempt,
) error {
	seen := observed{tools: map[string]bool{}}
	for _, id := range expected.NoProblems {
		p, err := s.problem(ctx, id)
		if err != nil {
			return err
		}
		seen.problems = append(seen.problems, p)
	}
	scored, err := s.holdScores(ctx, v, expected, found)
	if err != nil || v.waiting && !v.final {
		return err // which spares the model's questions until the run is whole
	}
	// A check that is allowed to match is not applied, or it might decide the outcome.
	except := slices.DeleteFunc(slices.Clone(expected.AllowedChecks), func(id string) bool {
		return slices.ContainsFunc(seen.problems, func(p knownProblem) bool { return p.rule == id })
	})
	withModel := slices.ContainsFunc(seen.problems, func(p knownProblem) bool { return p.rule == findings.ModelRule })
	for _, w := range found {
		err := s.Records.Examine(ctx, s.Workspace, w, withModel, except,
			func(r *findings.Record, c *conversation.Conversation) { seen.add(v, r, c, scored[w.Session]) })
		switch {
		case errors.Is(err, findings.ErrIncomplete), errors.Is(err, sessions.ErrNoEvents):
			v.await("Not all of the run's events can be read.")
		case errors.Is(err, sessions.ErrTooLarge), errors.Is(err, sessions.ErrUnreadable):
			v.fail("The run cannot be judged: %v.", err)
		case err != nil:
			return err
		}
	}
	seen.conclude(v, expected)
	attempt.DurationMS, attempt.CostUSD = s.holdLimits(v, expected, found)
	return nil
}

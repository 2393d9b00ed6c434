package suites

import (
	"cmp"
	"context"
	"fmt"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

// Steps sets a case's steps on a build beside those on the baseline. With none there, it takes an attempt on the
// build that passed while another failed, or else the case's own session.
func (s Suites) Steps(ctx context.Context, suite, id, build, baseline string) (diff apitypes.StepDiff, err error) {
	c, err := s.Case(ctx, suite, id)
	if err != nil {
		return diff, err
	}
	results, err := s.resultsOf(ctx, suite, []apitypes.Case{c}, []string{baseline, build})
	if err != nil {
		return diff, err
	}
	before, after := results.Cases[0].Results[0], results.Cases[0].Results[1]
	if after.Status == apitypes.CaseNotRun {
		return diff, fmt.Errorf("an attempt at the case on the build %.200q is %w", build, ErrNotFound)
	}
	if before.Status == apitypes.CaseNotRun && after.Status == apitypes.CaseFlaky {
		before, baseline = after, build
	}
	var sides [2][]*sessions.Whole
	if n := len(before.Attempts); n > 0 {
		diff.Before = label(baseline, before.Attempts[n-1])
		sides[0], err = s.Records.Sessions.OfAttempt(ctx, s.Workspace, before.Attempts[n-1].ID)
	} else {
		diff.Before = "the case's session"
		sides[0], err = s.sourceOf(ctx, c)
	}
	if err != nil {
		return diff, err
	}
	diff.After = label(build, after.Attempts[0])
	sides[1], err = s.Records.Sessions.OfAttempt(ctx, s.Workspace, after.Attempts[0].ID)
	if err != nil {
		return diff, err
	}
	err = s.Records.Loader.PairSteps(ctx, s.Workspace, &diff, sides[0], sides[1])
	return diff, err
}

func label(build string, a apitypes.Attempt) string {
	if a.Passed {
		return build + " (passed)"
	}
	return build + " (failed)"
}

func (s Suites) sourceOf(ctx context.Context, c apitypes.Case) ([]*sessions.Whole, error) {
	if c.SessionID == "" {
		return nil, nil
	}
	found, err := s.Records.Sessions.Find(ctx, s.Workspace, c.SessionID)
	if err != nil {
		return nil, err
	}
	return []*sessions.Whole{cmp.Or(found.WithoutSuiteRuns(), found)}, nil
}

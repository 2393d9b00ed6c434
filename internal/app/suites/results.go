package suites

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/parsers"
)

// latestBuilds is how many a table has, unless some are named.
const latestBuilds = 8

// Results gives the cases on some builds, or with none on those that were run last.
func (s Suites) Results(ctx context.Context, suite string, builds []string) (apitypes.SuiteResults, error) {
	cases, err := s.Cases(ctx, suite)
	if err != nil {
		return apitypes.SuiteResults{}, err
	}
	return s.resultsOf(ctx, suite, cases, builds)
}

func (s Suites) resultsOf(
	ctx context.Context, suite string, cases []apitypes.Case, builds []string,
) (results apitypes.SuiteResults, err error) {
	ids := page.Map(cases, func(c apitypes.Case) string { return c.ID })
	scope := store.Where("workspace = ? AND suite = ? AND case_id IN ?", s.Workspace, suite, ids)
	if len(builds) == 0 {
		builds, err = store.Column[string](ctx, s.store(), "SELECT build FROM suite_attempts WHERE "+scope.SQL+
			" GROUP BY build ORDER BY max(written) DESC LIMIT ?", append(slices.Clip(scope.Args), latestBuilds)...)
		if err != nil {
			return results, err
		}
		slices.Reverse(builds)
	}
	rounds, err := s.latestRounds(ctx, store.All(scope, store.Where("has(?, build)", page.NotNil(builds))))
	if err != nil {
		return results, err
	}
	results = apitypes.SuiteResults{Suite: suite, Builds: page.NotNil(builds)}
	for _, c := range cases {
		row := apitypes.CaseResults{ID: c.ID, Title: c.Title}
		row.Results = page.Map(builds, func(build string) apitypes.CaseResult { return resultOf(c, rounds[cell{c.ID, build}]) })
		results.Cases = append(results.Cases, row)
	}
	return results, s.applyLateScores(ctx, cases, results)
}

type cell struct{ caseID, build string }

func (s Suites) latestRounds(ctx context.Context, scope store.Condition) (map[cell][]apitypes.Attempt, error) {
	query := "SELECT case_id, build, written, body FROM suite_attempts FINAL WHERE " + scope.SQL +
		" AND (case_id, build, round) IN (SELECT case_id, build, argMax(round, written) FROM suite_attempts WHERE " +
		scope.SQL + " GROUP BY case_id, build) ORDER BY written"
	rounds := map[cell][]apitypes.Attempt{}
	return rounds, s.store().Each(ctx, query, slices.Concat(scope.Args, scope.Args), func(rows driver.Rows) error {
		var at cell
		var written time.Time
		var body []byte
		var attempt apitypes.Attempt
		if err := rows.Scan(&at.caseID, &at.build, &written, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &attempt)
		attempt.Time = written // by the clock that a case's edits are timed with
		rounds[at] = append(rounds[at], attempt)
		return err
	})
}

func resultOf(c apitypes.Case, attempts []apitypes.Attempt) apitypes.CaseResult {
	var failed, passed []apitypes.Attempt
	result := apitypes.CaseResult{Status: apitypes.CaseNotRun}
	for _, a := range attempts {
		result.Outdated = result.Outdated || a.Time.Before(c.Updated)
		if a.Passed {
			passed = append(passed, a)
		} else {
			failed = append(failed, a)
		}
	}
	result.Attempts = page.NotNil(append(failed, passed...))
	switch {
	case len(failed) > 0 && len(passed) > 0:
		result.Status = apitypes.CaseFlaky
	case len(failed) > 0:
		result.Status = apitypes.CaseFailed
	case len(passed) > 0:
		result.Status = apitypes.CasePassed
	}
	return result
}

// applyLateScores fails an attempt that passed, and whose real outcome has since come and is a failure.
// It leaves alone a session that is not one attempt's alone, since its score may be another's.
func (s Suites) applyLateScores(ctx context.Context, cases []apitypes.Case, results apitypes.SuiteResults) error {
	outcomes, err := s.scores().Outcomes(ctx)
	if err != nil {
		return err
	}
	query := store.Format(`SELECT any(attempt) FROM (SELECT session_key, attributes[%s] AS attempt FROM units FINAL
			PREWHERE unit_key IN (SELECT unit_key FROM units WHERE %s AND session_key IN (
				SELECT session_key FROM (%s) WHERE real_outcome = 'failed')) WHERE %s)
		GROUP BY session_key HAVING uniqExact(attempt) = 1 AND any(attempt) != ''`,
		store.Where("?", parsers.AttemptAttribute), s.ofWorkspace(), outcomes, s.ofWorkspace())
	ids, err := store.Column[string](ctx, s.store(), query.SQL, query.Args...)
	slices.Sort(ids)
	for i, row := range results.Cases {
		for k, result := range row.Results {
			for n, a := range result.Attempts {
				_, failed := slices.BinarySearch(ids, a.ID)
				if failed && a.Passed && cases[i].Expected.Outcome == string(record.Completed) {
					a.Passed, a.Reasons = false, []string{"A score that came later says that the run failed."}
					result.Attempts[n] = a
				}
			}
			row.Results[k] = resultOf(cases[i], result.Attempts)
		}
	}
	return err
}

func (s Suites) ofWorkspace() store.Condition { return store.Where("workspace = ?", s.Workspace) }

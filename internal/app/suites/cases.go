package suites

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	maxCases = 1000
	// maxCaseBytes leaves room for an edited case in a request's body.
	maxCaseBytes = 512 << 10
	titleLength  = 80
)

// Cases gives a suite's, in order of title.
func (s Suites) Cases(ctx context.Context, suite string) ([]apitypes.Case, error) {
	cases, err := s.read(ctx, suite, "")
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("the suite %.100q is %w", suite, ErrNotFound)
	}
	return cases, err
}

// Case gives one.
func (s Suites) Case(ctx context.Context, suite, id string) (apitypes.Case, error) {
	cases, err := s.read(ctx, suite, id)
	if err != nil || len(cases) == 0 {
		return apitypes.Case{}, cmp.Or(err, fmt.Errorf("the case %.100q is %w in the suite %.100q", id, ErrNotFound, suite))
	}
	return cases[0], nil
}

// read gives the case with an id, or with none all.
func (s Suites) read(ctx context.Context, suite, id string) (cases []apitypes.Case, err error) {
	const query = `SELECT id, session, written, body FROM suite_cases FINAL
		WHERE workspace = ? AND suite = ? AND (? = '' OR id = ?) AND body != ''`
	err = s.store().Each(ctx, query, []any{s.Workspace, suite, id, id}, func(rows driver.Rows) error {
		var c apitypes.Case
		var body []byte
		if err := rows.Scan(&c.ID, &c.SessionID, &c.Updated, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &c)
		cases = append(cases, c)
		return err
	})
	slices.SortFunc(cases, func(a, b apitypes.Case) int {
		return cmp.Or(cmp.Compare(a.Title, b.Title), cmp.Compare(a.ID, b.ID))
	})
	return cases, err
}

// Put replaces a case, which stays tied to its session, or adds one that has none.
func (s Suites) Put(ctx context.Context, suite, id string, c apitypes.Case) (apitypes.Case, error) {
	if err := cmp.Or(checkName("suite", suite), checkName("case", id), s.checkExpected(ctx, &c.Expected)); err != nil {
		return c, err
	}
	// A removed case still names its session, and what is put back most likely quotes that.
	sessions, err := store.Column[string](ctx, s.store(),
		"SELECT session FROM suite_cases FINAL WHERE workspace = ? AND suite = ? AND id = ?", s.Workspace, suite, id)
	if err != nil {
		return c, err
	}
	c.ID, c.SessionID = id, cmp.Or(sessions...)
	if err := s.write(ctx, suite, c); err != nil {
		return c, err
	}
	return s.Case(ctx, suite, id)
}

// checkExpected refuses what could never fail or never pass, and turns problems' ids into fingerprints.
func (s Suites) checkExpected(ctx context.Context, e *apitypes.Expected) error {
	texts := slices.Concat(e.AllowedChecks, e.ToolsCalled, e.ToolsNotCalled, e.AnswerContains, e.AnswerLacks, e.NoProblems)
	if slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		return fmt.Errorf("%w case: an expectation is empty", ErrInvalid)
	}
	for _, tool := range e.ToolsCalled {
		if slices.Contains(e.ToolsNotCalled, tool) {
			return fmt.Errorf("%w case: %.100q must be called and must not be", ErrInvalid, tool)
		}
	}
	for _, text := range e.Scores {
		if _, err := scores.ParseCondition(text); err != nil {
			return err
		}
	}
	for i, id := range e.NoProblems {
		p, err := s.problem(ctx, id)
		if err != nil {
			return err
		}
		if p.rule == "" {
			return fmt.Errorf("%w case: no record has the problem %.100q", ErrInvalid, id)
		}
		e.NoProblems[i] = p.fingerprint
	}
	return nil
}

// write stores some cases together, with their text masked.
func (s Suites) write(ctx context.Context, suite string, cases ...apitypes.Case) error {
	others, err := store.Column[uint64](ctx, s.store(),
		"SELECT count() FROM suite_cases FINAL WHERE workspace = ? AND suite = ? AND body != '' AND NOT has(?, id)",
		s.Workspace, suite, page.Map(cases, func(c apitypes.Case) string { return c.ID }))
	if err != nil {
		return err
	}
	if int(others[0])+len(cases) > maxCases {
		return fmt.Errorf("%w: a suite holds up to %d cases", ErrInvalid, maxCases)
	}
	var rows [][]any
	for _, c := range cases {
		kept := apitypes.Case{Requests: page.Map(c.Requests, s.Masker.Text), Expected: c.Expected}
		kept.Title = cmp.Or(s.Masker.Text(strings.TrimSpace(c.Title)), english.Excerpt(kept.Requests[0], titleLength))
		kept.Expected.Outcome = cmp.Or(c.Expected.Outcome, string(record.Completed))
		// The answers that these are held to are masked too.
		kept.Expected.AnswerContains = page.Map(c.Expected.AnswerContains, s.Masker.Text)
		kept.Expected.AnswerLacks = page.Map(c.Expected.AnswerLacks, s.Masker.Text)
		body, err := json.Marshal(kept)
		if err != nil {
			return err
		}
		rows = append(rows, []any{s.Workspace, suite, c.ID, c.SessionID, body})
	}
	return s.insertCases(ctx, rows)
}

func (s Suites) insertCases(ctx context.Context, rows [][]any) error {
	return s.store().InsertRows(store.NoRepeat(ctx), "suite_cases (workspace, suite, id, session, body)", rows...)
}

// Remove takes cases out of a suite. The last one takes the suite with it.
func (s Suites) Remove(ctx context.Context, suite string, cases ...apitypes.Case) error {
	return s.insertCases(ctx, page.Map(cases, func(c apitypes.Case) []any {
		return []any{s.Workspace, suite, c.ID, c.SessionID, ""}
	}))
}

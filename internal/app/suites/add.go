package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/problems"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers"
)

const (
	// sessionsOfProblem is how many of a problem's sessions become cases, unless some are named.
	sessionsOfProblem = 5
	// These are the limits of a session that becomes a case.
	maxRequests, maxEvents = 500, 20_000
)

// Add makes a case of each session that can be one.
func (s Suites) Add(ctx context.Context, suite string, asked apitypes.NewCases) (apitypes.CasesAdded, error) {
	added := apitypes.CasesAdded{Added: []apitypes.Case{}, Present: []apitypes.Case{}, Refused: []apitypes.SessionRefused{}}
	if err := checkName("suite", suite); err != nil {
		return added, err
	}
	absent, err := s.takeProblem(ctx, &asked)
	if err != nil {
		return added, err
	}
	present, err := s.read(ctx, suite, "")
	if err != nil {
		return added, err
	}
	var changed []apitypes.Case
	isNew := map[string]bool{}
	for _, name := range asked.Sessions {
		c, fresh, err := s.caseOf(ctx, name, present)
		switch {
		case errors.Is(err, ErrInvalid), errors.Is(err, sessions.ErrNotFound), errors.Is(err, sessions.ErrUnreadable):
			added.Refused = append(added.Refused, apitypes.SessionRefused{Session: name, Reason: err.Error()})
			continue
		case err != nil:
			return added, err
		}
		if _, twice := isNew[c.ID]; twice {
			continue
		}
		isNew[c.ID] = fresh
		lacksProblem := absent != "" && !slices.Contains(c.Expected.NoProblems, absent)
		if lacksProblem {
			c.Expected.NoProblems = append(c.Expected.NoProblems, absent)
		}
		if fresh || lacksProblem {
			changed = append(changed, c)
		}
	}
	if err := s.write(ctx, suite, changed...); err != nil {
		return added, err
	}
	stored, err := s.read(ctx, suite, "")
	for _, c := range stored {
		switch fresh, named := isNew[c.ID]; {
		case fresh:
			added.Added = append(added.Added, c)
		case named:
			added.Present = append(added.Present, c)
		}
	}
	return added, err
}

// takeProblem gives the fingerprint of the request's problem, if it has one, and fills in its sessions.
func (s Suites) takeProblem(ctx context.Context, asked *apitypes.NewCases) (fingerprint string, err error) {
	if asked.ProblemID == "" {
		if len(asked.Sessions) == 0 {
			err = fmt.Errorf("%w request: name some sessions, or a problem", ErrInvalid)
		}
		return "", err
	}
	tracker := problems.Tracker{Store: s.store(), Workspace: s.Workspace}
	p, err := tracker.Detail(ctx, s.Records, problems.Ref{ID: asked.ProblemID})
	if err != nil || len(asked.Sessions) > 0 {
		return p.Fingerprint, err
	}
	filter := findings.Filter{Fingerprint: p.Fingerprint, Latest: true, Provenance: apitypes.Provenance{Service: p.Service}}
	latest, err := s.Records.List(ctx, s.Workspace, filter, page.Request{Limit: sessionsOfProblem})
	asked.Sessions = page.Map(latest.Items, func(r apitypes.RecordSummary) string { return r.SessionID })
	if len(asked.Sessions) == 0 {
		asked.Sessions = []string{p.SessionID}
	}
	return p.Fingerprint, err
}

// caseOf gives the case of a session: the one that is present, or else a fresh one.
func (s Suites) caseOf(
	ctx context.Context, idOrName string, present []apitypes.Case,
) (c apitypes.Case, fresh bool, err error) {
	found, err := s.Records.Sessions.Find(ctx, s.Workspace, idOrName)
	if err != nil {
		return c, false, err
	}
	ids := append(found.Predecessors(), found.Session)
	if at := slices.IndexFunc(present, func(c apitypes.Case) bool { return slices.Contains(ids, c.SessionID) }); at >= 0 {
		return present[at], false, nil
	}
	// Not the session's id, which a command might use for its own run and so add to the session.
	c.ID, c.SessionID = fmt.Sprintf("case-%012x", xxh3.HashString(found.Session)>>16), found.Session
	c.Requests, err = s.requestsOf(ctx, found.WithoutSuiteRuns(), found.Attributes[parsers.SuiteAttribute])
	return c, true, err
}

func (s Suites) requestsOf(ctx context.Context, found *sessions.Whole, suite string) (requests []string, err error) {
	refuse := func(why string) ([]string, error) { return nil, fmt.Errorf("%w as a case: %s", ErrInvalid, why) }
	if found == nil {
		return refuse("the suite " + suite + " ran it, so add that case's own session")
	}
	load := s.Records.Loader.Begin()
	defer load.Close()
	whole, err := load.Latest(ctx, s.Workspace, found.Location(), maxEvents)
	switch {
	case errors.Is(err, sessions.ErrNoEvents):
		return refuse("its events have expired")
	case errors.Is(err, sessions.ErrTooLarge), err == nil && !whole:
		return refuse("it is too long to read whole")
	case err != nil:
		return nil, err
	case int64(len(load.Events())) < found.Events && len(load.Units) < len(found.Units):
		return refuse("some of its turns have expired, or are still on their way")
	}
	requests = page.Map(load.Read().Requests, func(r conversation.Request) string { return r.Text.Body })
	switch {
	case len(requests) == 0:
		return refuse("its telemetry does not have the user's words, so write the case by hand")
	case len(requests) > maxRequests || len(strings.Join(requests, "")) > maxCaseBytes:
		return refuse(fmt.Sprintf("it has over %d requests, or over %d KiB of them", maxRequests, maxCaseBytes>>10))
	}
	return requests, nil
}

// A knownProblem is what it takes to tell whether a run was looked at for one.
type knownProblem struct {
	fingerprint, title, rule string
	area                     record.Area
}

// problem leaves the rule empty if no record has the problem. An id may have a suffix for its service.
func (s Suites) problem(ctx context.Context, id string) (p knownProblem, err error) {
	p.fingerprint, _, _ = strings.Cut(id, "_")
	query := "SELECT title, rule, toString(area) FROM records ARRAY JOIN " + findings.Occurred("fingerprint") + " AS fingerprint, " +
		findings.Occurred("title") + " AS title, " + findings.Occurred("rule") + " AS rule, " +
		findings.Occurred("area") + " AS area WHERE workspace = ? AND fingerprint = ? AND rule != '' LIMIT 1"
	err = s.store().Each(ctx, query, []any{s.Workspace, p.fingerprint}, func(rows driver.Rows) error {
		return rows.Scan(&p.title, &p.rule, (*string)(&p.area))
	})
	return p, err
}

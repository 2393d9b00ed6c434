package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/compare"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) comparisonRoutes() {
	route(s, access.Read, op("GET /comparisons", "compareRecords", "Compare two records"), s.compareRecords)
	o := op("GET /comparisons/groups", "compareGroups", "Compare two groups of runs")
	o.Description = "Give `before` and `after`, or `at`. The other parameters narrow both groups."
	route(s, access.Read, o, s.compareGroups)
	o = op("GET /comparisons/stale", "listStaleSessions", "List the sessions to analyse before comparing two groups")
	o.Description = "Those with no record, that have grown since theirs, or whose record is by another version " +
		"of the analysis. It takes the parameters of the comparison, and first waits up to 3 s for events " +
		"that were already sent."
	route(s, access.Read, o, s.listStaleSessions)
	o = op("GET /comparisons/releases", "listReleases", "List each service's newest build, with the one before it")
	o.Description = "The newest comes first. The earlier build need not meet `from`, `to` or `build`."
	route(s, access.Read, o, s.listReleases)
}

// JudgedBy lets any score decide a comparison.
type JudgedBy struct {
	OutcomeScore string `query:"outcome_score" maxLength:"400" doc:"The condition under which a run passed, such as helpfulness>=0.5, in place of the workspace's outcome_score."`
}

func (s *Server) comparer(caller access.Caller, by JudgedBy) compare.Comparer {
	return compare.Comparer{
		Store: s.Store, Sessions: s.sessions, Prices: s.prices, Workspace: caller.Workspace,
		OutcomeScore: by.OutcomeScore,
	}
}

type compareRecordsInput struct {
	JudgedBy
	Before string `query:"before" required:"true" minLength:"1" maxLength:"4096" doc:"A record's id. A session's id or name stands for its latest record."`
	After  string `query:"after" required:"true" minLength:"1" maxLength:"4096"`
}

func (s *Server) compareRecords(
	ctx context.Context, caller access.Caller, in *compareRecordsInput,
) (apitypes.Comparison, error) {
	return s.comparer(caller, in.JudgedBy).Records(ctx, in.Before, in.After)
}

// Runs narrows analysed runs. The times bound their start.
type Runs struct {
	TimeRange
	AllFilters
	Agent string `query:"agent" doc:"An agent that took part."`
}

func (r Runs) filter() findings.RunFilter {
	f := findings.RunFilter{From: r.from, To: r.to, Provenance: r.provenance, Among: r.among, Agent: r.Agent}
	f.Attributes = maps.Clone(f.Attributes)
	return f
}

type compareGroupsInput struct {
	By     string `query:"by" default:"build" maxLength:"500" doc:"What tells the groups apart: build, environment, service, user, runtime or attribute:KEY."`
	Before string `query:"before" maxLength:"4096" doc:"The first group's value."`
	After  string `query:"after" maxLength:"4096" doc:"The second group's value."`
	At     string `query:"at" doc:"In place of those: runs that started before this time against the rest. RFC 3339, or a date in UTC."`
	Runs
	JudgedBy
}

// prepare also checks the attribute that tells the groups apart.
func (in *compareGroupsInput) prepare(ctx context.Context, s *Server, caller access.Caller) error {
	key, byAttribute := strings.CutPrefix(in.By, "attribute:")
	if byAttribute && key != "" {
		longer := slices.MaxFunc([]string{in.Before, in.After}, func(a, b string) int { return len(a) - len(b) })
		if _, err := s.useAttributes(ctx, caller, map[string]string{key: longer}); err != nil {
			return err
		}
	}
	return in.AllFilters.prepare(ctx, s, caller)
}

func (s *Server) compareGroups(
	ctx context.Context, caller access.Caller, in *compareGroupsInput,
) (apitypes.Comparison, error) {
	before, after, err := in.groups()
	if err != nil {
		return apitypes.Comparison{}, huma.Error422UnprocessableEntity(err.Error())
	}
	return s.comparer(caller, in.JudgedBy).Groups(ctx, before, after)
}

func (s *Server) listStaleSessions(
	ctx context.Context, caller access.Caller, in *compareGroupsInput,
) (apitypes.StaleSessions, error) {
	before, after, err := in.groups()
	if err != nil {
		return apitypes.StaleSessions{}, huma.Error422UnprocessableEntity(err.Error())
	}
	s.awaitSent(ctx)
	ids, err := s.comparer(caller, in.JudgedBy).Stale(ctx, before, after)
	return apitypes.StaleSessions{SessionIDs: page.NotNil(ids)}, err
}

type listReleasesInput struct {
	page.Request
	Runs
}

func (s *Server) listReleases(
	ctx context.Context, caller access.Caller, in *listReleasesInput,
) (page.List[apitypes.Release], error) {
	releases, err := s.comparer(caller, JudgedBy{}).Releases(ctx, in.filter())
	if err != nil {
		return page.List[apitypes.Release]{}, err
	}
	return page.Cut(releases, in.Request)
}

func (in *compareGroupsInput) groups() (before, after findings.RunFilter, err error) {
	before, after = in.filter(), in.filter()
	switch {
	case in.At != "" && in.Before+in.After == "":
		at := TimeRange{From: in.At}
		if at.Resolve(nil) != nil {
			return before, after, fmt.Errorf("at is %.100q: expected a time like 2027-01-31T09:00:00Z, or a date", in.At)
		}
		if at.from.Before(in.from) || !in.to.IsZero() && at.from.After(in.to) {
			return before, after, fmt.Errorf("at is %.100q: expected a time between from and to", in.At)
		}
		before.To, after.From = at.from, at.from
		return before, after, nil
	case in.At != "" || in.Before == "" || in.After == "" || in.Before == in.After:
		return before, after, fmt.Errorf("give two different values of %.100q as before and after, or a time as at", in.By)
	}
	for f, value := range map[*findings.RunFilter]string{&before: in.Before, &after: in.After} {
		field := map[string]*string{"build": &f.Build, "environment": &f.Environment, "service": &f.Service,
			"user": &f.User, "runtime": &f.Runtime}[in.By]
		if key, is := strings.CutPrefix(in.By, "attribute:"); is && key != "" {
			f.Attributes[key] = value
		} else if field != nil {
			*field = value
		} else {
			return before, after, fmt.Errorf("by is %.100q: expected build, environment, service, user, runtime or "+
				"attribute:KEY", in.By)
		}
	}
	return before, after, nil
}

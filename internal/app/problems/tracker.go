package problems

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Tracker has one workspace's problems.
type Tracker struct {
	Store     *store.Store
	Workspace string
	// Among picks the runs that count as a problem's Selected. Its status and other figures are of all runs.
	Among findings.RunFilter
}

// tracked is a problem with what it was derived from.
type tracked struct {
	apitypes.Problem
	key
	rule string
	// involved are the agents of which one must run for it to show. With none, any run will do.
	involved []string
	seen     []sighting
	marks    []apitypes.Mark
	// history has the earliest first.
	history []apitypes.StatusChange
	// relapse is set while it is reopened.
	relapse *relapse
}

// listed leaves out what no session has any longer, and what is only ever a consequence unless someone has marked it.
// Links to those still work.
func (p *tracked) listed() bool {
	return slices.ContainsFunc(p.seen, func(s sighting) bool { return s.current && (s.cause || len(p.marks) > 0) })
}

// All gives every problem that a selected run has, the most pressing first.
func (t Tracker) All(ctx context.Context) ([]apitypes.Problem, error) {
	all, err := t.derive(ctx, "")
	all = slices.DeleteFunc(all, func(p *tracked) bool { return !p.listed() || p.Selected.Sessions == 0 })
	return page.Map(all, func(p *tracked) apitypes.Problem { return p.Problem }), err
}

// find gives the problems that ref names, the most pressing first. There is at least one.
func (t Tracker) find(ctx context.Context, ref Ref) ([]*tracked, error) {
	if ref.fingerprint() != "" {
		all, err := t.derive(ctx, ref.fingerprint())
		named := ref.pick(all)
		if err != nil || len(named) > 0 {
			return named, err
		}
	}
	return nil, fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, t.Workspace, ref.ID)
}

// derive gives the problems with one fingerprint, or with an empty one all.
func (t Tracker) derive(ctx context.Context, fingerprint string) ([]*tracked, error) {
	marks, err := t.marks(ctx, fingerprint)
	if err != nil {
		return nil, err
	}
	sightings, err := t.sightings(ctx, fingerprint)
	if err != nil {
		return nil, err
	}
	var all []*tracked
	for k, seen := range sightings {
		all = append(all, summarize(k, seen, marks.of(k)))
	}
	// A list shows no history, so only the fixes that stand need their runs.
	needsRuns := func(p *tracked) bool {
		everFixed := slices.ContainsFunc(
			p.marks,
			func(m apitypes.Mark) bool { return m.Status == apitypes.ProblemFixed },
		)
		return p.Status == apitypes.ProblemFixed || fingerprint != "" && everFixed
	}
	fixed := slices.DeleteFunc(slices.Clone(all), func(p *tracked) bool { return !needsRuns(p) })
	if err := t.verifyAll(ctx, fixed); err != nil {
		return nil, err
	}
	slices.SortFunc(all, mostPressing)
	tellApart(all)
	return all, nil
}

func (t Tracker) verifyAll(ctx context.Context, fixed []*tracked) error {
	if len(fixed) == 0 {
		return nil
	}
	var affected map[key][]affected
	var cohorts map[string][]cohort
	reading, ctx := errgroup.WithContext(ctx)
	reading.Go(func() (err error) {
		affected, err = t.affected(ctx, fixed)
		return err
	})
	reading.Go(func() (err error) {
		cohorts, err = t.cohorts(ctx, page.Map(fixed, func(p *tracked) string { return p.service }))
		return err
	})
	if err := reading.Wait(); err != nil {
		return err
	}
	rules := new(findings.RuleReader)
	for _, p := range fixed {
		p.follow(gatherRuns(p, affected[p.key], cohorts[p.service], rules))
	}
	return nil
}

func summarize(k key, seen []sighting, marks []apitypes.Mark) *tracked {
	p := &tracked{key: k, rule: seen[0].rule, seen: seen, marks: marks}
	counted := slices.DeleteFunc(slices.Clone(seen), func(s sighting) bool { return !s.current })
	if len(counted) == 0 {
		counted = seen
	}
	p.Problem = apitypes.Problem{
		ID: k.fingerprint, Fingerprint: k.fingerprint, Service: k.service, Services: []string{k.service},
		Status: apitypes.ProblemOpen, Area: record.Area(seen[0].area), Agent: seen[0].agent,
		FirstSeen: apitypes.Time(counted[0].first),
	}
	builds := map[string]int{}
	for _, s := range counted {
		p.involved = append(p.involved, s.involved...)
		last := apitypes.Time(s.last)
		if !last.Before(p.LastSeen) {
			p.LastSeen, p.Title, p.RecordID = last, s.title, s.recordID
		}
		if record.Severity(s.severity).Rank() > p.Severity.Rank() {
			p.Severity = record.Severity(s.severity)
		}
		_, known := builds[s.build]
		if !known {
			builds[s.build] = len(p.Builds)
			p.Builds = append(p.Builds, apitypes.AffectedBuild{Build: s.build})
		}
		if s.current {
			p.Builds[builds[s.build]].Sessions += s.records
			p.Sessions += s.records
			p.Monthly.Add(s.monthly)
			p.Selected.Sessions += s.selected.Sessions
			p.Selected.Stake.Add(s.selected.Stake)
		}
	}
	slices.Sort(p.involved)
	p.involved = slices.Compact(p.involved)
	for _, m := range marks {
		p.Mark, p.Status = &m, m.Status
		p.history = append(p.history, apitypes.StatusChange{
			Status: m.Status, Build: m.Build, Note: m.Note, Author: m.Author, Time: m.Time,
		})
	}
	return p
}

// tellApart gives the problems that share a fingerprint their long ids, and has them point to each other.
func tellApart(all []*tracked) {
	byFingerprint := map[string][]*tracked{}
	for _, p := range all {
		byFingerprint[p.fingerprint] = append(byFingerprint[p.fingerprint], p)
	}
	const mostNamesakes = 10
	for _, p := range all {
		for _, other := range byFingerprint[p.fingerprint] {
			if len(p.Namesakes) == mostNamesakes {
				break
			}
			if other != p {
				p.ID = p.longID()
				p.Namesakes = append(p.Namesakes,
					apitypes.Namesake{ID: other.longID(), Service: other.service, Status: other.Status})
			}
		}
	}
}

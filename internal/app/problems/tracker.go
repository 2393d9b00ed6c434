package problems

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Tracker has one workspace's problems.
type Tracker struct {
	Store     *store.Store
	Workspace string
}

// All gives every problem, the most pressing first.
func (t Tracker) All(ctx context.Context) ([]apitypes.Problem, error) { return t.derive(ctx, "") }

// Get gives one problem.
func (t Tracker) Get(ctx context.Context, id string) (apitypes.Problem, error) {
	found, err := t.derive(ctx, id)
	if err != nil {
		return apitypes.Problem{}, err
	}
	if len(found) == 0 || id == "" {
		return apitypes.Problem{}, fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, t.Workspace, id)
	}
	return found[0], nil
}

// A batch is the runs of one build that started between the same two fixes, so all are before or after any fix.
type batch struct {
	service, build string
	runs           int64
	// first is the earliest start, in Unix nanoseconds.
	first int64
}

// A sighting is those of a batch that have a problem.
type sighting struct {
	batch
	last                                   int64
	recorded                               time.Time
	title, area, severity, agent, recordID string
}

// A cohort is those of a batch that were alike in what they could show.
type cohort struct {
	batch
	agents, checked []string
	completed       bool
}

func (t Tracker) derive(ctx context.Context, id string) (all []apitypes.Problem, err error) {
	marks, err := t.marks(ctx, id, 1)
	if err != nil {
		return nil, err
	}
	fixes := []int64{math.MinInt64 + 1}
	for _, m := range marks {
		if m[0].Status == apitypes.ProblemFixed {
			fixes = append(fixes, m[0].Time.UnixNano())
		}
	}
	slices.Sort(fixes)
	sightings, err := t.sightings(ctx, id, fixes)
	var cohorts []cohort
	if err == nil && len(fixes) > 1 {
		cohorts, err = t.cohorts(ctx, fixes)
	}
	for id, seen := range sightings {
		p := summarize(id, seen)
		if m := marks[id]; m != nil {
			p.Mark, p.Status = &m[0], m[0].Status
		}
		if p.Status == apitypes.ProblemFixed {
			p.Status, p.Verification = verify(p, seen, cohorts)
		}
		all = append(all, p)
	}
	slices.SortFunc(all, mostPressing)
	return all, err
}

// sightings gives those of each problem, the earliest first.
func (t Tracker) sightings(ctx context.Context, id string, fixes []int64) (map[string][]sighting, error) {
	runs, found := findings.Runs(t.Workspace, findings.RunFilter{}), map[string][]sighting{}
	return found, t.Store.Each(ctx, `SELECT findings.fingerprint, service, build, toInt64(count()), min(started) AS first, max(started), min(created),
			argMax(findings.title, (started, id)), any(findings.area), findings.severity, any(findings.agent), argMax(id, (started, id))
		FROM records ARRAY JOIN findings WHERE `+runs.SQL+` AND (? = '' OR findings.fingerprint = ?)
		GROUP BY findings.fingerprint, findings.severity, service, build, roundDown(started, CAST(?, 'Array(Int64)')) ORDER BY first, build`,
		append(runs.Args, id, id, fixes), func(rows driver.Rows) error {
			var s sighting
			var id string
			err := rows.Scan(&id, &s.service, &s.build, &s.runs, &s.first, &s.last, &s.recorded, &s.title, &s.area, &s.severity, &s.agent, &s.recordID)
			found[id] = append(found[id], s)
			return err
		})
}

func (t Tracker) cohorts(ctx context.Context, fixes []int64) (found []cohort, err error) {
	runs := findings.Runs(t.Workspace, findings.RunFilter{})
	err = t.Store.Each(ctx, `SELECT service, build, toInt64(count()), min(started), agents, checked, toBool(outcome = 'completed') AS completed
		FROM records WHERE `+runs.SQL+` GROUP BY service, build, agents, checked, completed, roundDown(started, CAST(?, 'Array(Int64)'))`,
		append(runs.Args, fixes), func(rows driver.Rows) error {
			var c cohort
			err := rows.Scan(&c.service, &c.build, &c.runs, &c.first, &c.agents, &c.checked, &c.completed)
			found = append(found, c)
			return err
		})
	return found, err
}

func summarize(id string, seen []sighting) apitypes.Problem {
	p := apitypes.Problem{ID: id, Status: apitypes.ProblemOpen, Area: record.Area(seen[0].area), Agent: seen[0].agent, FirstSeen: apitypes.Time(seen[0].first)}
	builds := map[string]int{}
	for _, s := range seen {
		if last := apitypes.Time(s.last); !last.Before(p.LastSeen) {
			p.LastSeen, p.Title, p.RecordID = last, s.title, s.recordID
		}
		if severity := record.Severity(s.severity); severity.Rank() > p.Severity.Rank() {
			p.Severity = severity
		}
		if _, known := builds[s.build]; !known {
			builds[s.build], p.Builds = len(p.Builds), append(p.Builds, apitypes.AffectedBuild{Build: s.build})
		}
		p.Builds[builds[s.build]].Sessions += s.runs
		p.Sessions, p.Services = p.Sessions+s.runs, append(p.Services, s.service)
	}
	slices.Sort(p.Services)
	p.Services = slices.Compact(p.Services)
	return p
}

// FirstRecorded gives the problems that no record had before a time, with when one first did.
func (t Tracker) FirstRecorded(ctx context.Context, since time.Time) (map[string]time.Time, error) {
	found := map[string]time.Time{}
	return found, t.Store.Each(ctx, `SELECT arrayJoin(findings.fingerprint) AS fingerprint, min(created) AS first FROM records WHERE workspace = ?
		GROUP BY fingerprint HAVING toUnixTimestamp64Micro(first) >= ?`, []any{t.Workspace, since.UnixMicro()}, func(rows driver.Rows) error {
		var id string
		var first time.Time
		err := rows.Scan(&id, &first)
		found[id] = first
		return err
	})
}

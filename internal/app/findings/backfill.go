package findings

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

// standing is what a session's latest record was held to.
type standing struct {
	id     string
	events int64
	digest uint64
	// record is given if a model may have had a part in it.
	record *apitypes.ReviewedRecord
}

// Backfill gives a new record to each session whose latest was not held to the set. What a model found is kept.
func (s *Service) Backfill(
	ctx context.Context, workspace string, found []*sessions.Whole, set checks.Set,
) (done apitypes.CheckBackfill, err error) {
	latest, err := s.standings(ctx, workspace, found, len(set.Questions()) > 0)
	if err == nil {
		err = s.addScores(ctx, workspace, &set, idsOf(found))
	}
	if err != nil {
		return done, err
	}
	var jobs []job
	earlier := map[string]*apitypes.ReviewedRecord{}
	for _, whole := range found {
		last, part := latest[whole.Session], set.For(whole.Service)
		unanswered := func(q *checks.Check) bool {
			return q.Samples(whole.Session) && !review.HasAnswer(last.record, q)
		}
		if last.events == whole.Events {
			earlier[whole.Session] = last.record
			if last.digest == part.Digest(whole.Session) && !slices.ContainsFunc(part.Questions(), unanswered) {
				done.Current++
				continue
			}
		}
		jobs = append(jobs, job{
			Candidate: &Candidate{ID: whole.Session}, Location: whole.Location(), workspace: workspace,
			recordID: nextID(automaticID(workspace, whole), last.id, part.Digest(whole.Session)),
		})
	}
	s.readUsual(ctx, workspace, servicesOf(jobs)...)
	var made sync.Map // an analysis that is given up may still be running
	err = s.onRequestInBulk(ctx, jobs, set, func(ctx context.Context, j job, r *Record, load *sessions.Load) draft {
		d := s.analyze(ctx, r, load, review.Options{Checks: set, Ask: review.AskSampled, Earlier: earlier[j.ID]})
		matches := slices.ContainsFunc(r.Findings, func(f record.Finding) bool { return f.Area == record.Checks })
		counts := apitypes.CheckBackfill{Analysed: 1, Failed: min(1, len(r.CheckErrors))}
		if matches {
			counts.Matched = 1
		}
		made.Store(j.ID, counts)
		return d
	})
	for _, j := range jobs {
		if j.Outcome != Recorded {
			done.Unread++
			continue
		}
		counts, _ := made.Load(j.ID)
		done.Add(counts.(apitypes.CheckBackfill))
	}
	return done, err
}

// nextID follows from the record that is replaced, so that two processes which both replace it make the same one.
func nextID(from ...any) string { return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(from...))) }

func (s *Service) standings(
	ctx context.Context, workspace string, found []*sessions.Whole, asks bool,
) (map[string]standing, error) {
	latest := map[string]standing{}
	if len(found) == 0 {
		return latest, nil
	}
	query := `SELECT session, id, session_events, checks_digest,
			if(? OR prompt_version != '' OR has(` + Occurred("rule") + `, ?), body, '')
		FROM records WHERE workspace = ? AND session IN ? AND trace_id = ''
		ORDER BY created DESC, id DESC LIMIT 1 BY session`
	args := []any{asks, ModelRule, workspace, idsOf(found)}
	return latest, s.Store.Each(ctx, query, args, func(rows driver.Rows) error {
		var session, body string
		var last standing
		err := rows.Scan(&session, &last.id, &last.events, &last.digest, &body)
		if err == nil && body != "" {
			err = json.Unmarshal([]byte(body), &last.record)
		}
		latest[session] = last
		return err
	})
}

// Package sessions finds, lists and describes sessions, and loads their events.
package sessions

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/costs"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// ErrNotFound says that a workspace has no session with some id or name.
var ErrNotFound = errors.New("no such session")

// Reader reads sessions from the store. It is safe for concurrent use.
type Reader struct {
	// Triage, if set, tells by their ids what people have made of the sessions.
	Triage func(ctx context.Context, workspace string, sessions []*Whole) (map[string]apitypes.Triage, error)

	Store  *store.Store
	Names  *Names
	Prices *pricing.Table
	// Costs is needed to filter, sort and add up by cost.
	Costs *costs.Book
	// Details, if set, tells by their ids of the sessions' titles and further attributes.
	Details func(ctx context.Context, workspace string, sessions []*Whole) (map[string]Details, error)
	// Analyses, if set, tells by their ids of the sessions that have a record.
	Analyses func(ctx context.Context, workspace string, sessions []*Whole) (map[string]apitypes.Analysis, error)
	// Scores, if set, tells by their ids of the sessions that have scores.
	Scores func(ctx context.Context, workspace string, sessions []*Whole) (map[string]apitypes.Scored, error)
	// Risks, if set, tells by their ids of the sessions that have one.
	Risks func(ctx context.Context, workspace string, ids []string) (map[string]*apitypes.Risk, error)
}

// Describe gives summaries to show, and so names the sessions that have no name yet.
func (r *Reader) Describe(ctx context.Context, workspace string, sessions ...*Whole) ([]apitypes.Session, error) {
	var given map[string]string
	var triage map[string]apitypes.Triage
	var analyses map[string]apitypes.Analysis
	var scored map[string]apitypes.Scored
	var reads errgroup.Group
	reads.Go(func() (err error) {
		given, err = r.Names.Give(ctx, workspace, subjects(sessions))
		return err
	})
	if r.Triage != nil {
		reads.Go(func() (err error) {
			triage, err = r.Triage(ctx, workspace, sessions)
			return err
		})
	}
	if r.Analyses != nil {
		reads.Go(func() (err error) {
			analyses, err = r.Analyses(ctx, workspace, sessions)
			return err
		})
	}
	if r.Scores != nil {
		reads.Go(func() (err error) {
			scored, err = r.Scores(ctx, workspace, sessions)
			return err
		})
	}
	var details map[string]Details
	if r.Details != nil {
		reads.Go(func() (err error) {
			details, err = r.Details(ctx, workspace, sessions)
			return err
		})
	}
	var risks map[string]*apitypes.Risk
	if r.Risks != nil {
		reads.Go(func() (err error) {
			risks, err = r.Risks(ctx, workspace, page.Map(sessions, func(w *Whole) string { return w.Session }))
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return page.Map(sessions, func(w *Whole) apitypes.Session {
		s := w.describe(given[w.Session], r.Prices)
		s.Triage, s.Analysis = triage[w.Session],
			cmp.Or(analyses[w.Session], apitypes.Analysis{State: apitypes.NotAnalysed})
		s.SetScores(scored[w.Session])
		s.Risk = risks[w.Session]
		s.Outcome = cmp.Or(s.RealOutcome, s.Analysis.Outcome, "unknown")
		details[w.Session].addTo(&s)
		return s
	}), nil
}

// Get finds a session and describes it in full.
func (r *Reader) Get(ctx context.Context, workspace, idOrName string) (apitypes.SessionDetail, error) {
	w, err := r.Find(ctx, workspace, idOrName)
	if err != nil {
		return apitypes.SessionDetail{}, err
	}
	detail := apitypes.SessionDetail{ByAgent: w.byAgent(r.Prices)}
	var beside errgroup.Group
	beside.Go(func() (err error) {
		if detail.Traces, err = r.traces(ctx, w); err == nil {
			detail.EventsExpired, err = r.EventsExpired(ctx, workspace, w)
		}
		return err
	})
	beside.Go(func() (err error) {
		detail.Notices, err = Notices(ctx, r.Store, workspace, &w.Summary)
		return err
	})
	described, err := r.Describe(ctx, workspace, w)
	if err := cmp.Or(err, beside.Wait()); err != nil {
		return apitypes.SessionDetail{}, err
	}
	detail.Session = described[0]
	return detail, nil
}

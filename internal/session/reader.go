package session

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/names"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/store"
)

// ErrNotFound says that a workspace has no session with some id or name.
var ErrNotFound = errors.New("no such session")

// Reader reads sessions from the store. It is safe for concurrent use.
type Reader struct {
	// Triage, if set, tells by their ids what people have made of the sessions.
	Triage func(ctx context.Context, workspace string, sessions []*Whole) (map[string]Triage, error)

	Store  *store.Store
	Names  *names.Registry
	Prices *pricing.Table
	// Analyses, if set, tells by their ids of the sessions that have a record.
	Analyses func(ctx context.Context, workspace string, sessions []*Whole) (map[string]Analysis, error)
}

// Describe gives summaries to show, and so names the sessions that have no name yet.
func (r *Reader) Describe(ctx context.Context, workspace string, sessions ...*Whole) ([]Session, error) {
	var given map[string]string
	var triage map[string]Triage
	var analyses map[string]Analysis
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
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return page.Map(sessions, func(w *Whole) Session {
		s := w.describe(given[w.Session], r.Prices)
		s.Triage, s.Analysis = triage[w.Session], cmp.Or(analyses[w.Session], Analysis{State: NotAnalysed})
		return s
	}), nil
}

// Get finds a session and describes it in full.
func (r *Reader) Get(ctx context.Context, workspace, idOrName string) (SessionDetail, error) {
	w, err := r.Find(ctx, workspace, idOrName)
	if err != nil {
		return SessionDetail{}, err
	}
	detail := SessionDetail{ByAgent: w.byAgent(r.Prices)}
	var beside errgroup.Group
	beside.Go(func() (err error) {
		if detail.Traces, err = r.traces(ctx, workspace, w); err == nil {
			detail.EventsExpired, err = r.EventsExpired(ctx, workspace, w)
		}
		return err
	})
	described, err := r.Describe(ctx, workspace, w)
	if err := cmp.Or(err, beside.Wait()); err != nil {
		return SessionDetail{}, err
	}
	detail.Session = described[0]
	return detail, nil
}

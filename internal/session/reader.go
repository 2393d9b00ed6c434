package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/names"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/store"
)

// ErrNotFound says that a workspace has no session with some id or name.
var ErrNotFound = errors.New("no such session")

// Reader reads sessions from the store. It is safe for concurrent use.
type Reader struct {
	Store  *store.Store
	Names  *names.Registry
	Prices *pricing.Table
	// Analyses, if set, tells by their ids of the sessions that have a record.
	Analyses func(ctx context.Context, workspace string, sessions []*Whole) (map[string]Analysis, error)
}

// Load gives those of the sessions that exist, in the order of their ids, which are the runtime's own.
func (r *Reader) Load(ctx context.Context, workspace string, ids ...string) (found []*Whole, err error) {
	units, err := r.Store.SessionUnits(ctx, workspace, ids...)
	byID := wholes(units)
	for _, id := range ids {
		if w := byID[id]; w != nil {
			found = append(found, w)
		}
	}
	return found, err
}

// Find goes by the runtime's id or the readable name. Those of a retracted session lead to its successor.
func (r *Reader) Find(ctx context.Context, workspace, idOrName string) (*Whole, error) {
	id := event.Clip(idOrName)
	found, err := r.Load(ctx, workspace, id)
	if err == nil && len(found) == 0 {
		var ids []string
		if ids, err = r.otherIDs(ctx, workspace, id); err == nil {
			found, err = r.Load(ctx, workspace, ids...)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, workspace, idOrName)
	}
	return found[0], nil
}

// otherIDs gives the sessions that a name, or an id that no session has now, may stand for, the likeliest first.
func (r *Reader) otherIDs(ctx context.Context, workspace, idOrName string) (ids []string, err error) {
	entry, err := r.Names.Lookup(ctx, workspace, idOrName)
	if err != nil {
		return nil, err
	}
	unit := store.UnitKey(idOrName) // a placeholder's id is its unit's name
	if entry != nil {
		ids, unit = append(ids, entry.ID), entry.Unit
	}
	units, err := r.Store.SummariesWhere(ctx, workspace, "unit_key = ?", unit)
	for _, u := range units {
		ids = append(ids, u.Session)
	}
	return ids, err
}

// Describe gives summaries to show, and so names the sessions that have no name yet.
func (r *Reader) Describe(ctx context.Context, workspace string, sessions ...*Whole) ([]Session, error) {
	given, err := r.Names.Give(ctx, workspace, page.Map(sessions, (*Whole).subject))
	if err != nil {
		return nil, err
	}
	var analyses map[string]Analysis
	if r.Analyses != nil {
		if analyses, err = r.Analyses(ctx, workspace, sessions); err != nil {
			return nil, err
		}
	}
	return page.Map(sessions, func(w *Whole) Session {
		s := w.describe(given[w.Session], r.Prices)
		s.Analysis = cmp.Or(analyses[w.Session], Analysis{State: NotAnalysed})
		return s
	}), nil
}

// Get finds a session and describes it in full.
func (r *Reader) Get(ctx context.Context, workspace, idOrName string) (SessionDetail, error) {
	w, err := r.Find(ctx, workspace, idOrName)
	if err != nil {
		return SessionDetail{}, err
	}
	described, err := r.Describe(ctx, workspace, w)
	if err != nil {
		return SessionDetail{}, err
	}
	traces, err := r.traces(ctx, workspace, w)
	if err != nil {
		return SessionDetail{}, err
	}
	expired, err := r.EventsExpired(ctx, workspace, w)
	return SessionDetail{described[0], w.byAgent(r.Prices), traces, expired}, err
}

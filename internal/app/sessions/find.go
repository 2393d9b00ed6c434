package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Load gives those of the sessions that exist, in the order of their ids, which are the runtime's own.
func (r *Reader) Load(ctx context.Context, workspace string, ids ...string) ([]*Whole, error) {
	return r.assemble(ctx, workspace, page.Map(ids, store.SessionKey), func() ([]store.UnitSummary, error) {
		return r.Store.SessionUnits(ctx, workspace, ids...)
	})
}

// assemble makes sessions of their units and talks, in the order of their keys.
func (r *Reader) assemble(
	ctx context.Context, workspace string, keys []uint64, readUnits func() ([]store.UnitSummary, error),
) (found []*Whole, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	var talks []*Talk
	var beside errgroup.Group
	beside.Go(func() (err error) {
		talks, err = r.talks(ctx, workspace, keys)
		return err
	})
	units, err := readUnits()
	if err := cmp.Or(err, beside.Wait()); err != nil {
		return nil, err
	}
	byKey := map[uint64]*Whole{}
	for id, w := range wholes(units) {
		byKey[store.SessionKey(id)] = w
	}
	for _, talk := range talks {
		w := cmp.Or(byKey[store.SessionKey(talk.ID)], new(Whole))
		w.join(talk)
		byKey[store.SessionKey(talk.ID)] = w
	}
	for _, key := range keys {
		if w := byKey[key]; w != nil {
			found = append(found, w)
		}
	}
	return found, nil
}

// Find goes by the runtime's id or the readable name. Those of a retracted session lead to its successor.
func (r *Reader) Find(ctx context.Context, workspace, idOrName string) (*Whole, error) {
	found, err := r.FindAll(ctx, workspace, idOrName)
	if err == nil && found[idOrName] == nil {
		err = notFound(workspace, idOrName)
	}
	return found[idOrName], err
}

func notFound(workspace, idOrName string) error {
	return fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, workspace, idOrName)
}

// FindAll is Find for many, in a few queries. It leaves out those that lead to no session.
func (r *Reader) FindAll(ctx context.Context, workspace string, idsOrNames ...string) (map[string]*Whole, error) {
	return findAll(ctx, r, workspace, idsOrNames, func(ids []string) (map[string]*Whole, error) {
		loaded, err := r.Load(ctx, workspace, ids...)
		byID := map[string]*Whole{}
		for _, w := range loaded {
			byID[w.Session] = w
		}
		return byID, err
	})
}

// findAll is FindAll for whatever load gives of sessions by their own ids.
func findAll[T any](
	ctx context.Context, r *Reader, workspace string, idsOrNames []string, load func(ids []string) (map[string]*T, error),
) (found map[string]*T, err error) {
	found = map[string]*T{}
	missing := slices.Clone(idsOrNames)
	// try looks for each missing session under another id, and reports whether there is more to do.
	try := func(idOf func(asked string) string) bool {
		var byID map[string]*T
		byID, err = load(page.Map(missing, func(asked string) string { return idOf(event.Clip(asked)) }))
		missing = slices.DeleteFunc(missing, func(asked string) bool {
			if w := byID[idOf(event.Clip(asked))]; w != nil {
				found[asked] = w
			}
			return found[asked] != nil
		})
		return err == nil && len(missing) > 0
	}
	lookUp := sync.OnceValues(func() (map[string]NameEntry, error) {
		return r.Names.Lookup(ctx, workspace, page.Map(idsOrNames, event.Clip)...)
	})
	if slices.ContainsFunc(idsOrNames, resemblesName) {
		go lookUp() //nolint:errcheck // the call below gives the same outcome
	}
	if !try(func(id string) string { return id }) {
		return found, err
	}
	entries, err := lookUp()
	if err != nil || !try(func(asked string) string { return entries[asked].ID }) {
		return found, err
	}
	// A placeholder's id is its unit's name.
	unitOf := func(asked string) uint64 { return cmp.Or(entries[asked].Unit, store.UnitKey(asked)) }
	units, err := r.Store.Summaries(ctx, workspace, page.Map(page.Map(missing, event.Clip), unitOf))
	if err != nil {
		return nil, err
	}
	successors := map[uint64]string{}
	for _, u := range units {
		successors[store.UnitKey(u.Unit)] = u.Session
	}
	try(func(asked string) string { return successors[unitOf(asked)] })
	return found, err
}

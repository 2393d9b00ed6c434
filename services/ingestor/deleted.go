package ingestor

import (
	"context"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
)

// lookUpRemoved tells new units what is deleted of them.
func (in *Ingestor) lookUpRemoved(ctx context.Context, units unitSet) error {
	removed, err := in.deleted.Removed(ctx, slices.Collect(maps.Keys(units)))
	for id, u := range units {
		u.without(removed[id])
	}
	return err
}

// dropStragglers leaves out the changes that turn out to be of a deleted session or person, and forgets their units.
func (in *Ingestor) dropStragglers(ctx context.Context, units unitSet, changes []change) ([]change, error) {
	sourceOf := func(id store.UnitID) store.UnitID {
		return store.UnitID{Workspace: id.Workspace, Unit: facts.SourceUnit(id.Unit)}
	}
	since := func(id store.UnitID) int64 { return units[sourceOf(id)].since }
	stragglers, err := in.deleted.Stragglers(ctx, page.Map(changes, change.summary), since)
	for id := range stragglers {
		delete(units, sourceOf(id))
	}
	return slices.DeleteFunc(changes, func(c change) bool { return stragglers[c.id()] }), err
}

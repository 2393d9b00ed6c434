package ingestor

import (
	"context"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// lookUpCutoffs tells units from when on their stored facts count.
func (in *Ingestor) lookUpCutoffs(ctx context.Context, units unitSet) error {
	cutoffs, err := in.deleted.Cutoffs(ctx, slices.Collect(maps.Keys(units)))
	for id, cutoff := range cutoffs {
		units[id].cutoff = cutoff
	}
	return err
}

// dropStragglers takes out of both the units that turn out to be of a deleted session or person.
func (in *Ingestor) dropStragglers(ctx context.Context, units unitSet, summaries []store.UnitSummary) ([]store.UnitSummary, error) {
	stragglers, err := in.deleted.Stragglers(ctx, summaries, func(id store.UnitID) int64 { return units[id].since })
	if len(stragglers) == 0 {
		return summaries, err
	}
	maps.DeleteFunc(units, func(id store.UnitID, _ *unit) bool { return stragglers[id] })
	return slices.DeleteFunc(summaries, func(s store.UnitSummary) bool { return stragglers[s.UnitID] }), nil
}

package sessions

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
)

// EventsExpired says how many of a session's events retention has removed: "none", "some" or "all".
func (r *Reader) EventsExpired(ctx context.Context, workspace string, w *Whole) (string, error) {
	var keys []uint64
	for _, unit := range w.Units {
		if !facts.IsExpiredUnit(unit.Unit) {
			keys = append(keys, store.UnitKey(unit.Unit))
		}
	}
	traces, err := store.Column[uint64](ctx, r.Store,
		"SELECT DISTINCT key FROM tombstones WHERE workspace = ? AND key IN ? AND kind = 'trace' AND expiry", workspace,
		keys)
	switch len(keys) - len(traces) {
	case len(w.Units):
		return "none", err
	case 0:
		return "all", err
	}
	return "some", err
}

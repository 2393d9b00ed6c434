package sessions

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/run/facts"
)

// EventsExpired says how many of a session's events retention has removed: "none", "some" or "all".
func (r *Reader) EventsExpired(ctx context.Context, workspace string, w *Whole) (string, error) {
	var keys, old []uint64
	for _, unit := range w.Units {
		if facts.IsExpiredUnit(unit.Unit) {
			continue
		}
		if time.Since(unit.Received) > tombstone.ExpiryKept {
			old = append(old, store.UnitKey(unit.Unit))
		} else {
			keys = append(keys, store.UnitKey(unit.Unit))
		}
	}
	traces, err := store.Column[uint64](ctx, r.Store,
		"SELECT DISTINCT key FROM tombstones WHERE workspace = ? AND key IN ? AND kind = 'trace' AND expiry", workspace,
		keys)
	left := len(keys) - len(traces)
	if err == nil && len(old) > 0 { // their tombstones may be gone, and asking for their facts costs more
		var stored map[uint64]bool
		stored, err = r.Store.StoredUnits(ctx, workspace, old)
		left += len(stored)
	}
	switch left {
	case len(w.Units):
		return "none", err
	case 0:
		return "all", err
	}
	return "some", err
}

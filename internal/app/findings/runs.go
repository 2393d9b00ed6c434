package findings

import (
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// RunFilter selects runs. A zero field does not narrow.
type RunFilter struct {
	// From and To bound the run's start. To is exclusive.
	From, To time.Time
	apitypes.Provenance
	// Agent took part.
	Agent string
}

// Runs is a condition on the records table that leaves one record of each session, however often it was analysed:
// its latest, or failing that the latest of one of its traces. A retracted placeholder session gives way to its successor.
// It also leaves out a record that was stored twice, so the query needs no FINAL.
func Runs(workspace string, f RunFilter) store.Condition {
	// A placeholder's id is its unit's name, so its run_key is that unit's key.
	all := append(sessions.ProvenanceConditions(f.Provenance), store.Where(`workspace = ? AND (run_key, run_rank) IN (
		SELECT run_key, max(run_rank) FROM records WHERE workspace = ? AND run_key NOT IN (
			SELECT unit_key FROM units WHERE workspace = ? AND session_key != unit_key AND session_key != xxh3('')
			AND unit_key IN (SELECT run_key FROM records WHERE workspace = ? AND length(session) = 32))
		GROUP BY run_key)`, workspace, workspace, workspace, workspace))
	if !f.From.IsZero() {
		all = append(all, store.Where("started >= ?", f.From.UnixNano()))
	}
	if !f.To.IsZero() {
		all = append(all, store.Where("started < ?", f.To.UnixNano()))
	}
	if f.Agent != "" {
		all = append(all, store.Where("has(agents, ?)", f.Agent))
	}
	return store.All(all...)
}

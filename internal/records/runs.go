package records

import (
	"time"

	"github.com/synapsee/synapsee/internal/session"
)

// RunFilter selects runs. A zero field does not narrow.
type RunFilter struct {
	// From and To bound the run's start. To is exclusive.
	From, To time.Time
	session.Provenance
	// Agent took part.
	Agent string
}

// Runs is a condition on the records table that leaves one record of each session, however often it was analysed:
// its latest, or failing that the latest of one of its traces. A retracted placeholder session gives way to its successor.
func Runs(workspace string, f RunFilter) session.Condition {
	all := append(f.Conditions(), session.Where(`workspace = ? AND id IN (
		SELECT argMax(id, (trace_id = '', created, id)) FROM records WHERE workspace = ? AND session NOT IN (
			SELECT unit FROM units WHERE workspace = ? AND session != '' AND session != unit
			AND unit_key IN (SELECT xxh3(session) FROM records WHERE workspace = ? AND length(session) = 32))
		GROUP BY if(session = '', trace_id, session))`, workspace, workspace, workspace, workspace))
	if !f.From.IsZero() {
		all = append(all, session.Where("started >= ?", f.From.UnixNano()))
	}
	if !f.To.IsZero() {
		all = append(all, session.Where("started < ?", f.To.UnixNano()))
	}
	if f.Agent != "" {
		all = append(all, session.Where("has(agents, ?)", f.Agent))
	}
	return session.All(all...)
}

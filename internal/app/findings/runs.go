package findings

import (
	"context"
	"slices"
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
	// Among is from sessions.Reader.Keys, or zero.
	Among store.Condition
	// Agent took part.
	Agent string
	// ExceptService is left out.
	ExceptService string
}

// Runs is a condition on the records table that leaves one record of each session, however often it was analysed:
// its latest, or failing that the latest of one of its traces. A retracted placeholder session gives way to its
// successor.
// It also leaves out a record that was stored twice, so the query needs no FINAL.
func Runs(workspace string, f RunFilter) store.Condition {
	own := store.Where("workspace = ?", workspace)
	// A placeholder's id is its unit's name, so its run_key is that unit's key.
	retracted := store.Format(`SELECT unit_key FROM units WHERE %s AND session_key != unit_key AND session_key != xxh3('')
		AND unit_key IN (SELECT run_key FROM records WHERE %s AND length(session) = 32)`, own, own)
	// Most runs have one record, so those to leave out make the smaller set.
	replaced := store.Format(`SELECT DISTINCT run_key, run_rank FROM records
		WHERE %s AND run_key IN (SELECT run_key FROM records WHERE %s GROUP BY run_key HAVING count() > 1)
		ORDER BY run_rank DESC LIMIT 1000000000 OFFSET 1 BY run_key`, own, own)
	latest := store.Format("%s AND run_key NOT IN (%s) AND (run_key, run_rank) NOT IN (%s)", own, retracted, replaced)
	return store.All(latest, f.Condition(workspace))
}

// Condition is the filter alone, which every record of a run that it selects may meet.
func (f RunFilter) Condition(workspace string) store.Condition {
	all := append(sessions.RecordConditions(workspace, f.Provenance, f.Among), sessions.NoSuiteRuns(f.Provenance))
	if !f.From.IsZero() {
		all = append(all, store.Where("started >= ?", f.From.UnixNano()))
	}
	if !f.To.IsZero() {
		all = append(all, store.Where("started < ?", f.To.UnixNano()))
	}
	if f.Agent != "" {
		all = append(all, store.Where("has(agents, ?)", f.Agent))
	}
	if f.ExceptService != "" {
		all = append(all, store.Where("service != ?", f.ExceptService))
	}
	return store.All(all...)
}

// SessionsWith is a condition on session_key: the record that Runs leaves has a finding, or a consequence of one.
func SessionsWith(workspace, fingerprint string) store.Condition {
	return store.Where("session_key IN (SELECT run_key FROM records WHERE workspace = ? GROUP BY run_key "+
		"HAVING argMax(has("+Occurred("fingerprint")+", ?), run_rank))", workspace, fingerprint)
}

// Unanalysed gives the latest few of the sessions that a filter selects, and that have no record of the whole session.
func Unanalysed(ctx context.Context, s *store.Store, workspace string, f RunFilter, few int) ([]string, error) {
	selected := sessions.UnitConditions(workspace, f.Provenance, f.Among)
	selected = append(selected, store.Where("active"), sessions.NoSuiteRuns(f.Provenance))
	if f.Agent != "" {
		selected = append(selected, store.Where("has(agents, ?)", f.Agent))
	}
	if f.ExceptService != "" {
		selected = append(selected, store.Where("service != ?", f.ExceptService))
	}
	whole := []store.Condition{store.All(selected...)}
	whole[0].SQL = "countIf(" + whole[0].SQL + ") > 0"
	if !f.From.IsZero() {
		whole = append(whole, store.Where("min(started) >= ?", f.From.UnixNano()))
	}
	if !f.To.IsZero() {
		whole = append(whole, store.Where("min(started) < ?", f.To.UnixNano()))
	}
	having := store.All(whole...)
	return store.Column[string](ctx, s, `SELECT session FROM units FINAL WHERE workspace = ? AND session != ''
		AND unit_key IN (SELECT unit_key FROM units WHERE workspace = ? AND session != ''
			AND session_key NOT IN (SELECT run_key FROM records WHERE workspace = ? AND trace_id = ''))
		AND session_key NOT IN (SELECT run_key FROM records WHERE workspace = ? AND trace_id = '')
		GROUP BY session HAVING `+having.SQL+" ORDER BY min(started) DESC LIMIT ?",
		slices.Concat([]any{workspace, workspace, workspace, workspace}, having.Args, []any{few})...)
}

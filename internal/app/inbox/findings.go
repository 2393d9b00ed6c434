package inbox

import (
	"context"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// NoteFindings follows up new records. It brings a closed session back as NeedsReview for each high-severity
// finding that the session has not had before, by its fingerprint. What an import shows of the past brings none back.
func (in *Inbox) NoteFindings(ctx context.Context, workspace string, stored []*findings.Record) error {
	serious := map[string][]string{}
	for _, r := range stored {
		for _, f := range r.Findings {
			if f.Severity == record.High {
				serious[r.SessionID] = append(serious[r.SessionID], f.Fingerprint)
			}
		}
	}
	found, err := in.FindAll(ctx, workspace, slices.Collect(maps.Keys(serious))...)
	if err != nil {
		return err
	}
	statuses, current, err := in.current(ctx, workspace, Distinct(found))
	if err != nil {
		return err
	}
	var written []mark
	for id, w := range found {
		has, before := current[w.Session], len(written)
		for _, fingerprint := range serious[id] {
			if has[slot{fieldFinding, fingerprint}].value == "" {
				written = append(written, markOn(w, fieldFinding, fingerprint, yes))
			}
		}
		if len(written) > before && w.Talk == nil && w.History == resolve.NoHistory && has.triage(statuses).Archived {
			written = append(written, markOn(w, fieldStatus, "", NeedsReview), markOn(w, fieldArchived, "", ""))
		}
	}
	return in.write(ctx, workspace, written...)
}

// withFinding selects the units of sessions whose latest record has such a finding. An empty area or severity is any.
// A retracted placeholder's records are found by its unit, whose name was its id.
func withFinding(workspace, area, severity string) sessions.Lookup {
	has := store.Where("arrayExists((area, severity) -> (? = '' OR area = ?) AND (? = '' OR severity = ?), "+
		"findings.area, findings.severity)", area, area, severity, severity)
	recorded := func(clauses string, args ...any) store.Condition {
		found, args := "(SELECT run_key FROM records WHERE workspace = ? AND trace_id = '' "+clauses+")",
			append([]any{workspace}, args...)
		return store.Where("session_key IN "+found+" OR unit_key IN "+found, slices.Concat(args, args)...)
	}
	return sessions.Lookup{Rough: recorded("AND "+has.SQL, has.Args...), Exact: func(among []uint64) store.Condition {
		latest := "GROUP BY run_key HAVING argMax(" + has.SQL + ", run_rank)"
		if among == nil {
			return recorded(latest, has.Args...)
		}
		return recorded("AND (run_key IN ? OR length(session) = 32) "+latest, append([]any{among}, has.Args...)...)
	}}
}

package retention

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/parsers"
)

// markSuiteRuns gives tombstones to the sessions in which a suite repeated the requests of those that are deleted.
// It reports whether any was new.
func (j *job) markSuiteRuns(ctx context.Context) (more bool, err error) {
	if j.Expiry {
		return false, nil
	}
	var cases []string
	collect := func(scope string, args ...any) error {
		some, err := store.Column[string](ctx, j.Store, "SELECT DISTINCT id FROM suite_cases WHERE "+scope, args...)
		cases = append(cases, some...)
		return err
	}
	if err := j.inScope(j.sessions, tombstone.SessionKeySQL, collect); err != nil {
		return false, err
	}
	// A case may have been made from a placeholder session, under its trace's id.
	if err := j.inScope(j.traces, "xxh3(session)", collect); err != nil || len(cases) == 0 {
		return false, err
	}
	keys, err := store.Column[uint64](ctx, j.Store, "SELECT DISTINCT "+tombstone.SessionKeySQL+
		" FROM units FINAL WHERE workspace = ? AND session != '' AND attributes[?] IN ?",
		j.Workspace, parsers.CaseAttribute, cases)
	keys = slices.DeleteFunc(keys, func(key uint64) bool { return slices.Contains(j.sessions, key) })
	if err != nil || len(keys) == 0 {
		return false, err
	}
	return true, j.Add(ctx, j.Store, map[tombstone.Kind][]uint64{tombstone.Session: keys})
}

package sessions

import (
	"context"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/parsers"
)

// NoSuiteRuns is a condition on a unit or a record that leaves out what suites have run, unless the filter asks for it.
func NoSuiteRuns(p apitypes.Provenance) store.Condition {
	for _, key := range []string{parsers.SuiteAttribute, parsers.CaseAttribute, parsers.AttemptAttribute} {
		if p.Attributes[key] != "" {
			return store.Where("true")
		}
	}
	return store.Where("NOT suite_run")
}

// WithoutSuiteRuns gives the session less what suites have added to it, or nil if that is all.
func (w *Whole) WithoutSuiteRuns() *Whole {
	bySuite := func(u store.UnitSummary) bool {
		return u.Attributes[parsers.SuiteAttribute] != "" && u.Attributes[parsers.CountedAttribute] == ""
	}
	if !slices.ContainsFunc(w.Units, bySuite) {
		return w
	}
	return wholes(slices.DeleteFunc(slices.Clone(w.Units), bySuite))[w.Session]
}

// OfAttempt gives the sessions of an attempt at a case, in order of start. Each has the attempt's units alone, since a
// command may use one session id every time.
func (r *Reader) OfAttempt(ctx context.Context, workspace, attempt string) ([]*Whole, error) {
	units, err := r.Store.SummariesWhere(ctx, workspace, "attributes[?] = ?", parsers.AttemptAttribute, attempt)
	return slices.SortedFunc(maps.Values(wholes(units)), func(a, b *Whole) int { return int(a.Start - b.Start) }), err
}

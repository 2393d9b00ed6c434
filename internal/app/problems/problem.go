// Package problems follows each fault across runs, from its first sighting to the runs that verify its fix.
//
// Only what people say of a problem is stored. Its counts and its status are derived from the records on every
// read, so they do not depend on the order of analyses, and follow deletions.
package problems

import (
	"cmp"
	"errors"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
)

// ErrNotFound says that no run in the workspace has a fingerprint.
var ErrNotFound = errors.New("no such problem")

// Filter selects problems. A zero field does not narrow.
type Filter struct {
	Statuses              []apitypes.ProblemStatus
	Area                  record.Area
	Severity              record.Severity // at least
	Agent, Service, Build string
	// Words must share one with the title.
	Words string
}

// Select keeps the problems that meet the filter. With Words, the closest come first.
func (f Filter) Select(all []apitypes.Problem) []apitypes.Problem {
	closeness := map[string]int{}
	kept := slices.DeleteFunc(slices.Clone(all), func(p apitypes.Problem) bool {
		closeness[p.ID] = text.Overlap(f.Words, p.Title)
		return len(f.Statuses) > 0 && !slices.Contains(f.Statuses, p.Status) ||
			f.Area != "" && p.Area != f.Area || p.Severity.Rank() < f.Severity.Rank() || f.Agent != "" && p.Agent != f.Agent ||
			f.Service != "" && !slices.Contains(p.Services, f.Service) ||
			f.Build != "" && !slices.ContainsFunc(p.Builds, func(b apitypes.AffectedBuild) bool { return b.Build == f.Build }) ||
			f.Words != "" && closeness[p.ID] == 0
	})
	slices.SortStableFunc(kept, func(a, b apitypes.Problem) int { return closeness[b.ID] - closeness[a.ID] })
	return kept
}

func mostPressing(a, b apitypes.Problem) int {
	return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(b.Sessions, a.Sessions), b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ID, b.ID))
}

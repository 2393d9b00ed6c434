// Package problems follows each fault across runs, from its first sighting to the runs that verify its fix.
//
// Only what people say of a problem is stored. Its counts and its status are derived from the records on every
// read, so they do not depend on the order of analyses, and follow deletions.
package problems

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
)

// ErrNotFound says that no run in the workspace has a fingerprint.
var ErrNotFound = errors.New("no such problem")

// A key tells one problem from all others.
type key struct{ fingerprint, service string }

// longID leads to the problem at any time. It is shown once the fingerprint alone would be ambiguous.
func (k key) longID() string {
	return fmt.Sprintf("%s_%08x", k.fingerprint, uint32(xxh3.HashString(k.service)))
}

// Ref names a problem. A fingerprint alone names those of all the services that have it.
type Ref struct {
	ID string
	// Service picks one where several have the fingerprint.
	Service string
}

func (r Ref) fingerprint() string {
	fingerprint, _, _ := strings.Cut(r.ID, "_")
	return fingerprint
}

// pick keeps those that it names among the problems with its fingerprint.
func (r Ref) pick(all []*tracked) (picked []*tracked) {
	bare := r.ID == r.fingerprint()
	for _, p := range all {
		if p.longID() == r.ID || bare && (r.Service == "" || r.Service == p.service || len(all) == 1) {
			picked = append(picked, p)
		}
	}
	return picked
}

// Filter selects problems. A zero field does not narrow.
type Filter struct {
	Statuses []apitypes.ProblemStatus
	Area     record.Area
	Severity record.Severity // at least
	Agent    string
	// Words must share one with the title, or all be part of what names the problem.
	Words string
}

// Select keeps the problems that meet the filter. With Words, the closest come first.
func (f Filter) Select(all []apitypes.Problem) []apitypes.Problem {
	closeness := map[string]int{}
	kept := slices.DeleteFunc(slices.Clone(all), func(p apitypes.Problem) bool {
		closeness[p.ID] = f.closeness(p)
		return len(f.Statuses) > 0 && !slices.Contains(f.Statuses, p.Status) ||
			f.Area != "" && p.Area != f.Area ||
			p.Severity.Rank() < f.Severity.Rank() ||
			f.Agent != "" && p.Agent != f.Agent ||
			f.Words != "" && closeness[p.ID] == 0
	})
	slices.SortStableFunc(kept, func(a, b apitypes.Problem) int { return closeness[b.ID] - closeness[a.ID] })
	return kept
}

// closeness counts parts of words only if all are found, since some short word of a sentence is part of any title.
func (f Filter) closeness(p apitypes.Problem) int {
	whole := text.Overlap(f.Words, p.Title)
	named := strings.ToLower(strings.Join([]string{p.Title, p.Service, p.Agent}, " "))
	parts := strings.Fields(strings.ToLower(f.Words))
	for _, part := range parts {
		if !strings.Contains(named, part) && part != p.ID {
			return whole
		}
	}
	return whole + len(parts)
}

// monthlyCost takes less than a cent for nothing, which leaves the order to severity.
func (p *tracked) monthlyCost() float64 {
	if p.Monthly.CostUSD == nil || *p.Monthly.CostUSD < 0.01 {
		return 0
	}
	return *p.Monthly.CostUSD
}

func mostPressing(a, b *tracked) int {
	return cmp.Or(
		cmp.Compare(min(1, b.Sessions), min(1, a.Sessions)),
		cmp.Compare(b.monthlyCost(), a.monthlyCost()),
		b.Severity.Rank()-a.Severity.Rank(),
		cmp.Compare(b.Sessions, a.Sessions),
		b.LastSeen.Compare(a.LastSeen),
		cmp.Compare(a.longID(), b.longID()),
	)
}

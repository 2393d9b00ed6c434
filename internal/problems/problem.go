// Package problems follows each fault across runs, from its first sighting to the runs that verify its fix.
//
// Only what people say of a problem is stored. Its counts and its status are derived from the records on every
// read, so they do not depend on the order of analyses, and follow deletions.
package problems

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/record"
	"github.com/synapsee/synapsee/internal/terms"
)

// ErrNotFound says that no run in the workspace has a fingerprint.
var ErrNotFound = errors.New("no such problem")

// Status is where a problem stands.
type Status string

const (
	Open         Status = "open"
	Acknowledged Status = "acknowledged"
	Fixed        Status = "fixed"
	Verified     Status = "verified"
	Dismissed    Status = "dismissed"
)

// Problem is all findings with one fingerprint.
type Problem struct {
	ID       string          `json:"id" doc:"The findings' fingerprint."`
	Title    string          `json:"title"`
	Area     record.Area     `json:"area"`
	Severity record.Severity `json:"severity" enum:"low,medium,high" doc:"The highest in any run."`
	Agent    string          `json:"agent"`
	Status   Status          `json:"status" enum:"open,acknowledged,fixed,verified,dismissed"`

	Sessions  int64           `json:"sessions" doc:"Sessions whose latest record has it."`
	FirstSeen time.Time       `json:"first_seen" doc:"The start of the first of them."`
	LastSeen  time.Time       `json:"last_seen"`
	Services  []string        `json:"services"`
	Builds    []AffectedBuild `json:"builds" doc:"In order of first sighting."`
	RecordID  string          `json:"record_id" doc:"That of the last sighting."`

	Mark         *Mark         `json:"mark,omitempty" doc:"What was last said of it."`
	Verification *Verification `json:"verification,omitempty" doc:"Given once it is marked fixed."`
}

// AffectedBuild counts the sightings in one build, which is empty for runs that name none.
type AffectedBuild struct {
	Build    string `json:"build"`
	Sessions int64  `json:"sessions"`
}

// Reopened reports whether a run after its fix had the problem.
func (p Problem) Reopened() bool { return p.Verification != nil && p.Verification.Relapses > 0 }

// Filter selects problems. A zero field does not narrow.
type Filter struct {
	Statuses              []Status
	Area                  record.Area
	Severity              record.Severity // at least
	Agent, Service, Build string
	// Words must share one with the title.
	Words string
}

// Select keeps the problems that meet the filter. With Words, the closest come first.
func (f Filter) Select(all []Problem) []Problem {
	closeness := map[string]int{}
	kept := slices.DeleteFunc(slices.Clone(all), func(p Problem) bool {
		closeness[p.ID] = terms.Overlap(f.Words, p.Title)
		return len(f.Statuses) > 0 && !slices.Contains(f.Statuses, p.Status) ||
			f.Area != "" && p.Area != f.Area || p.Severity.Rank() < f.Severity.Rank() || f.Agent != "" && p.Agent != f.Agent ||
			f.Service != "" && !slices.Contains(p.Services, f.Service) ||
			f.Build != "" && !slices.ContainsFunc(p.Builds, func(b AffectedBuild) bool { return b.Build == f.Build }) ||
			f.Words != "" && closeness[p.ID] == 0
	})
	slices.SortStableFunc(kept, func(a, b Problem) int { return closeness[b.ID] - closeness[a.ID] })
	return kept
}

func mostPressing(a, b Problem) int {
	return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(b.Sessions, a.Sessions), b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ID, b.ID))
}

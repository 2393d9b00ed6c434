package apitypes

import (
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
)

// ProblemDetail is a problem with what it takes to fix it.
type ProblemDetail struct {
	Problem
	SessionID string         `json:"session_id" doc:"That of the last sighting."`
	Finding   record.Finding `json:"finding" doc:"The last sighting."`
	Brief     string         `json:"brief" doc:"Markdown for a coding agent: the evidence, what to change, and how to verify."`
	History   []Mark         `json:"history" doc:"The latest first."`
}

// BuildNames lists the latest few of the affected builds that have a name.
func (p Problem) BuildNames() string {
	const shown = 5
	names := slices.DeleteFunc(page.Map(p.Builds, func(b AffectedBuild) string { return b.Build }), func(name string) bool { return name == "" })
	if len(names) > shown {
		names = append([]string{"…"}, names[len(names)-shown:]...)
	}
	return strings.Join(names, ", ")
}

// NewMark is what someone says of a problem. Only runs can say that it is verified.
type NewMark struct {
	Status ProblemStatus `json:"status" enum:"open,acknowledged,fixed,dismissed"`
	Build  string        `json:"build,omitempty" maxLength:"500" doc:"With fixed: the build that has the fix. Needed only if that build had the problem too, as when its version does not change."`
	Note   string        `json:"note,omitempty" maxLength:"16000"`
}

// Mark is a NewMark with who made it and when.
type Mark struct {
	NewMark
	Author string    `json:"author"`
	Time   time.Time `json:"time"`
}

// ProblemStatus is where a problem stands.
type ProblemStatus string

const (
	ProblemOpen         ProblemStatus = "open"
	ProblemAcknowledged ProblemStatus = "acknowledged"
	ProblemFixed        ProblemStatus = "fixed"
	ProblemVerified     ProblemStatus = "verified"
	ProblemDismissed    ProblemStatus = "dismissed"
)

// Problem is all findings with one fingerprint.
type Problem struct {
	ID       string          `json:"id" doc:"The findings' fingerprint."`
	Title    string          `json:"title"`
	Area     record.Area     `json:"area"`
	Severity record.Severity `json:"severity" enum:"low,medium,high" doc:"The highest in any run."`
	Agent    string          `json:"agent"`
	Status   ProblemStatus   `json:"status" enum:"open,acknowledged,fixed,verified,dismissed"`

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

// Trend is one area, agent or build over time.
type Trend struct {
	Key string `json:"key"`
	TrendFigures
	Points []TrendPoint `json:"points" doc:"The intervals that have runs, the earliest first."`
}

// TrendPoint is the runs that started in one interval.
type TrendPoint struct {
	Time time.Time `json:"time"`
	TrendFigures
}

// TrendFigures count analysed runs. Outcome, score and tokens are those of the whole run.
type TrendFigures struct {
	Runs        int64    `json:"runs"`
	Affected    int64    `json:"affected" doc:"Runs with a finding."`
	Findings    int64    `json:"findings"`
	Failed      int64    `json:"failed"`
	Score       *float64 `json:"score,omitempty" doc:"The mean, of the runs that have one."`
	InputTokens float64  `json:"input_tokens" doc:"The mean."`
}

// Verification is what the runs that started after a fix show.
type Verification struct {
	Clean    int64 `json:"clean" doc:"Comparable runs that completed without the problem."`
	Needed   int64 `json:"needed" doc:"So many verify the fix. The rarer the problem was, the more it takes."`
	Relapses int64 `json:"relapses" doc:"Runs that have the problem again. One reopens it."`
	OldRuns  int64 `json:"old_runs" doc:"Runs of builds from before the fix, which count for nothing."`
	// ReopenedAt is by the server's clock, unlike a sighting.
	ReopenedAt  time.Time `json:"reopened_at,omitzero" doc:"When the first relapse was analysed."`
	Explanation string    `json:"explanation"`
}

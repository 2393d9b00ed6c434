package apitypes

import (
	"fmt"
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
	Cause     *Cause         `json:"cause,omitempty" doc:"Given if the last sighting is a consequence of another finding."`
	Brief     string         `json:"brief" doc:"Markdown for a coding agent: the evidence, what to change, and how to verify."`
	History   []StatusChange `json:"history" doc:"Marks, and what runs made of them. The latest first."`
}

// Cause is the finding from which another followed.
type Cause struct {
	Fingerprint string `json:"fingerprint"`
	Title       string `json:"title"`
}

// BuildNames lists the latest few of the affected builds that have a name.
func (p Problem) BuildNames() string {
	const shown = 5
	names := slices.DeleteFunc(page.Map(p.Builds, func(b AffectedBuild) string { return b.Build }),
		func(name string) bool { return name == "" })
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

// StatusChange is a mark, or the point at which runs verified or reopened a fix.
type StatusChange struct {
	Status ProblemStatus `json:"status" enum:"open,acknowledged,fixed,dismissed,verified,reopened"`
	Build  string        `json:"build,omitempty"`
	Note   string        `json:"note,omitempty"`
	Author string        `json:"author" doc:"Empty for verified and reopened."`
	Time   time.Time     `json:"time" doc:"For those two, the start of the run that decided it."`
}

// ProblemStatus is where a problem stands.
type ProblemStatus string

const (
	ProblemOpen         ProblemStatus = "open"
	ProblemAcknowledged ProblemStatus = "acknowledged"
	ProblemFixed        ProblemStatus = "fixed"
	ProblemVerified     ProblemStatus = "verified"
	ProblemDismissed    ProblemStatus = "dismissed"
	// ProblemReopened is a step in a history, and a label. The problem's own status is then open.
	ProblemReopened ProblemStatus = "reopened"
)

// Problem is all findings with one fingerprint in one service.
type Problem struct {
	ID          string     `json:"id" doc:"The fingerprint, with a suffix for the service where several have it."`
	Fingerprint string     `json:"fingerprint"`
	Service     string     `json:"service"`
	Namesakes   []Namesake `json:"namesakes,omitempty" doc:"The problems with this fingerprint in other services."`

	Title    string          `json:"title"`
	Area     record.Area     `json:"area"`
	Severity record.Severity `json:"severity" enum:"low,medium,high" doc:"The highest in any run."`
	Agent    string          `json:"agent"`
	Status   ProblemStatus   `json:"status" enum:"open,acknowledged,fixed,verified,dismissed"`

	Sessions  int64           `json:"sessions" doc:"Sessions whose latest record has it. With none, the rest is of earlier records."`
	FirstSeen time.Time       `json:"first_seen" doc:"The start of the first of them."`
	LastSeen  time.Time       `json:"last_seen"`
	Services  []string        `json:"services" doc:"Holds service."`
	Builds    []AffectedBuild `json:"builds" doc:"In order of first sighting."`
	RecordID  string          `json:"record_id" doc:"That of the last sighting."`

	Monthly record.Stake `json:"monthly" doc:"The stakes of its findings in the 30 days up to the workspace's last analysed run."`

	Selected Sightings `json:"selected" doc:"Of the sessions that meet the list's filters; outside a list, of all."`

	Mark         *Mark         `json:"mark,omitempty" doc:"What was last said of it."`
	Verification *Verification `json:"verification,omitempty" doc:"Given once it is marked fixed."`
}

// Sightings adds up some of the sessions that have a problem.
type Sightings struct {
	Sessions int64        `json:"sessions"`
	Stake    record.Stake `json:"stake"`
}

// Namesake is another service's problem with the same fingerprint.
type Namesake struct {
	ID      string        `json:"id"`
	Service string        `json:"service"`
	Status  ProblemStatus `json:"status" enum:"open,acknowledged,fixed,verified,dismissed"`
}

// NamesakeList gives the namesakes as people and models read them.
func (p Problem) NamesakeList() string {
	return strings.Join(page.Map(p.Namesakes, func(n Namesake) string {
		return fmt.Sprintf("%s in %q is %s", n.ID, n.Service, n.Status)
	}), ", ")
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
	Clean     int64 `json:"clean" doc:"Comparable runs that completed without the problem."`
	Needed    int64 `json:"needed" doc:"So many verify the fix. The rarer the problem was, the more it takes."`
	Relapses  int64 `json:"relapses" doc:"Runs that have the problem again. One reopens it."`
	OldRuns   int64 `json:"old_runs" doc:"Runs of builds from before the fix, which count only as a rollback."`
	Unchecked int64 `json:"unchecked" doc:"Runs that could not have shown it: they did not complete, or lack its rule."`
	// ReopenedAt is by the server's clock, unlike a sighting.
	ReopenedAt  time.Time `json:"reopened_at,omitzero" doc:"When the first relapse was analysed."`
	Explanation string    `json:"explanation"`
}

package apitypes

import (
	"fmt"
	"time"
)

// Suite is a set of cases.
type Suite struct {
	Name      string    `json:"name"`
	Cases     int64     `json:"cases"`
	LastBuild string    `json:"last_build" doc:"Empty if it has not been run."`
	LastRun   time.Time `json:"last_run,omitzero"`
}

// Case is what to ask of an agent, and what to expect. A request may send back what it has read.
type Case struct {
	ID        string    `json:"id,omitempty" readOnly:"true"`
	SessionID string    `json:"session_id,omitempty" readOnly:"true" doc:"The session that it was made from, with which it is deleted."`
	Title     string    `json:"title,omitempty" maxLength:"200" doc:"Default: the start of the first request."`
	Requests  []string  `json:"requests" minItems:"1" maxItems:"500" doc:"The user's messages, in order."`
	Expected  Expected  `json:"expected,omitzero"`
	Updated   time.Time `json:"updated,omitzero" readOnly:"true"`
}

// Expected is what a run must meet. What cannot be told from its telemetry is not met.
type Expected struct {
	Outcome        string   `json:"outcome,omitempty" enum:"completed,failed,any" doc:"Default: completed." jsonschema:"completed (the default), failed or any."`
	AllowedChecks  []string `json:"allowed_checks,omitempty" maxItems:"200" doc:"The checks that may match. Any other fails the case." jsonschema:"The checks that may match. Any other fails the case."`
	ToolsCalled    []string `json:"tools_called,omitempty" maxItems:"100"`
	ToolsNotCalled []string `json:"tools_not_called,omitempty" maxItems:"100"`
	AnswerContains []string `json:"answer_contains,omitempty" maxItems:"100" doc:"Text that the last answer must have, in any case."`
	AnswerLacks    []string `json:"answer_lacks,omitempty" maxItems:"100"`
	NoProblems     []string `json:"no_problems,omitempty" maxItems:"100" doc:"The ids of problems that must not occur." jsonschema:"The ids of problems that must not occur."`
	Scores         []string `json:"scores,omitempty" maxItems:"20" doc:"Scores that must come, as in helpfulness>0.5." jsonschema:"Scores that must come, as in helpfulness>0.5."`
	MaxCostUSD     float64  `json:"max_cost_usd,omitempty" minimum:"0"`
	MaxDurationMS  float64  `json:"max_duration_ms,omitempty" minimum:"0"`
}

// AnyOutcome is expected of a run that may end as it will.
const AnyOutcome = "any"

// NewCases asks for a case of each session.
type NewCases struct {
	Sessions  []string `json:"sessions,omitempty" maxItems:"200" doc:"Ids or readable names. With a problem, the default is the latest five that have it."`
	ProblemID string   `json:"problem_id,omitempty" maxLength:"200" doc:"The cases also expect this problem not to occur."`
}

// CasesAdded says what became of each session.
type CasesAdded struct {
	Added   []Case           `json:"added"`
	Present []Case           `json:"present" doc:"Those that the suite had. Their edits are kept."`
	Refused []SessionRefused `json:"refused"`
}

// SessionRefused is a session that makes no case.
type SessionRefused struct {
	Session string `json:"session"`
	Reason  string `json:"reason"`
}

// NewAttempt says that a command has been run on a case.
type NewAttempt struct {
	CaseID string `json:"case_id" minLength:"1" maxLength:"64"`
	Build  string `json:"build" minLength:"1" maxLength:"200"`
	Round  string `json:"round" minLength:"1" maxLength:"64" doc:"The same for all attempts that are made together. Of a case and a build, the latest round counts."`
	Error  string `json:"error,omitempty" maxLength:"1000" doc:"How the command failed, if it did."`
	AgeMS  int64  `json:"age_ms,omitempty" minimum:"0" doc:"How long ago the command started. Older scores are of another attempt at the same session."`
	Final  bool   `json:"final,omitempty" doc:"Give a verdict now, and wait for nothing more."`
}

// Attempt is one run of a command on a case.
type Attempt struct {
	ID         string    `json:"id"`
	Passed     bool      `json:"passed"`
	Reasons    []string  `json:"reasons" doc:"Why it did not pass."`
	Waiting    bool      `json:"waiting,omitempty" doc:"More telemetry or a score may change the verdict, so nothing was stored: ask again."`
	SessionIDs []string  `json:"session_ids"`
	DurationMS float64   `json:"duration_ms"`
	CostUSD    *float64  `json:"cost_usd,omitempty"`
	Time       time.Time `json:"time"`
}

// CaseStatus is how a case fared on a build.
type CaseStatus string

const (
	CasePassed CaseStatus = "passed"
	CaseFlaky  CaseStatus = "flaky"
	CaseFailed CaseStatus = "failed"
	CaseNotRun CaseStatus = "not_run"
)

// SuiteResults is a table of cases by build.
type SuiteResults struct {
	Suite  string        `json:"suite"`
	Builds []string      `json:"builds"`
	Cases  []CaseResults `json:"cases"`
}

// CaseResults is one case on each build.
type CaseResults struct {
	ID      string       `json:"id"`
	Title   string       `json:"title"`
	Results []CaseResult `json:"results" doc:"One for each of the builds, in their order."`
}

// CaseResult is the latest round of one case on one build.
type CaseResult struct {
	Status   CaseStatus `json:"status" enum:"passed,flaky,failed,not_run" doc:"flaky: some attempts passed, and some did not."`
	Outdated bool       `json:"outdated,omitempty" doc:"The case has been edited since."`
	Attempts []Attempt  `json:"attempts" doc:"Those that failed come first."`
}

// Fails is also true of a flaky case.
func (r CaseResult) Fails() bool { return r.Status == CaseFailed || r.Status == CaseFlaky }

// Reasons are those of the first attempt that failed.
func (r CaseResult) Reasons() []string {
	if !r.Fails() {
		return nil
	}
	return r.Attempts[0].Reasons
}

func (r CaseResult) String() string {
	text := string(r.Status)
	if r.Status == CaseNotRun {
		return "not run"
	}
	if len(r.Attempts) > 1 {
		passed := 0
		for _, a := range r.Attempts {
			if a.Passed {
				passed++
			}
		}
		text += fmt.Sprintf(" (%d of %d passed)", passed, len(r.Attempts))
	}
	if r.Outdated {
		text += ", edited since"
	}
	return text
}

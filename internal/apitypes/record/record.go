// Package record holds the performance record: what an analysis says about a session or a trace.
package record

import (
	"slices"
	"time"
)

// Record is one analysis. The analysis fills all of it but ID, CreatedAt, TraceID and Links,
// which belong to whoever keeps it.
type Record struct {
	ID        string `json:"id"`
	SessionID string `json:"session_id"`
	// TraceID is set if the record is of one trace rather than of the whole session.
	TraceID    string            `json:"trace_id,omitempty"`
	CreatedAt  time.Time         `json:"created_at,omitzero"`
	Provenance Provenance        `json:"provenance"`
	Links      map[string]string `json:"links"`

	// Score is from 0 to 100 over the areas that were checked, and absent if under half were.
	Score *int                `json:"score,omitempty"`
	Areas map[Area]AreaResult `json:"areas"`
	// Rules has the version of each rule that was applied. See rules.Applied for a record without it.
	Rules map[string]int `json:"rules,omitzero"`
	// Findings are the most severe first.
	Findings []Finding `json:"findings"`
	// CheckErrors has the workspace's checks that failed on this run. It is not known to be clean of those.
	CheckErrors []CheckError `json:"check_errors,omitempty"`
	// Fault is given for a run that failed.
	Fault          *Fault         `json:"fault,omitempty"`
	Reconstruction Reconstruction `json:"reconstruction"`
	// Dropped counts the candidate findings that did not survive, by reason.
	Dropped map[string]int `json:"dropped,omitempty"`
}

// Provenance says what was analysed, and by what.
type Provenance struct {
	Runtime     string `json:"runtime,omitempty"`
	Service     string `json:"service,omitempty"`
	User        string `json:"user,omitempty"`
	Environment string `json:"environment,omitempty"`
	// Build is the agent's service.version. Attributes hold its VCS attributes, among others.
	Build      string            `json:"build,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Models     []string          `json:"models,omitempty"`
	Traces     []string          `json:"traces,omitempty"`
	Events     int64             `json:"events"`
	Start      time.Time         `json:"start,omitzero"`
	End        time.Time         `json:"end,omitzero"`

	AnalysisVersion string `json:"analysis_version"`
	// PromptVersion is set if a model or an outside reviewer read the run.
	PromptVersion string `json:"prompt_version,omitempty"`
}

// Area is one of the things that a record examines.
type Area string

const (
	MissingTools        Area = "missing_tools"
	Hallucination       Area = "hallucination"
	UnusedTools         Area = "unused_tools"
	ErrorRecovery       Area = "error_recovery"
	ContextLoss         Area = "context_loss"
	PromptRedundancy    Area = "prompt_redundancy"
	Delegation          Area = "delegation"
	UnsupportedPromises Area = "unsupported_promises"
	// Instructions is whether the agents did as their prompts and the user said. Only an audited record has it.
	Instructions Area = "instructions"
	// Efficiency is the area of money and time. Only a record with a finding in it has it.
	Efficiency Area = "efficiency"
	// Checks is the area of a workspace's own checks. Only a record that was held to some has it.
	Checks Area = "checks"
)

// Areas lists the built-in ones, in the order in which they are shown.
var Areas = []Area{
	MissingTools, Hallucination, UnusedTools, ErrorRecovery, ContextLoss, PromptRedundancy, Delegation,
	UnsupportedPromises,
}

// ReviewedAreas are those in which a reviewer can report findings, and AllAreas those that a record can have.
var (
	ReviewedAreas = slices.Concat(Areas, []Area{Instructions})
	AllAreas      = slices.Concat(ReviewedAreas, []Area{Efficiency, Checks})
)

// ShownAreas gives the built-in areas, and any others that the record has.
func (r *Record) ShownAreas() []Area {
	return slices.DeleteFunc(slices.Clone(AllAreas), func(area Area) bool {
		_, has := r.Areas[area]
		return !has && !slices.Contains(Areas, area)
	})
}

// IsWaste tells whether the area's findings are of cost alone, and so make no run fail.
func (a Area) IsWaste() bool { return a == PromptRedundancy || a == Efficiency }

// MinScoredAreas is half of them. A score over fewer would pass for a verdict on the run.
const MinScoredAreas = 4

// AreaResult has a Score if the area was checked, and a Reason if it was not.
type AreaResult struct {
	Checked bool   `json:"checked"`
	Score   *int   `json:"score,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Limit says what the check of a checked area could not see.
	Limit string `json:"limit,omitempty"`
}

// CheckError says that a check could not be decided.
type CheckError struct {
	Check string `json:"check"`
	// Calls counts those that it failed on, or is 1 for a check of the session. Message and Step are of the first.
	Calls   int       `json:"calls"`
	Message string    `json:"message"`
	Step    *Citation `json:"step,omitempty"`
}

// CheckKey gives a check's key in Record.Rules, which no built-in rule can come to have.
func CheckKey(id string) string { return "checks/" + id }

// Fault names the agent and step most likely to have made a run fail. It is a lead, not a proof.
type Fault struct {
	Agent  string   `json:"agent"`
	Step   Citation `json:"step"`
	Reason string   `json:"reason"`
}

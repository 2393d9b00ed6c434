package apitypes

import "github.com/synapsee/synapsee/internal/apitypes/record"

// Review is a reviewer's answer about a run, before any of it is checked.
type Review struct {
	Analysis             string          `json:"analysis,omitempty" maxLength:"100000" doc:"The reviewer's working. It is not kept."`
	Findings             []ReviewFinding `json:"findings,omitzero" required:"false" maxItems:"50" doc:"Those of an outside reviewer, who then takes the model's place. An empty list says that it found none."`
	FirstWrongStep       int             `json:"first_wrong_step,omitempty" minimum:"0" doc:"It counts only if a finding cites it."`
	ProbabilityOfFailure *float64        `json:"probability_of_failure,omitempty" minimum:"0" maximum:"1"`
}

// ReviewFinding is a finding as a reviewer writes it. One that is incomplete is dropped, and counted.
type ReviewFinding struct {
	Steps    []int           `json:"steps,omitempty" maxItems:"1000" doc:"Their numbers, first the one that went wrong."`
	Quote    string          `json:"quote,omitempty" maxLength:"10000" doc:"A few words copied from one of those steps."`
	Area     record.Area     `json:"area,omitempty"`
	Severity record.Severity `json:"severity,omitempty" doc:"low, medium or high."`
	What     string          `json:"what,omitempty"`
	Why      string          `json:"why,omitempty"`
	Fix      string          `json:"fix,omitempty"`
	Tool     string          `json:"tool,omitempty"`
	Section  string          `json:"section,omitempty" doc:"The prompt's section that has the broken rule or the redundant text."`
	Remove   string          `json:"remove,omitempty" doc:"For prompt_redundancy: the exact text to take out."`
}

// Audit is what a reviewer made of a run as a whole.
type Audit struct {
	Reviewer             string           `json:"reviewer" doc:"The model's name, or that which an outside reviewer gave."`
	Outside              bool             `json:"outside" doc:"The findings came with the request."`
	ProbabilityOfFailure *float64         `json:"probability_of_failure,omitempty" doc:"The reviewer's own estimate, which is not calibrated. Left out unless it had the whole session before it."`
	FirstWrongStep       *record.Citation `json:"first_wrong_step,omitempty"`
}

// ReviewBrief is what an outside reviewer needs.
type ReviewBrief struct {
	SessionID    string `json:"session_id"`
	Events       int64  `json:"events" doc:"Send it back with the findings."`
	Instructions string `json:"instructions"`
	Run          string `json:"run" doc:"Lines of JSON: the agents with their prompts, then the numbered steps."`
	Parts        int    `json:"parts" doc:"Into how many the run is divided."`
}

// ReviewCandidate is a session that no reviewer has read as it is now.
type ReviewCandidate struct {
	SessionID string `json:"session_id"`
	Service   string `json:"service"`
	Risk      *Risk  `json:"risk"`
	Reason    string `json:"reason" enum:"failed,risk,findings,length" doc:"What gives it its place: its real outcome, its risk, a finding of at least medium severity, or else its number of events."`
}

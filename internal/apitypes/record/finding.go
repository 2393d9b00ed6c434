package record

import "github.com/synapsee/synapsee/internal/run/conversation"

// Finding is one thing that went wrong.
type Finding struct {
	// ID is unique within the record, and the same when the same events are analysed again.
	ID string `json:"id"`
	// Fingerprint is the same for the same fault in any run. It is a hash of Area, Rule, Agent and Subject.
	Fingerprint string `json:"fingerprint"`
	Area        Area   `json:"area"`
	// Rule names the check, such as repeated_failure.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity" enum:"low,medium,high"`
	Agent    string   `json:"agent,omitempty"`
	// Subject is the tool, prompt section, capability or other agent concerned: never an id or a run's own text.
	Subject string `json:"subject,omitempty"`

	// Title names the fault in words that hold for every run with this Fingerprint.
	Title string `json:"title"`
	What  string `json:"what"`
	Why   string `json:"why"`
	Fix   string `json:"fix"`
	// Evidence starts with the step that went wrong.
	Evidence []Citation `json:"evidence"`
	// Occurrences counts the candidates that were merged into this finding.
	Occurrences int    `json:"occurrences"`
	Change      Change `json:"change"`
	// Consequences are the other findings with the same cause. They take nothing from the score, and open no problem.
	Consequences []Finding `json:"consequences,omitempty"`
	// Trim is given in the area prompt_redundancy.
	Trim *Trim `json:"trim,omitempty"`
	// Stake is what the fault cost in this run, where that can be told.
	Stake *Stake `json:"stake,omitempty"`
	// Heuristic says that the rule goes by English wording, and so may have misread the run.
	Heuristic bool `json:"heuristic,omitempty"`
	// Assessment is given if TypeSafe is configured.
	Assessment *Assessment `json:"assessment,omitempty"`

	Source Source `json:"source" enum:"rules,model"`
}

// Severity is how much a finding matters.
type Severity string

const (
	Low    Severity = "low"
	Medium Severity = "medium"
	High   Severity = "high"
)

// Rank orders severities from 1 for Low. It is 0 for anything that is not a severity.
func (s Severity) Rank() int {
	switch s {
	case Low:
		return 1
	case Medium:
		return 2
	case High:
		return 3
	}
	return 0
}

// Source is what proposed a finding.
type Source string

const (
	FromRules Source = "rules"
	FromModel Source = "model"
)

// Citation points to a step. A candidate finding may give Step alone, or SpanID alone; in a record all three are set.
type Citation struct {
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
	// Step counts from 1, as Reconstruction.Steps does.
	Step int `json:"step,omitempty"`
	// Note says what the step shows.
	Note string `json:"note,omitempty"`
}

// Change is the part of an agent to edit.
type Change struct {
	Kind ChangeKind `json:"kind" enum:"prompt_section,tool,capability"`
	Name string     `json:"name"`
}

// ChangeKind is the kind of a Change.
type ChangeKind string

const (
	ChangePrompt     ChangeKind = "prompt_section"
	ChangeTool       ChangeKind = "tool"
	ChangeCapability ChangeKind = "capability"
)

// Trim is a cut to a prompt.
type Trim struct {
	// Section is the Name of one of the agent's Prompt.Sections.
	Section string `json:"section"`
	// Remove is the exact text to take out. Where the prompt has it more than once, take out the last.
	Remove string `json:"remove"`
	// PromptTokens is the measured size of the cited call's prompt, and SectionTokens the section's share of it.
	PromptTokens  int64 `json:"prompt_tokens"`
	SectionTokens int64 `json:"section_tokens"`
	// TokensPerCall is the estimated saving on each of Calls model calls, and TokensSaved that on the whole run.
	TokensPerCall int64 `json:"tokens_per_call"`
	Calls         int   `json:"calls"`
	TokensSaved   int64 `json:"tokens_saved"`
}

// Cite points to a step.
func Cite(s *conversation.Step, note string) Citation {
	return Citation{TraceID: s.Span.TraceID.String(), SpanID: s.Span.ID.String(), Step: s.N, Note: note}
}

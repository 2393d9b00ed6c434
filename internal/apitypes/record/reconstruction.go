package record

// Reconstruction tells what happened. Its texts are excerpts: the spans have them whole.
type Reconstruction struct {
	// Goal is the first request, and Requests counts them all.
	Goal       string         `json:"goal,omitempty"`
	Requests   int            `json:"requests"`
	Outcome    Outcome        `json:"outcome"`
	Decisions  []Decision     `json:"decisions"`
	Tools      []ToolUse      `json:"tools"`
	Delegation DelegationView `json:"delegation"`
	Steps      []Step         `json:"steps"`
	Context    []ContextTrend `json:"context"`
	Prompts    []Prompt       `json:"prompts"`
	// InputTokens, which includes cached tokens, and OutputTokens are measured. CostUSD is the runtime's own figure.
	ModelCalls   int      `json:"model_calls"`
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd,omitempty"`
}

// Outcome is how the run ended, as far as its telemetry shows.
type Outcome struct {
	Status Status `json:"status" enum:"completed,failed,unknown"`
	Reason string `json:"reason"`
	Answer string `json:"answer,omitempty"`
	// Crashed says that an error ended the run, so that it shows nothing about what would have come after.
	Crashed bool `json:"crashed,omitempty"`
	// These two are joined on reading, and never stored.
	Score   string `json:"score,omitempty" doc:"The score that gave the real outcome, which status then is."`
	Guessed Status `json:"guessed,omitempty" enum:"completed,failed,unknown" doc:"With score: what the telemetry alone showed."`
}

// Status is the kind of an Outcome.
type Status string

const (
	// Completed says that the run ended with an answer and no sign of failure, not that the answer is right.
	Completed Status = "completed"
	Failed    Status = "failed"
	Unknown   Status = "unknown"
)

// Decision is what an agent chose to do at one step.
type Decision struct {
	Citation
	Agent  string `json:"agent"`
	Choice string `json:"choice"`
}

// ToolUse counts an agent's calls of a tool. One that was only on offer has none.
type ToolUse struct {
	Agent    string `json:"agent"`
	Tool     string `json:"tool"`
	Calls    int    `json:"calls"`
	Failures int    `json:"failures"`
}

// DelegationView is how the agents shared the work.
type DelegationView struct {
	Pattern  string    `json:"pattern" enum:"single,independent,chain,supervisor,hierarchy,peer"`
	Handoffs []Handoff `json:"handoffs"`
}

// Handoff counts the delegations from one agent to another.
type Handoff struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Count int    `json:"count"`
}

// Step is a labelled span: a model call, a tool call or a handoff.
type Step struct {
	Citation
	Agent string `json:"agent"`
	Label Label  `json:"label" enum:"decision,answer,question,model_call,model_error,tool_call,retrieval,tool_error,retry,recovery,denied,delegation,message,crash"`
	// Name is the model, the tool, the receiving agent or the span that crashed.
	Name string `json:"name"`
}

// Label is the part that a step played.
type Label string

const (
	LabelDecision   Label = "decision"
	LabelAnswer     Label = "answer"
	LabelQuestion   Label = "question"
	LabelModelCall  Label = "model_call"
	LabelModelError Label = "model_error"
	LabelRetrieval  Label = "retrieval"
	LabelToolCall   Label = "tool_call"
	LabelToolError  Label = "tool_error"
	LabelRetry      Label = "retry"
	LabelRecovery   Label = "recovery"
	LabelDenied     Label = "denied"
	LabelDelegation Label = "delegation"
	LabelMessage    Label = "message"
	LabelCrash      Label = "crash"
)

// ContextTrend is the measured size of an agent's prompt, call by call.
type ContextTrend struct {
	Agent  string         `json:"agent"`
	Trend  string         `json:"trend" enum:"flat,growing,shrank"`
	Peak   int64          `json:"peak"`
	Points []ContextPoint `json:"points"`
}

// ContextPoint is one model call. InputTokens includes CachedTokens.
type ContextPoint struct {
	Citation
	InputTokens  int64 `json:"input_tokens"`
	CachedTokens int64 `json:"cached_tokens"`
	OutputTokens int64 `json:"output_tokens"`
}

// Prompt is an agent's largest prompt, by section.
type Prompt struct {
	Citation
	Agent string `json:"agent"`
	// MeasuredTokens is the runtime's count, or 0 if it gave none.
	MeasuredTokens int64 `json:"measured_tokens"`
	// Method says how the sections' sizes were estimated.
	Method   string    `json:"method"`
	Sections []Section `json:"sections"`
}

// Section is a part of a prompt. Its size is an estimate.
type Section struct {
	Kind   SectionKind `json:"kind" enum:"system,tool_definition,history,tool_results"`
	Name   string      `json:"name"`
	Tokens int64       `json:"tokens"`
}

// SectionKind is the kind of a Section.
type SectionKind string

const (
	SystemSection  SectionKind = "system"
	ToolSection    SectionKind = "tool_definition"
	HistorySection SectionKind = "history"
	ResultsSection SectionKind = "tool_results"
)

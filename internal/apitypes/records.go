package apitypes

import (
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Evidence is what a record stands on, as it was when the record was made.
type Evidence struct {
	RecordID  string   `json:"record_id"`
	SessionID string   `json:"session_id"`
	Manifest  Manifest `json:"manifest"`

	Traces   []Trace      `json:"traces" doc:"The spans of each trace, in outline."`
	Spans    []SpanDetail `json:"spans" doc:"Spans with their payloads and log records, the cited ones first."`
	Logs     []LogRecord  `json:"logs" doc:"The session's log records that are in none of those spans."`
	Activity *Figures     `json:"activity,omitempty" doc:"What the agents did, in figures."`
	// These two are the record's own, and are not stored twice.
	Context []record.ContextTrend `json:"context" doc:"Each agent's measured context tokens."`
	Prompts []record.Prompt       `json:"prompts" doc:"Each agent's largest prompt, by section."`
}

// Manifest says what the evidence holds, and what it does not.
type Manifest struct {
	Extent    EvidenceExtent `json:"extent" enum:"full,cited,none,failed"`
	Complete  bool           `json:"complete" doc:"Nothing is missing or truncated."`
	Outlined  Share          `json:"outlined_spans"`
	Whole     Share          `json:"whole_spans"`
	Cited     Share          `json:"cited_spans" doc:"How many of the spans that the record cites are whole."`
	Logs      Share          `json:"logs"`
	Missing   []string       `json:"missing" doc:"What the telemetry lacked, or was not to be saved."`
	Truncated []string       `json:"truncated" doc:"What was left out for its size."`
}

// Share is how many were saved of those that there were.
type Share struct {
	Saved int `json:"saved"`
	Of    int `json:"of"`
}

// CitedSpan is a span that a record leads to.
type CitedSpan struct {
	SpanDetail
	Source string `json:"source" enum:"evidence,live,outline" doc:"Where it comes from: the saved evidence, the live events, or, once those are gone, the saved outline, which has no payloads."`
}

// AnalysisRequest names what to analyse: a session or a trace.
type AnalysisRequest struct {
	SessionID string `json:"session_id,omitempty" maxLength:"4096" doc:"The runtime's own id, or the readable name."`
	TraceID   string `json:"trace_id,omitempty" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hex digits" doc:"A real or a derived id."`
	RulesOnly bool   `json:"rules_only,omitempty" doc:"Do not use the model, if one is configured."`
	Review
	Reviewer string `json:"reviewer,omitempty" maxLength:"200" doc:"With findings: who made them."`
	Events   int64  `json:"events,omitempty" minimum:"0" doc:"With findings: that of the brief. They are refused if the session has changed since."`
}

// Record is an analysis with how it came about.
type Record struct {
	ReviewedRecord
	Risk      *Risk          `json:"risk" doc:"That of its session now. Null unless the service's model is ready, and for a record of one trace."`
	Automatic bool           `json:"automatic" doc:"It was made because the session went quiet, not on request."`
	Evidence  EvidenceExtent `json:"evidence" enum:"full,cited,none,failed" doc:"What was saved beside it: every span whole, the cited ones whole, nothing for want of findings, or nothing because the write failed."`
}

// EvidenceExtent is how much evidence was saved.
type EvidenceExtent string

const (
	FullEvidence  EvidenceExtent = "full"
	CitedEvidence EvidenceExtent = "cited"
	NoEvidence    EvidenceExtent = "none"
	LostEvidence  EvidenceExtent = "failed"
)

// RecordSummary is a record as lists show it.
type RecordSummary struct {
	ID        string    `json:"id"`
	SessionID string    `json:"session_id" doc:"The session's id at the time, which leads to its successor if it has one."`
	TraceID   string    `json:"trace_id,omitempty" doc:"Set if the record is of one trace."`
	CreatedAt time.Time `json:"created_at"`
	Automatic bool      `json:"automatic"`
	Provenance
	Agents       []string         `json:"agents"`
	Start        time.Time        `json:"start" doc:"When the run started."`
	Outcome      string           `json:"outcome" enum:"completed,failed,unknown"`
	Guessed      string           `json:"guessed_outcome,omitempty" enum:"completed,failed,unknown" doc:"Given if outcome is the real one: what the telemetry alone showed."`
	Score        *int             `json:"score,omitempty" doc:"Left out if fewer than half of the areas could be checked."`
	Risk         *Risk            `json:"risk"`
	Checked      []string         `json:"checked" doc:"The areas that could be checked."`
	InputTokens  int64            `json:"input_tokens"`
	OutputTokens int64            `json:"output_tokens"`
	Findings     []FindingSummary `json:"findings" doc:"The most severe first."`
}

// FindingSummary is a finding without the words that are particular to its run.
type FindingSummary struct {
	Fingerprint string `json:"fingerprint"`
	Area        string `json:"area"`
	Severity    string `json:"severity" enum:"low,medium,high"`
	Agent       string `json:"agent"`
	Title       string `json:"title"`
}

// Summary gives the record as lists show it.
func (r *Record) Summary() RecordSummary {
	p, told := &r.Provenance, &r.Reconstruction
	s := RecordSummary{
		ID: r.ID, SessionID: r.SessionID, TraceID: r.TraceID, CreatedAt: r.CreatedAt, Automatic: r.Automatic,
		Provenance: Provenance{
			Runtime: p.Runtime, Service: p.Service, User: p.User, Environment: p.Environment, Build: p.Build,
			Attributes: p.Attributes,
		},
		Agents: page.Map(told.Steps, func(s record.Step) string { return s.Agent }), Checked: []string{},
		Start: p.Start, Outcome: string(told.Outcome.Status), Score: r.Score, InputTokens: told.InputTokens,
		OutputTokens: told.OutputTokens, Guessed: string(told.Outcome.Guessed),
		Findings: page.Map(r.Findings, func(f record.Finding) FindingSummary {
			return FindingSummary{f.Fingerprint, string(f.Area), string(f.Severity), f.Agent, f.Title}
		}),
	}
	slices.Sort(s.Agents)
	s.Agents = slices.Compact(s.Agents)
	for _, area := range record.ReviewedAreas {
		if r.Areas[area].Checked {
			s.Checked = append(s.Checked, string(area))
		}
	}
	return s
}

// ReviewedRecord is a record with what the review has to say of itself.
type ReviewedRecord struct {
	record.Record
	Audit *Audit       `json:"audit,omitempty" doc:"Given if a model or an outside reviewer has read the run."`
	Model *ModelReview `json:"model,omitempty" doc:"Given if a model was to read the run."`
	Notes []string     `json:"notes,omitempty" doc:"What the analysis had to leave out, or could not do."`
}

// ModelReview is what a model read, and at what cost.
type ModelReview struct {
	Name         string   `json:"name"`
	Windows      int      `json:"windows" doc:"Into how many parts the run was divided."`
	WindowsRead  int      `json:"windows_read" doc:"For how many of them the model gave a usable answer."`
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd,omitempty" doc:"Left out if the model's price is unknown."`
}

// Package records makes performance records of stored sessions and traces, and keeps them with their evidence.
//
// A record never changes. It is written after its evidence, so it can say whether that was saved.
package records

import (
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/analysis/record"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/review"
	"github.com/synapsee/synapsee/internal/session"
)

// ErrNotFound says that a workspace has no such record, or a record no such span.
var ErrNotFound = errors.New("not found")

// AnalysisRequest names what to analyse: a session or a trace.
type AnalysisRequest struct {
	SessionID string `json:"session_id,omitempty" maxLength:"4096" doc:"The runtime's own id, or the readable name."`
	TraceID   string `json:"trace_id,omitempty" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hex digits" doc:"A real or a derived id."`
	RulesOnly bool   `json:"rules_only,omitempty" doc:"Do not use the model, if one is configured."`
}

// Record is an analysis with how it came about.
type Record struct {
	review.Result
	Automatic bool   `json:"automatic" doc:"It was made because the session went quiet, not on request."`
	Evidence  Extent `json:"evidence" enum:"full,cited,none,failed" doc:"What was saved beside it: every span whole, the cited ones whole, nothing for want of findings, or nothing because the write failed."`

	// Workspace is for hooks.
	Workspace string `json:"-"`
	// sessionEvents is the size of the session when it was read.
	sessionEvents int64
	// partial says that only its end was read.
	partial bool
}

// Extent is how much evidence was saved.
type Extent string

const (
	Full   Extent = "full"
	Cited  Extent = "cited"
	None   Extent = "none"
	Failed Extent = "failed"
)

// link fills in the links, which follow from the ids and so are not stored.
func (r *Record) link() {
	self := "/api/v1/records/" + r.ID
	r.Links = map[string]string{
		"self": self, "evidence": self + "/evidence", "span": self + "/traces/{trace_id}/spans/{span_id}", "page": "/records/" + r.ID,
	}
	if r.SessionID != "" {
		r.Links["session"] = "/api/v1/sessions/" + url.PathEscape(r.SessionID)
	}
	if r.TraceID != "" {
		r.Links["trace"] = "/api/v1/traces/" + r.TraceID
	}
}

// RecordSummary is a record as lists show it.
type RecordSummary struct {
	ID        string    `json:"id"`
	SessionID string    `json:"session_id" doc:"The session's id at the time, which leads to its successor if it has one."`
	TraceID   string    `json:"trace_id,omitempty" doc:"Set if the record is of one trace."`
	CreatedAt time.Time `json:"created_at"`
	Automatic bool      `json:"automatic"`
	session.Provenance
	Agents       []string         `json:"agents"`
	Start        time.Time        `json:"start" doc:"When the run started."`
	Outcome      string           `json:"outcome" enum:"completed,failed,unknown"`
	Score        *int             `json:"score,omitempty" doc:"Left out if no area could be checked."`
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
		Provenance: session.Provenance{Runtime: p.Runtime, Service: p.Service, User: p.User, Environment: p.Environment, Build: p.Build, Attributes: p.Attributes},
		Agents:     page.Map(told.Steps, func(s record.Step) string { return s.Agent }), Checked: []string{},
		Start: p.Start, Outcome: string(told.Outcome.Status), Score: r.Score, InputTokens: told.InputTokens, OutputTokens: told.OutputTokens,
		Findings: page.Map(r.Findings, func(f record.Finding) FindingSummary {
			return FindingSummary{f.Fingerprint, string(f.Area), string(f.Severity), f.Agent, f.Title}
		}),
	}
	slices.Sort(s.Agents)
	s.Agents = slices.Compact(s.Agents)
	for _, area := range record.Areas {
		if r.Areas[area].Checked {
			s.Checked = append(s.Checked, string(area))
		}
	}
	return s
}

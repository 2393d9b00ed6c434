package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/analysis/record"
	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/timeline"
	"github.com/synapsee/synapsee/internal/traceview"
)

// Evidence is what a record stands on, as it was when the record was made.
type Evidence struct {
	RecordID  string   `json:"record_id"`
	SessionID string   `json:"session_id"`
	Manifest  Manifest `json:"manifest"`

	Traces   []traceview.Trace      `json:"traces" doc:"The spans of each trace, in outline."`
	Spans    []traceview.SpanDetail `json:"spans" doc:"Spans with their payloads and log records, the cited ones first."`
	Logs     []traceview.LogRecord  `json:"logs" doc:"The session's log records that are in none of those spans."`
	Activity *session.Figures       `json:"activity,omitempty" doc:"What the agents did, in figures."`
	// These two are the record's own, and are not stored twice.
	Context []record.ContextTrend `json:"context" doc:"Each agent's measured context tokens."`
	Prompts []record.Prompt       `json:"prompts" doc:"Each agent's largest prompt, by section."`
}

// Manifest says what a bundle holds, and what it does not.
type Manifest struct {
	Extent    Extent   `json:"extent" enum:"full,cited,none,failed"`
	Complete  bool     `json:"complete" doc:"Nothing is missing or truncated."`
	Outlined  Share    `json:"outlined_spans"`
	Whole     Share    `json:"whole_spans"`
	Cited     Share    `json:"cited_spans" doc:"How many of the spans that the record cites are whole."`
	Logs      Share    `json:"logs"`
	Missing   []string `json:"missing" doc:"What the telemetry lacked, or was not to be saved."`
	Truncated []string `json:"truncated" doc:"What was left out for its size."`
}

// Share is how many were saved of those that there were.
type Share struct {
	Saved int `json:"saved"`
	Of    int `json:"of"`
}

// Evidence reads a record's bundle. Where none was saved, it gives what the record itself holds, and the manifest says why.
func (s *Service) Evidence(ctx context.Context, workspace, id string) (*Evidence, error) {
	r, err := s.Get(ctx, workspace, id)
	if err != nil {
		return nil, err
	}
	e := &Evidence{}
	found, err := s.readBody(ctx, e, "evidence PREWHERE workspace = ? AND session = ? AND record = ?", workspace, r.SessionID, r.ID)
	if err != nil {
		return nil, err
	}
	switch {
	case found:
	case r.Evidence == None:
		e.Manifest = Manifest{Extent: None, Missing: []string{"This automatic record has no findings, so neither spans nor decisions were saved. Analyse the session on request to save them all."}}
	case r.Evidence == Failed:
		e.Manifest = Manifest{Extent: Failed, Missing: []string{evidenceLost}}
	default:
		e.Manifest = Manifest{Extent: None, Missing: []string{"The saved spans have been deleted."}}
	}
	e.RecordID, e.SessionID, e.Context, e.Prompts = r.ID, r.SessionID, r.Reconstruction.Context, r.Reconstruction.Prompts
	e.Traces, e.Spans, e.Logs = page.NotNil(e.Traces), page.NotNil(e.Spans), page.NotNil(e.Logs)
	e.Manifest.Missing, e.Manifest.Truncated = page.NotNil(e.Manifest.Missing), page.NotNil(e.Manifest.Truncated)
	return e, nil
}

// CitedSpan is a span that a record leads to.
type CitedSpan struct {
	traceview.SpanDetail
	Source string `json:"source" enum:"evidence,live,outline" doc:"Where it comes from: the saved evidence, the live events, or, once those are gone, the saved outline, which has no payloads."`
}

// Span finds one of a record's spans: whole in its evidence, else among the live events, else in the saved outline.
func (s *Service) Span(ctx context.Context, workspace, id string, trace event.TraceID, span event.SpanID) (CitedSpan, error) {
	e, err := s.Evidence(ctx, workspace, id)
	if err != nil {
		return CitedSpan{}, err
	}
	for _, saved := range e.Spans {
		if saved.TraceID == trace.String() && saved.SpanID == span.String() {
			return CitedSpan{saved, "evidence"}, nil
		}
	}
	if !trace.IsZero() {
		t, err := timeline.Loader{Store: s.Store, Parsers: s.Parsers}.Trace(ctx, workspace, trace)
		if err != nil && !errors.Is(err, timeline.ErrNotFound) {
			return CitedSpan{}, err
		}
		if err == nil && len(t.Spans) > 0 {
			// The spans know the trace's real id, should it have come since.
			if live := t.Span(t.Spans[0].TraceID, span); live != nil {
				return CitedSpan{traceview.DetailOf(t, live, s.Prices), "live"}, nil
			}
		}
	}
	for _, outline := range e.Traces {
		for _, saved := range outline.Spans {
			if outline.TraceID == trace.String() && saved.SpanID == span.String() {
				return CitedSpan{traceview.SpanDetail{
					Span: saved, TraceID: outline.TraceID, SessionID: outline.SessionID, Origin: traceview.Origin{Attributes: map[string]any{}, Resource: map[string]any{}},
					Events: []traceview.SpanEvent{}, Links: []traceview.SpanLink{}, LogRecords: []traceview.LogRecord{},
				}, "outline"}, nil
			}
		}
	}
	return CitedSpan{}, fmt.Errorf("span %s of trace %s, in the record's evidence or the stored events: %w", span, trace, ErrNotFound)
}

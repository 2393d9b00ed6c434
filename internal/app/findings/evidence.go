package findings

import (
	"context"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Evidence reads a record's evidence. Where none was saved, it gives what the record itself holds, and the manifest
// says why.
func (s *Service) Evidence(ctx context.Context, workspace, id string) (*apitypes.Evidence, error) {
	r, err := s.Get(ctx, workspace, id)
	if err != nil {
		return nil, err
	}
	e := &apitypes.Evidence{}
	found, err := s.readBody(ctx, e, "evidence PREWHERE workspace = ? AND session = ? AND record = ?", workspace,
		r.SessionID, r.ID)
	if err != nil {
		return nil, err
	}
	switch {
	case found:
	case r.Evidence == apitypes.NoEvidence:
		e.Manifest = apitypes.Manifest{
			Extent: apitypes.NoEvidence, Missing: []string{
				"This automatic record has no findings, so neither spans nor decisions were saved. Analyse the session on " +
					"request to save them all.",
			},
		}
	case r.Evidence == apitypes.LostEvidence:
		e.Manifest = apitypes.Manifest{Extent: apitypes.LostEvidence, Missing: []string{evidenceLost}}
	default:
		e.Manifest = apitypes.Manifest{Extent: apitypes.NoEvidence, Missing: []string{"The saved spans have been deleted."}}
	}
	e.RecordID, e.SessionID, e.Context, e.Prompts = r.ID, r.SessionID, r.Reconstruction.Context, r.Reconstruction.Prompts
	e.Traces, e.Spans, e.Logs = page.NotNil(e.Traces), page.NotNil(e.Spans), page.NotNil(e.Logs)
	e.Manifest.Missing, e.Manifest.Truncated = page.NotNil(e.Manifest.Missing), page.NotNil(e.Manifest.Truncated)
	return e, nil
}

// Span finds one of a record's spans: whole in its evidence, else among the live events, else in the saved outline.
func (s *Service) Span(
	ctx context.Context, workspace, id string, trace event.TraceID, span event.SpanID,
) (apitypes.CitedSpan, error) {
	e, err := s.Evidence(ctx, workspace, id)
	if err != nil {
		return apitypes.CitedSpan{}, err
	}
	for _, saved := range e.Spans {
		if saved.TraceID == trace.String() && saved.SpanID == span.String() {
			return apitypes.CitedSpan{SpanDetail: saved, Source: "evidence"}, nil
		}
	}
	load, err := s.Loader.Trace(ctx, workspace, trace)
	if err == nil {
		defer load.Close()
		if live := load.SpanInTrace(span); live != nil {
			return apitypes.CitedSpan{SpanDetail: apitypes.SpanDetailOf(load.Conversation, live, s.Prices), Source: "live"},
				nil
		}
	} else if !errors.Is(err, sessions.ErrNoEvents) {
		return apitypes.CitedSpan{}, err
	}
	for _, outline := range e.Traces {
		for _, saved := range outline.Spans {
			if outline.TraceID == trace.String() && saved.SpanID == span.String() {
				return apitypes.CitedSpan{SpanDetail: apitypes.SpanDetail{
					Span: saved, TraceID: outline.TraceID, SessionID: outline.SessionID, Origin: apitypes.Origin{
						Attributes: map[string]any{}, Resource: map[string]any{},
					},
					Events: []apitypes.SpanEvent{}, Links: []apitypes.SpanLink{}, LogRecords: []apitypes.LogRecord{},
				}, Source: "outline"}, nil
			}
		}
	}
	return apitypes.CitedSpan{},
		fmt.Errorf("span %s of trace %s, in the record's evidence or the stored events: %w", span, trace, ErrNotFound)
}

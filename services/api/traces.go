package api

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

func (s *Server) traceRoutes() {
	route(s, access.Usage, op("GET /traces/{trace_id}", "getTrace", "Get a trace's spans, without payloads"), s.getTrace)
	route(s, access.Read, op("GET /traces/{trace_id}/spans/{span_id}", "getSpan", "Get a span with its payloads"), s.getSpan)
	route(s, access.Read, op("GET /traces/{trace_id}/logs", "listTraceLogs", "List a trace's log records, oldest first"), s.listTraceLogs)
}

// TracePath names a trace.
type TracePath struct {
	TraceID string `path:"trace_id" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hex digits" doc:"A real or a derived id."`
}

func (p TracePath) id() (id event.TraceID) {
	_ = id.UnmarshalText([]byte(p.TraceID)) // the pattern has checked it
	return id
}

func (s *Server) loadTrace(ctx context.Context, caller access.Caller, path TracePath) (*conversation.Conversation, error) {
	if path.id().IsZero() { // under which the store keeps all events that have no trace
		return nil, huma.Error404NotFound("no trace has an id of all zeros")
	}
	t, err := s.timelines.Trace(ctx, caller.Workspace, path.id())
	if err != nil {
		return nil, fmt.Errorf("trace %s in the workspace %s: %w", path.id(), caller.Workspace, err)
	}
	return t, nil
}

func (s *Server) getTrace(ctx context.Context, caller access.Caller, in *TracePath) (apitypes.Trace, error) {
	t, err := s.loadTrace(ctx, caller, *in)
	if err != nil {
		return apitypes.Trace{}, err
	}
	return apitypes.TraceOf(t, s.prices), nil
}

type getSpanInput struct {
	TracePath
	SpanID string `path:"span_id" pattern:"^[0-9a-fA-F]{16}$" patternDescription:"16 hex digits" doc:"A real or a derived id."`
}

func (s *Server) getSpan(ctx context.Context, caller access.Caller, in *getSpanInput) (apitypes.SpanDetail, error) {
	t, err := s.loadTrace(ctx, caller, in.TracePath)
	if err != nil {
		return apitypes.SpanDetail{}, err
	}
	var id event.SpanID
	_ = id.UnmarshalText([]byte(in.SpanID)) // the pattern has checked it
	if len(t.Spans) > 0 {
		// The spans know the trace's real id, should the caller have given a derived one.
		if span := t.Span(t.Spans[0].TraceID, id); span != nil {
			return apitypes.SpanDetailOf(t, span, s.prices), nil
		}
	}
	return apitypes.SpanDetail{}, huma.Error404NotFound(fmt.Sprintf("the trace has no span %s", in.SpanID))
}

type listTraceLogsInput struct {
	TracePath
	page.Request
}

func (s *Server) listTraceLogs(ctx context.Context, caller access.Caller, in *listTraceLogsInput) (page.List[apitypes.LogRecord], error) {
	t, err := s.loadTrace(ctx, caller, in.TracePath)
	if err != nil {
		return page.List[apitypes.LogRecord]{}, err
	}
	return page.Slice(t.Logs, in.Request, apitypes.LogOf)
}

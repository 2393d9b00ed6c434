package api

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

func (s *Server) traceRoutes() {
	route(s, access.Usage, op("GET /traces/{trace_id}", "getTrace", "Get a trace's spans, without payloads"), s.getTrace)
	route(s, access.Read, op("GET /traces/{trace_id}/spans/{span_id}", "getSpan", "Get a span with its payloads"),
		s.getSpan)
	route(s, access.Read, op("GET /traces/{trace_id}/logs", "listTraceLogs", "List a trace's log records, oldest first"),
		s.listTraceLogs)
}

// TracePath names a trace.
type TracePath struct {
	TraceID string `path:"trace_id" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hex digits" doc:"A real or a derived id."`
}

func (p TracePath) id() (id event.TraceID) {
	_ = id.UnmarshalText([]byte(p.TraceID)) // the pattern has checked it
	return id
}

func (s *Server) getTrace(ctx context.Context, caller access.Caller, in *TracePath) (apitypes.Trace, error) {
	t, err := s.loader.Trace(ctx, caller.Workspace, in.id())
	if err != nil {
		return apitypes.Trace{}, err
	}
	defer t.Close()
	return apitypes.TraceOf(t.Conversation, s.prices), nil
}

type getSpanInput struct {
	TracePath
	SpanID string `path:"span_id" pattern:"^[0-9a-fA-F]{16}$" patternDescription:"16 hex digits" doc:"A real or a derived id."`
}

func (s *Server) getSpan(ctx context.Context, caller access.Caller, in *getSpanInput) (apitypes.SpanDetail, error) {
	t, err := s.loader.Trace(ctx, caller.Workspace, in.id())
	if err != nil {
		return apitypes.SpanDetail{}, err
	}
	defer t.Close()
	var id event.SpanID
	_ = id.UnmarshalText([]byte(in.SpanID)) // the pattern has checked it
	if span := t.SpanInTrace(id); span != nil {
		return apitypes.SpanDetailOf(t.Conversation, span, s.prices), nil
	}
	return apitypes.SpanDetail{}, huma.Error404NotFound(fmt.Sprintf("the trace has no span %s", in.SpanID))
}

type listTraceLogsInput struct {
	TracePath
	page.Request
}

func (s *Server) listTraceLogs(
	ctx context.Context, caller access.Caller, in *listTraceLogsInput,
) (page.List[apitypes.LogRecord], error) {
	t, err := s.loader.Trace(ctx, caller.Workspace, in.id())
	if err != nil {
		return page.List[apitypes.LogRecord]{}, err
	}
	defer t.Close()
	return page.Slice(t.Logs, in.Request, apitypes.LogOf)
}

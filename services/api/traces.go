package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

func (s *Server) traceRoutes() {
	route(s, access.Usage, op("GET /traces/{trace_id}", "getTrace", "Get a trace's spans, without payloads"), s.getTrace)
	route(s, access.Read, op("GET /traces/{trace_id}/spans/{span_id}", "getSpan", "Get a span with its payloads"),
		s.getSpan)
	route(s, access.Read,
		op("GET /traces/{trace_id}/spans/{span_id}/images/{image_id}", "getImage", "Get an image that a span holds"),
		s.getImage)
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

// SpanPath names a span.
type SpanPath struct {
	TracePath
	SpanID string `path:"span_id" pattern:"^[0-9a-fA-F]{16}$" patternDescription:"16 hex digits" doc:"A real or a derived id."`
}

// loadSpan gives a span with its trace, which the caller closes.
func (s *Server) loadSpan(
	ctx context.Context, caller access.Caller, in SpanPath,
) (*sessions.Load, *conversation.Span, error) {
	t, err := s.loader.Trace(ctx, caller.Workspace, in.id())
	if err != nil {
		return nil, nil, err
	}
	var id event.SpanID
	_ = id.UnmarshalText([]byte(in.SpanID)) // the pattern has checked it
	span := t.SpanInTrace(id)
	if span == nil {
		t.Close()
		return nil, nil, huma.Error404NotFound(fmt.Sprintf("the trace has no span %s", in.SpanID))
	}
	return t, span, nil
}

func (s *Server) getSpan(ctx context.Context, caller access.Caller, in *SpanPath) (apitypes.SpanDetail, error) {
	t, span, err := s.loadSpan(ctx, caller, *in)
	if err != nil {
		return apitypes.SpanDetail{}, err
	}
	defer t.Close()
	return apitypes.SpanDetailOf(t.Conversation, span, s.prices), nil
}

type getImageInput struct {
	SpanPath
	ImageID string `path:"image_id" doc:"As a conversation's entry or the span's content gives it."`
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

func (s *Server) getImage(ctx context.Context, caller access.Caller, in *getImageInput) (apitypes.ImageData, error) {
	t, span, err := s.loadSpan(ctx, caller, in.SpanPath)
	if err != nil {
		return apitypes.ImageData{}, err
	}
	defer t.Close()
	image, found := span.Image(in.ImageID)
	if !found {
		return apitypes.ImageData{}, huma.Error404NotFound("the span has no such image")
	}
	return apitypes.ImageData{MediaType: image.MediaType, Data: toStandardBase64.Replace(image.Base64)}, nil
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

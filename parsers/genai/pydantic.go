package genai

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// correctPydantic deals with Pydantic AI's spans that look like calls, or like failures, and are none.
func correctPydantic(e *event.Event, out *pb.Facts) {
	switch {
	case out.Tool != nil && e.Attrs.String("pydantic_ai.tool.deferral.name") == "ApprovalRequired":
		// The tool starts over once it is approved, and that span is the call.
		out.Tool, out.Noise = nil, true
	case out.Model == nil || !out.Failed:
	case isPydanticAttempt(e):
		// A try that was given up lies within the span of its call, which says how that went in the end.
		if e.Attrs.Get("gen_ai.usage.output_tokens") != nil {
			out.Failed = false
		} else {
			out.Model, out.Noise = nil, true
		}
	case parse.Raised(e, "SkipModelRequest"):
		out.Model, out.Noise = nil, true
	}
}

func isPydanticAttempt(e *event.Event) bool {
	return e.Attrs.Get("pydantic_ai.model_request.attempt") != nil
}

// isPydanticRun finds the span of a run in the versions that gave it no operation.
func isPydanticRun(e *event.Event) bool {
	return e.Scope == "pydantic-ai" && e.Attrs.Get("agent_name") != nil
}

// isPause finds Pydantic AI's DeferredToolRequests, which a run that waits gives in place of an answer.
func isPause(result string) bool {
	return strings.HasPrefix(result, `{"calls":`) && gjson.Get(result, "approvals").IsArray()
}

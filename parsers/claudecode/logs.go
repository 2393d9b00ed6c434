package claudecode

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

func parseLog(e *event.Event, out *pb.Facts) {
	out.Context.Turn = parse.Key(e.Attrs.String("prompt.id"))
	switch kindOf(e) {
	case "user_prompt":
		out.Run = runOf(e)
		out.Run.Begins = true
		if e.Attrs.String("prompt") == redacted {
			out.HiddenBy = showPrompts
		}
	case "api_request":
		out.Run, out.Model = runOf(e), modelCall(e)
		parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
		if e.Lookup("session.id") == nil {
			out.HiddenBy = showSessions
		}
	case "api_error":
		out.Run, out.Model, out.Failed = runOf(e), modelCall(e), true
		parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
	case "api_request_body": // written before the call has a request id
		out.Run, out.Model = runOf(e), &pb.ModelCall{Model: e.Attrs.String("model"), Aside: true}
		if isCut(e) {
			out.HiddenBy = showWholeBodies
		}
	case "assistant_response", "api_response_body":
		if key := parse.Key(e.Attrs.String("request_id")); key != 0 {
			out.Run, out.Model = runOf(e), &pb.ModelCall{Key: key, Aside: true}
		}
	case "tool_decision":
		// Without an id nothing ties it to its result, which will tell of a call that was let through.
		if e.Attrs.Get("tool_use_id") != nil || e.Attrs.String("decision") == "reject" {
			parseToolLog(e, out)
		}
	case "tool_result":
		parseToolLog(e, out)
		parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
		if e.Attrs.Get("tool_input") == nil && e.Attrs.Get("tool_input_size_bytes") != nil {
			out.HiddenBy = showToolDetails
		}
	case "subagent_completed":
		if run := runOf(e); run.Identity == pb.Run_KEY {
			run.Ends, out.Run = true, run
			parse.StartEarlier(out, e.Attrs.Int("duration_ms"))
		}
	case "managed_settings_resolved", "plugin_loaded", "hook_registered", "hook_execution_start", "api_retries_exhausted":
		out.Noise = true
	}
}

func parseToolLog(e *event.Event, out *pb.Facts) {
	out.Run = runOf(e)
	parseTool(e, out)
	if out.Tool.Key == 0 && out.Tool.Denied { // old versions may report a denial twice, with no id
		out.Tool.Key = parse.Key("denied " + out.Tool.Name)
	}
}

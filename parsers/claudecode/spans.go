package claudecode

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

func parseSpan(e *event.Event, out *pb.Facts) {
	switch kindOf(e) {
	case "interaction":
		out.Run = runOf(e)
		out.Run.Begins = true
	case "llm_request":
		out.Run, out.Model = runOf(e), modelCall(e)
		if succeeded, said := e.Attrs.Get("success").Bool(); said {
			out.Failed = !succeeded && !isInterrupted(e)
		}
	case "tool":
		out.Run = runOf(e)
		parseTool(e, out)
	case "tool.execution", "tool.blocked_on_user":
		// These phases do not say which agent they are of; their parent does.
		out.Noise = true
		if e.Attrs.Get("tool_use_id") != nil {
			parseTool(e, out)
			out.Tool.Aside = true
		}
	}
}

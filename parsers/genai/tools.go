package genai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// mcpToolCall is the method by which an MCP client calls a tool.
const mcpToolCall = "tools/call"

func parseTool(e *event.Event, s *span, out *pb.Facts) {
	// The tool starts over once a person has answered, and that span is the call.
	if isStrandsWait(e) || out.Failed && parse.Raised(e, "WaitingForEvent") {
		out.Noise = true
		return
	}
	name := s.tool
	if s.mcpMethod != "" {
		_, target, _ := strings.Cut(e.Name, mcpToolCall+" ")
		name = cmp.Or(name, target)
		// A server that was told of neither a trace nor a session only repeats what its caller reports elsewhere.
		if e.IsServer() && e.ParentID == 0 && out.Context.Session == "" {
			out.Noise, out.Failed = true, false
			return
		}
		if e.IsServer() { // its span may be just like the client's
			out.Report++
		}
	}
	out.Run, out.Tool = within(s.agent), &pb.ToolCall{Key: parse.Key(s.callID), Name: cmp.Or(name, subject(e, s))}
	if !out.Failed {
		out.Message = handoffBy(e, out.Tool.Name)
	}
}

// handoffBy gives the delegation that a tool's call may be, or nil. An ordinary tool may have such a name too.
func handoffBy(e *event.Event, tool string) *pb.Message {
	for _, h := range handoffTools {
		to, found := strings.CutPrefix(tool, h.name)
		if !found || (h.argument == "") == (to == "") {
			continue
		}
		if h.argument != "" {
			to = gjson.Get(ToolContent(e).Arguments, h.argument).Str
		}
		message := Handoff(to)
		message.Tentative = true
		return message
	}
	return nil
}

// spanlessHandoff gives the agent that a model's reply hands off to in Agent Framework, which intercepts that tool.
func spanlessHandoff(e *event.Event) string {
	const prefix = "handoff_to_"
	if e.Scope != agentFrameworkScope {
		return ""
	}
	reply := e.Attrs.String("gen_ai.output.messages")
	if !strings.Contains(reply, prefix) {
		return ""
	}
	return strings.TrimPrefix(gjson.Get(reply, `0.parts.#(name%"`+prefix+`*").name`).Str, prefix)
}

// Package claudesdk reads the Claude Agent SDK as OpenInference traces it. The SDK's own telemetry is Claude Code's.
package claudesdk

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	pythonScope     = "openinference.instrumentation.claude_agent_sdk"
	javaScriptScope = "@arizeai/openinference-instrumentation-claude-agent-sdk"
	// mainAgent is what the top-level agent is called in Claude Code too.
	mainAgent = "main"

	notOurs = parse.Declined("the scope is not that of a Claude Agent SDK instrumentation")
)

// Parser corrects what the generic parser reads.
type Parser struct{ genai.Parser }

func (Parser) Name() string { return "claude-agent-sdk" }

func (p Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != pythonScope && e.Scope != javaScriptScope {
		return notOurs
	}
	if err := p.Parser.Parse(e, out); err != nil {
		return err
	}
	switch {
	case out.Run.GetIdentity() == pb.Run_THIS_SPAN:
		// Runs are named after a method of the SDK, or after the tool that starts a subagent.
		out.Label, out.Run.Tentative = "", false
		if startsSubagent(out.Run.Agent) || strings.HasSuffix(e.Name, ".Subagent") {
			out.Run.Agent, out.Run.Vague = "subagent", true
		} else if out.Run.Agent == "" {
			out.Run.Agent = mainAgent
		}
	case out.Tool != nil && startsSubagent(out.Tool.Name):
		out.Message = genai.Handoff(gjson.Get(e.Attrs.String("input.value"), "subagent_type").Str)
	}
	return nil
}

func startsSubagent(tool string) bool { return tool == "Agent" || tool == "Task" }

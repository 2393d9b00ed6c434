package genai

import (
	"regexp"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

const (
	agentFrameworkScope = "agent_framework"
	strandsScope        = "strands.telemetry.tracer"
)

// strandsVersion matches the versions of strands-agents.
var strandsVersion = regexp.MustCompile(`^[01]\.\d+\.\d+$`)

// hasLibraryVersion tells whether a framework has set service.version to its own, as some do unless told otherwise.
func hasLibraryVersion(e *event.Event) bool {
	switch e.Scope {
	case agentFrameworkScope:
		return e.ScopeVersion != "" && e.Resource.String("service.version") == e.ScopeVersion
	case strandsScope: // its scope has no version to compare with
		return strandsVersion.MatchString(e.Resource.String("service.version"))
	}
	return false
}

// isAutogenManager finds the spans in which the manager of a team takes a message. Some ask a model who speaks next.
func isAutogenManager(e *event.Event) bool {
	if !strings.HasPrefix(e.Name, "autogen process ") {
		return false
	}
	class := e.Attrs.String("recipient_agent_class")
	return class == "SelectorGroupChatManager" || class == "MagenticOneOrchestrator"
}

// isStrandsWait finds the span of a tool that was interrupted, which ends with neither a result nor an error.
func isStrandsWait(e *event.Event) bool {
	if e.Scope != strandsScope || e.Failed || e.Attrs.Get("gen_ai.event.end_time") == nil {
		return false
	}
	return e.Attrs.First("gen_ai.tool.status", "tool.status") == nil
}

// isStrandsPause finds the list of interrupts that a run which waits gives in place of an answer.
func isStrandsPause(m parse.Message) bool { return strings.HasPrefix(m.Text, "[{'id': 'v1:") }

package genai

import (
	"regexp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// strandsVersion matches the versions of strands-agents.
var strandsVersion = regexp.MustCompile(`^[01]\.\d+\.\d+$`)

// hasLibraryVersion tells whether a framework has set service.version to its own, as some do unless told otherwise.
func hasLibraryVersion(e *event.Event) bool {
	switch e.Scope {
	case "agent_framework":
		return e.ScopeVersion != "" && e.Resource.String("service.version") == e.ScopeVersion
	case "strands.telemetry.tracer": // its scope has no version to compare with
		return strandsVersion.MatchString(e.Resource.String("service.version"))
	}
	return false
}

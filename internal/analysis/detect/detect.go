// Package detect holds one detector for each area of the record. A detector reads a story and proposes findings.
//
// A false finding costs more than a missed one, so a rule fires only on what the telemetry shows.
package detect

import (
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/record"
	"github.com/synapsee/synapsee/internal/analysis/story"
)

// Result is what a detector made of its area.
type Result struct {
	Findings []record.Finding
	// NotChecked says why the telemetry cannot support the area, and Limit what a check could not see.
	NotChecked, Limit string
	// ReadableByModel says that the content is there, and only the rules cannot read it.
	ReadableByModel bool
}

var detectors = map[record.Area]func(*reading) Result{}

// All runs every detector.
func All(s *story.Story) map[record.Area]Result {
	r := &reading{Story: s}
	results := make(map[record.Area]Result, len(record.Areas))
	for _, area := range record.Areas {
		result := Result{NotChecked: "This version has no rule for the area."}
		if d := detectors[area]; d != nil {
			result = d(r)
		}
		if result.NotChecked != "" && len(s.HiddenBy) > 0 {
			result.NotChecked += " The runtime sends more with " + strings.Join(s.HiddenBy, " and ") + "."
		}
		results[area] = result
	}
	return results
}

type reading struct{ *story.Story }

// Package rules holds one detector for each area of the record. A detector reads a story and proposes findings.
//
// A false finding costs more than a missed one, so a rule fires only on what the telemetry shows.
package rules

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/story"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// Result is what a detector made of its area.
type Result struct {
	Findings []record.Finding
	// NotChecked says why the telemetry cannot support the area, and Limit what a check could not see.
	NotChecked, Limit string
	// ReadableByModel says that the content is there, and only the rules cannot read it.
	ReadableByModel bool
}

var detectors = map[record.Area]func(*reading) Result{
	record.MissingTools:        missingTools,
	record.Hallucination:       hallucination,
	record.UnusedTools:         unusedTools,
	record.ErrorRecovery:       errorRecovery,
	record.ContextLoss:         contextLoss,
	record.PromptRedundancy:    promptRedundancy,
	record.Delegation:          delegation,
	record.UnsupportedPromises: unsupportedPromises,
}

// All runs every detector.
func All(s *story.Story) map[record.Area]Result {
	r := read(s)
	results := make(map[record.Area]Result, len(detectors))
	for _, area := range record.Areas {
		result := Result{NotChecked: "The telemetry has no model call and no tool call."}
		if len(s.Steps) > 0 {
			result = detectors[area](r)
		}
		if result.NotChecked != "" && !result.ReadableByModel && len(s.HiddenBy) > 0 {
			result.NotChecked += " The runtime sends more with " + strings.Join(s.HiddenBy, " and ") + "."
		}
		results[area] = result
	}
	return results
}

// run gathers the findings of rules.
func (r *reading) run(limit string, rules ...func(*reading) []record.Finding) Result {
	result := Result{Limit: limit}
	for _, rule := range rules {
		result.Findings = append(result.Findings, rule(r)...)
	}
	return result
}

// needsWording gives the result of an area whose rules all read replies, if they cannot.
func (r *reading) needsWording() (Result, bool) {
	switch {
	case !r.hasToolLists:
		return Result{NotChecked: "The telemetry does not list the tools on offer."}, true
	case !r.hasReplies:
		return Result{NotChecked: "The telemetry has none of the agents' replies."}, true
	case r.foreign:
		return Result{NotChecked: "The rules for this area read English, and the replies are in another language.", ReadableByModel: true}, true
	}
	return Result{}, false
}

// wordingLimit is the limit of an area whose rules on wording cannot apply.
func (r *reading) wordingLimit() string {
	switch {
	case !r.hasReplies:
		return "The telemetry has none of the agents' replies, so only calls were checked."
	case r.foreign:
		return "The replies are not in English, so the rules on wording did not apply."
	}
	return ""
}

func cite(citations ...record.Citation) []record.Citation { return citations }

// citeAll gives the first steps with one note.
func citeAll(steps []*story.Step, note string) (citations []record.Citation) {
	for _, s := range steps[:min(len(steps), 8)] {
		citations = append(citations, s.Cite(note))
	}
	return citations
}

func inPrompt() record.Change {
	return record.Change{Kind: record.ChangePrompt, Name: story.SystemPrompt}
}

func inTool(name string) record.Change { return record.Change{Kind: record.ChangeTool, Name: name} }

// errorOf quotes the line of an error that says most: a stack trace's last, else the first.
func errorOf(s *story.Step) string {
	lines := slices.Collect(strings.Lines(strings.TrimSpace(s.Error)))
	switch {
	case len(lines) == 0:
		return "no message"
	case strings.HasPrefix(lines[0], "Traceback"):
		return english.Quote(lines[len(lines)-1])
	}
	return english.Quote(lines[0])
}

// callOf writes a call out.
func callOf(s *story.Step) string {
	if s.Arguments.Empty() {
		return s.Name
	}
	return s.Name + " with " + english.Excerpt(s.Arguments.Body, 120)
}

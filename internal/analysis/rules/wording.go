package rules

import (
	"fmt"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

func cite(citations ...record.Citation) []record.Citation { return citations }

// citeAll gives the first steps with one note.
func citeAll(steps []*conversation.Step, note string) (citations []record.Citation) {
	for _, s := range steps[:min(len(steps), 8)] {
		citations = append(citations, record.Cite(s, note))
	}
	return citations
}

func inPrompt() record.Change {
	return record.Change{Kind: record.ChangePrompt, Name: prompts.SystemPrompt}
}

func inTool(name string) record.Change { return record.Change{Kind: record.ChangeTool, Name: name} }

func errorOf(s *conversation.Step) string {
	if s.Error == "" {
		return "no message"
	}
	return english.Quote(english.Headline(s.Error))
}

// mendCause is the first part of the fix for what came of a failed call.
func mendCause(call *conversation.Step) string {
	if isPassing(call) || call.Denied || call.Error == "" {
		return ""
	}
	return fmt.Sprintf("First remove the cause: %s fails with %s. If the call is at fault, say in the description of %s "+
		"what it accepts; if not, mend the tool. ", callOf(call), errorOf(call), call.Name)
}

// callOf writes a call out.
func callOf(s *conversation.Step) string {
	if s.Arguments.Empty() {
		return s.Name
	}
	return s.Name + " with " + english.Excerpt(s.Arguments.Body, 120)
}

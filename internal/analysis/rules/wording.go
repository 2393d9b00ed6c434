package rules

import (
	"slices"
	"strings"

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

// errorOf quotes the line of an error that says most: a stack trace's last, else the first.
func errorOf(s *conversation.Step) string {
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
func callOf(s *conversation.Step) string {
	if s.Arguments.Empty() {
		return s.Name
	}
	return s.Name + " with " + english.Excerpt(s.Arguments.Body, 120)
}

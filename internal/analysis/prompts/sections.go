// Package prompts divides a prompt into sections, and measures what trimming one would save.
package prompts

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Breakdown is a prompt by section.
type Breakdown struct {
	Step     *conversation.Step
	Sections []Section
	// Scale turns the tokenizer's counts into shares of the measured total. It is 1 if none was measured.
	Scale float64
}

// Section is a part of a prompt, with its text if it is a system prompt's or a tool's.
type Section struct {
	record.Section
	Text string
	Tool *conversation.Tool
}

// SystemPrompt is the name of what comes before a system prompt's first heading.
const SystemPrompt = "system prompt"

// Largest divides the agent's largest prompt. It is nil if the telemetry has none of its prompts.
func Largest(a *conversation.Agent) *Breakdown {
	if a.Memo != nil {
		return a.Memo.(*Breakdown)
	}
	var largest *conversation.Step
	for _, s := range a.Steps {
		if len(s.Prompt) > 0 && (largest == nil || compareSizes(s, largest) > 0) {
			largest = s
		}
	}
	if largest == nil {
		return nil
	}
	a.Memo = breakDown(largest)
	return a.Memo.(*Breakdown)
}

func compareSizes(a, b *conversation.Step) int {
	return cmp.Or(cmp.Compare(a.Tokens.Input(), b.Tokens.Input()), len(a.Prompt)-len(b.Prompt))
}

func breakDown(s *conversation.Step) *Breakdown {
	b := &Breakdown{Step: s, Scale: 1}
	var total int64
	names := map[string]int{}
	add := func(kind record.SectionKind, name string, section Section, texts ...string) {
		names[name]++
		if names[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, names[name])
		}
		section.Section = (record.Section{Kind: kind, Name: name, Tokens: text.CountTokens(texts...)})
		if section.Tokens > 0 {
			b.Sections, total = append(b.Sections, section), total+section.Tokens
		}
	}
	var history, results []string
	for _, m := range s.Prompt {
		switch m.Role {
		case parse.RoleSystem:
			for _, part := range headed(m.Text.Body) {
				add(record.SystemSection, part.Name, part, part.Text)
			}
		case parse.RoleTool:
			results = append(results, m.Text.Body)
		default:
			history = append(history, m.Text.Body, m.Calls.Body)
		}
	}
	for _, tool := range s.Offered {
		text := tool.Definition()
		add(record.ToolSection, "tool "+tool.Name, Section{Text: text, Tool: tool}, text)
	}
	add(record.HistorySection, "history", Section{}, history...)
	add(record.ResultsSection, "tool results", Section{}, results...)

	if measured := s.Tokens.Input(); measured > 0 && total > 0 {
		b.Scale = float64(measured) / float64(total)
		var counted, shared int64 // rounding the running sum makes the shares add up
		for i := range b.Sections {
			counted += b.Sections[i].Tokens
			upTo := int64(float64(counted)*b.Scale + 0.5)
			b.Sections[i].Tokens, shared = upTo-shared, upTo
		}
	}
	return b
}

// headed splits a system prompt at Markdown headings, and at tags on a line of their own.
func headed(prompt string) (parts []Section) {
	name, start, at, fenced := SystemPrompt, 0, 0, false
	end := func() {
		if text := strings.TrimSpace(prompt[start:at]); text != "" {
			parts = append(parts, Section{Section: record.Section{Name: name}, Text: text})
		}
	}
	for line := range strings.Lines(prompt) {
		fenced = fenced != strings.HasPrefix(line, "```")
		if title := heading(strings.TrimSpace(line)); title != "" && !fenced {
			end()
			name, start = english.Excerpt(title, 60), at
		}
		at += len(line)
	}
	end()
	return parts
}

func heading(line string) string {
	if line == "<code>" { // an example within a section
		return ""
	}
	if title := strings.TrimLeft(line, "#"); len(title) < len(line) && strings.HasPrefix(title, " ") {
		return strings.TrimSpace(title)
	}
	if n := len(line); n > 2 && line[0] == '<' && line[n-1] == '>' && !strings.ContainsAny(line[1:n-1], "<>/ ") {
		return line[1 : n-1]
	}
	return ""
}

// Partial tells whether the prompt's measured size is over twice that of the content in the telemetry.
func (b *Breakdown) Partial() bool { return b.Scale > 2 }

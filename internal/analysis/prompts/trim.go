package prompts

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Trim measures the removal of a text from the named section, or else from the last that has it.
// It is nil if no section has the text, or the prompt's size was not measured.
func (b *Breakdown) Trim(name, remove string) *record.Trim {
	var section *Section
	remove = strings.TrimSpace(remove)
	if remove != "" {
		for i := range b.Sections {
			if s := &b.Sections[i]; (section == nil || section.Name != name) && strings.Contains(s.Text, remove) {
				section = s
			}
		}
	}
	if section == nil || b.Step.Tokens.Input() == 0 {
		return nil
	}
	// Scaling up would credit the trim with tokens of content that the telemetry leaves out.
	perCall := min(section.Tokens, int64(float64(text.CountTokens(remove))*min(b.Scale, maxTrimScale)+0.5))
	trim := &record.Trim{
		Section: section.Name, Remove: remove, PromptTokens: b.Step.Tokens.Input(), SectionTokens: section.Tokens,
		TokensPerCall: perCall,
	}
	has := map[*conversation.Text]bool{}
	inSystemPrompt := func(m *conversation.Message) bool {
		if m.Role != parse.RoleSystem {
			return false
		}
		if _, known := has[m.Text]; !known {
			has[m.Text] = strings.Contains(m.Text.Body, remove)
		}
		return has[m.Text]
	}
	for _, s := range b.Step.Agent.Steps {
		if slices.Contains(s.Offered, section.Tool) || slices.ContainsFunc(s.Prompt, inSystemPrompt) {
			trim.Calls++
		}
	}
	trim.TokensSaved = perCall * int64(trim.Calls)
	return trim
}

// maxTrimScale is more than tokenizers differ by.
const maxTrimScale = 1.5

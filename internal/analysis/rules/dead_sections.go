package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

var (
	retired = english.NewPhrases("deprecated|obsolete|unused|outdated", "no longer used|applies|apply|needed|in",
		"ignore this section", "kept for reference")
	toolCues = english.SetOf("call use invoke run tool function using calling with via")
)

// deadSections finds a section that says that it no longer applies, or whose tools are all gone.
func deadSections(r *reading, b *prompts.Breakdown) (findings []record.Finding) {
	agent := b.Step.Agent
	for _, section := range b.Sections[:min(len(b.Sections), maxSections)] {
		if section.Kind != record.SystemSection || section.Name == prompts.SystemPrompt || len(section.Text) < minRepeat {
			continue
		}
		_, aside, _ := strings.Cut(section.Name, "(")
		_, body, _ := strings.Cut(section.Text, "\n")
		opening := english.Split(english.Head(body, 80))
		if retired.In(english.Split(aside)) || retired.In(opening) && slices.Contains(opening, "section") ||
			slices.Contains(strings.Fields(section.Name), "DEPRECATED") {
			findings = append(findings,
				trimmed(b, section, section.Text, "no longer applies", "says itself that it no longer applies")...)
		} else if gone := toolsGone(section.Text, agent); len(gone) > 0 && agent.ToolsKnown &&
			r.firstSuccess[gone[0]] == nil {
			fault := fmt.Sprintf("explains %s, which %s does not have", strings.Join(gone, ", "), agent.Name)
			for _, f := range trimmed(b, section, section.Text, "explains tools that are not on offer", fault) {
				// The tools may be the user's or another agent's, so only a large share of the prompt counts.
				if f.Trim.TokensPerCall*100 < f.Trim.PromptTokens*mediumPercent {
					f.Severity = record.Low
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// toolsGone gives the tools that a text says to call, if none is on offer and they are what the text is about.
func toolsGone(text string, agent *conversation.Agent) (gone []string) {
	if !namesOtherTool(text, agent) { // which spares most sections being read as sentences
		return nil
	}
	sentences, about := english.Sentences(text), 0
	for _, s := range sentences {
		fields := strings.Fields(s.Text)
		for i, field := range fields {
			field, _, _ = strings.Cut(field, "(")
			name := strings.Trim(field, "`'\"().,:;*")
			if i == 0 || !strings.Contains(name, "_") || strings.TrimFunc(name, inToolName) != "" {
				continue
			}
			if declares(agent, name) {
				return nil
			}
			if toolCues.HasAny(english.Split(strings.Join(fields[max(0, i-2):min(len(fields), i+2)], " "))) &&
				english.EffectOfTool(name) != english.UnknownEffect && !negations.HasAny(s.Words) {
				about++
				if !slices.Contains(gone, name) {
					gone = append(gone, name)
				}
			}
		}
	}
	if about*4 < len(sentences)-1 {
		return nil
	}
	return gone
}

func inToolName(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' }

func declares(agent *conversation.Agent, name string) bool {
	return slices.ContainsFunc(agent.Tools, func(t *conversation.Tool) bool {
		return strings.Contains(t.Name, name) || strings.Contains(t.Parameters, name)
	})
}

// namesOtherTool tells whether a text has a word that could name a tool that the agent lacks.
func namesOtherTool(text string, agent *conversation.Agent) bool {
	for {
		before, _, found := strings.Cut(text, "_")
		if !found {
			return false
		}
		rest := strings.TrimLeftFunc(text[len(before):], inToolName)
		name := text[len(strings.TrimRightFunc(before, inToolName)) : len(text)-len(rest)]
		if !declares(agent, name) && english.EffectOfTool(name) != english.UnknownEffect {
			return true
		}
		text = rest
	}
}

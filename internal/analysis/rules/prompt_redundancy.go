package rules

import (
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

// eachPrompt applies a rule to each agent's largest prompt, where that was measured.
func eachPrompt(find func(*reading, *prompts.Breakdown) []record.Finding) func(*reading) []record.Finding {
	return func(r *reading) (findings []record.Finding) {
		for _, agent := range r.Agents {
			if hasMeasuredPrompt(agent) {
				findings = append(findings, find(r, prompts.Largest(agent))...)
			}
		}
		return findings
	}
}

// A trim is of medium severity from this many tokens a call, or this share of the prompt.
const (
	mediumTokens  = 50
	mediumPercent = 8
)

// maxSections bounds the search, since each trim is measured against the whole prompt.
const maxSections = 1000

// trimmed proposes to take a text out of a section. fault says what is wrong with it.
func trimmed(b *prompts.Breakdown, section prompts.Section, remove, title, fault string) []record.Finding {
	trim := b.Trim(section.Name, remove)
	if trim == nil {
		return nil
	}
	agent := b.Step.Agent.Name
	f := record.Finding{
		Severity: record.Low, Agent: agent, Subject: section.Name, Trim: trim,
		Title: fmt.Sprintf("In the prompt of %s, “%s” %s", agent, section.Name, title),
		What: fmt.Sprintf("In the prompt of %s, “%s” %s. The section takes about %d of the prompt's %d measured tokens.",
			agent, section.Name, fault, trim.SectionTokens, trim.PromptTokens),
		Why: fmt.Sprintf("Every model call pays for it: about %d tokens a call, and %d in this run.",
			trim.TokensPerCall, trim.TokensSaved),
		Fix:      fmt.Sprintf("Remove from “%s” the text that starts %s", section.Name, english.Quote(remove)),
		Evidence: cite(record.Cite(b.Step, "the prompt")),
		Change:   record.Change{Kind: record.ChangePrompt, Name: section.Name},
	}
	if section.Tool != nil {
		f.Fix, f.Change = fmt.Sprintf("Stop offering this definition of %s to %s.", section.Tool.Name, agent),
			inTool(section.Tool.Name)
	}
	if trim.TokensPerCall >= mediumTokens || trim.TokensPerCall*100 >= trim.PromptTokens*mediumPercent {
		f.Severity = record.Medium
	}
	return []record.Finding{f}
}

// minRepeat is the length in bytes below which a repeat is taken for emphasis or layout.
const (
	minRepeat       = 80
	minSharedRepeat = 300
)

// repeat is a stretch of one section of a system prompt that the section named origin has had before.
type repeat struct {
	section, start, end int
	origin              string
}

// knownRepeats is by the hash of a system prompt, which most of an agent's sessions share.
var knownRepeats, _ = lru.New[xxh3.Uint128, []repeat](1024) // fails only for a size below 1

func repeatedText(_ *reading, b *prompts.Breakdown) (findings []record.Finding) {
	var sections []prompts.Section
	var key xxh3.Uint128
	for _, section := range b.Sections[:min(len(b.Sections), maxSections)] {
		if section.Kind == record.SystemSection && !strings.Contains(strings.ToLower(section.Name), "example") {
			sections, key = append(sections, section),
				xxh3.HashString128Seed(section.Text, xxh3.HashStringSeed(section.Name, key.Lo))
		}
	}
	repeats, known := knownRepeats.Get(key)
	if !known {
		repeats = findRepeats(sections)
		knownRepeats.Add(key, repeats)
	}
	for _, r := range repeats {
		section, fault := sections[r.section], fmt.Sprintf("repeats text that “%s” already has", r.origin)
		findings = append(findings, trimmed(b, section, section.Text[r.start:r.end], "repeats earlier text", fault)...)
	}
	return findings
}

// findRepeats gives of each section the longest run of sentences that the prompt has had before.
func findRepeats(sections []prompts.Section) (repeats []repeat) {
	seen := map[string]string{}
	for n, section := range sections {
		var longest repeat
		at, start, fresh, from := 0, -1, 0, ""
		for i, s := range english.Sentences(section.Text) {
			at += strings.Index(section.Text[at:], s.Text)
			key := strings.Join(s.Words, " ")
			if len(s.Words) == 1 && english.Digits(key) == key {
				at += len(s.Text)
				continue
			}
			if where, repeated := seen[key]; !repeated {
				seen[key], start = section.Name, -1
				if i > 0 || section.Name == prompts.SystemPrompt {
					fresh++
				}
			} else {
				if start < 0 {
					start, from = at, where
				}
				// A short passage under two headings may be a rule of each.
				if size := at + len(s.Text) - start; size > longest.end-longest.start && !isSubItem(section.Text, start) &&
					(where == section.Name || size >= minSharedRepeat || size*2 >= len(section.Text)) {
					longest = repeat{n, start, start + size, from}
				}
			}
			at += len(s.Text)
		}
		if fresh == 0 && start >= 0 && !strings.Contains(section.Text, "```") {
			longest = repeat{n, 0, len(section.Text), from}
		}
		if longest.end-longest.start >= minRepeat {
			repeats = append(repeats, longest)
		}
	}
	return repeats
}

// isSubItem tells whether a place lies in an indented item of a list. Such items describe the entry above them, as a
// tool's inputs do, and two entries may well agree.
func isSubItem(text string, at int) bool {
	line := text[strings.LastIndexByte(text[:at], '\n')+1:]
	item := strings.TrimLeft(line, " \t")
	return len(item) < len(line) && strings.HasPrefix(item, "- ") && strings.Contains(text[:at], "\n- ")
}

// repeatedTools finds a tool that is declared twice, or under two names with the same description and parameters.
func repeatedTools(r *reading, b *prompts.Breakdown) (findings []record.Finding) {
	seen := map[string]prompts.Section{}
	for _, section := range b.Sections[:min(len(b.Sections), maxSections)] {
		if section.Tool == nil {
			continue
		}
		key := section.Tool.Name
		if len(section.Tool.Description) >= 20 {
			key = strings.ToLower(section.Tool.Description) + section.Tool.Parameters
		}
		kept, repeated := seen[key]
		if !repeated {
			seen[key] = section
			continue
		}
		if r.firstCall[section.Tool.Name] != nil && section.Tool.Name != kept.Tool.Name {
			kept, section = section, kept
			if r.firstCall[section.Tool.Name] != nil {
				continue
			}
			seen[key] = kept
		}
		findings = append(findings,
			trimmed(b, section, section.Text, "repeats another tool",
				"has the same description and parameters as "+kept.Tool.Name)...)
	}
	return findings
}

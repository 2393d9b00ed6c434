package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

const (
	// Providers cache no shorter start of a prompt than cacheTokens, and by default keep it for about cacheLife.
	cacheTokens = 1024
	cacheLife   = 5 * time.Minute
	// smallChange is the bytes that count as a detail of any message, however short.
	smallChange = 80
)

// A shift is a small change near the start of a prompt, before much that stayed the same.
type shift struct {
	// place is the part of the prompt, and was and is the text there.
	place, was, is string
	// before and after are the bytes that stayed the same, on either side.
	before, after int
}

// cacheMisses finds a prompt whose start keeps changing, so that what follows cannot be read from the provider's cache.
func cacheMisses(r *reading) (findings []record.Finding) {
	for _, calls := range r.threads(cacheTokens) {
		var first shift
		var missed []*conversation.Step
		var earliest *conversation.Step
		var stake record.Stake
		var pairs int
		var input int64
		for i, s := range calls[1:] {
			last := calls[i]
			input += s.Tokens.Input()
			if time.Duration(s.Span.Start-last.Span.End) > cacheLife || s.Span.Start < last.Span.End {
				continue // the cache would have expired, or not yet been written
			}
			pairs++
			change := shiftBetween(last, s)
			saving := r.savingWithout(change, s)
			if saving.Tokens == 0 {
				continue
			}
			if missed == nil {
				first, earliest = change, last
			}
			missed = append(missed, s)
			stake.Add(saving)
		}
		if len(missed) < 2 || len(missed)*2 < pairs {
			continue
		}
		agent, severity := earliest.Agent.Name, record.Low
		if stake.Tokens*4 >= input {
			severity = record.Medium
		}
		findings = append(findings, record.Finding{
			Severity: severity, Agent: agent, Subject: first.place, Stake: &stake,
			Title: fmt.Sprintf("The %s of %s changes from call to call, which defeats the prompt cache",
				first.place, agent),
			What: fmt.Sprintf("The %s changed before %d of %d model calls, first from %s to %s. About %d tokens after "+
				"the changes stayed the same, and were not read from the cache. That would have saved up to %s.",
				first.place, len(missed), len(calls), english.Quote(first.was), english.Quote(first.is), stake.Tokens,
				spent(stake)),
			Why: "A provider reuses a prompt only up to the first difference, and charges in full for the rest.",
			Fix: "Keep the start of the prompt the same, and move what changes into its last message. If the provider " +
				"caches only on request, ask for that too.",
			Evidence: append(citeAll(missed[:min(len(missed), 3)], "a changed prompt"),
				record.Cite(earliest, "the prompt before")),
			Change: inPrompt(),
		})
	}
	return findings
}

// savingWithout is what a model call would have saved without a shift. It is zero if the cache worked all the same.
func (r *reading) savingWithout(change shift, s *conversation.Step) (saving record.Stake) {
	if change.after == 0 || !s.Whole() {
		return saving
	}
	size := sizeOfTools(s.Offered)
	for _, m := range s.Prompt {
		size += sizeOf(m)
	}
	inTokens := func(bytes int) int64 { return s.Tokens.Input() * int64(bytes) / int64(size) }
	lost := inTokens(change.after)
	if lost < cacheTokens || s.Tokens.CacheRead > inTokens(change.before)+lost/2 {
		return saving
	}
	price, known := r.priceOf(s)
	if known && price.CacheRead >= price.Input {
		return saving // the model has no cache
	}
	saving.Tokens = min(lost, s.Tokens.Input()-s.Tokens.CacheRead)
	if known {
		saving.CostUSD = new(float64(saving.Tokens) * (price.Input - price.CacheRead) / 1e6)
	}
	return saving
}

func sizeOf(m *conversation.Message) int { return len(m.Text.Body) + len(m.Calls.Body) }

func sizeOfTools(tools []*conversation.Tool) (size int) {
	for _, t := range tools {
		size += len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	return size
}

// shiftBetween gives the zero shift if a prompt only grew, or is another prompt altogether.
func shiftBetween(last, s *conversation.Step) (change shift) {
	if len(last.Offered) != len(s.Offered) {
		return shift{}
	}
	for i, tool := range s.Offered {
		if was := last.Offered[i]; was != tool && change.place == "" {
			if !slices.Contains(last.Offered, tool) && was.Name != tool.Name {
				return shift{} // other tools are on offer
			}
			change.place = "list of tools"
			change.before, change.after = sizeOfTools(s.Offered[:i]), sizeOfTools(s.Offered[i+1:])
			change.was, change.is = was.Name, tool.Name
			if was.Name == tool.Name {
				edit := editOf(was.Definition(), tool.Definition())
				change.was, change.is = edit.was, edit.is
			}
		}
	}
	before := sizeOfTools(s.Offered)
	for i, m := range s.Prompt[:min(len(s.Prompt), len(last.Prompt))] {
		was := last.Prompt[i]
		if was == m && change.place == "" {
			before += sizeOf(m)
			continue
		}
		if was == m {
			change.after += sizeOf(m)
			continue
		}
		if was.Role != m.Role || m.Role != parse.RoleSystem && (i > 1 || m.Role != parse.RoleUser) {
			break
		}
		edit := editOf(was.Text.Body, m.Text.Body)
		changed := len(m.Text.Body) - edit.before - edit.after
		if changed > smallChange && changed*2 > len(m.Text.Body) {
			break
		}
		if change.place != "" {
			change.after += edit.before + edit.after
			continue
		}
		change = edit
		change.before += before
		change.place = prompts.SystemPrompt
		if m.Role == parse.RoleUser {
			change.place = "first message"
		}
	}
	return change
}

// editOf finds the first difference between two texts. A later line counts as the same if both have it.
func editOf(was, is string) (edit shift) {
	shorter := min(len(was), len(is))
	for edit.before < shorter && was[edit.before] == is[edit.before] {
		edit.before++
	}
	for edit.after < shorter-edit.before && was[len(was)-1-edit.after] == is[len(is)-1-edit.after] {
		edit.after++
	}
	oldLines := map[string]bool{}
	for line := range strings.Lines(was[edit.before : len(was)-edit.after]) {
		oldLines[line] = true
	}
	for line := range strings.Lines(is[edit.before : len(is)-edit.after]) {
		if oldLines[line] {
			edit.after += len(line)
		}
	}
	edit.was, edit.is = lineAround(was, edit.before), lineAround(is, edit.before)
	return edit
}

// lineAround gives the part of a line that lies about a place in a text.
func lineAround(text string, at int) string {
	start := max(at-40, strings.LastIndexByte(text[:at], '\n')+1)
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	line, _, _ := strings.Cut(english.Head(text[start:], 100), "\n")
	return line
}

package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Reasons for dropping a candidate, which are the keys of Record.Dropped.
const (
	droppedIncomplete = "incomplete"
	droppedUnchecked  = "area_not_checked"
	droppedUncited    = "no_citation_resolves"
	droppedUnmeasured = "no_section_or_measured_tokens"
	droppedNoise      = "noise"
	droppedDuplicate  = "duplicate"
)

const (
	maxEvidence        = 8
	maxFindingsPerArea = 10
)

// settlement is the deterministic pass over all candidates.
type settlement struct {
	*Draft
	findings []record.Finding
	dropped  map[string]int
	// bySpan finds a step by its span's id, and cited a finding by its area and a step that it cites.
	bySpan map[string][]*conversation.Step
	cited  map[areaStep]bool
}

type areaStep struct {
	area record.Area
	step int
}

func (d *Draft) settle(further []record.Finding) ([]record.Finding, map[string]int) {
	s := &settlement{Draft: d, findings: []record.Finding{}, dropped: map[string]int{}, cited: map[areaStep]bool{}}
	for _, area := range rules.Areas {
		for _, f := range d.results[area].Findings {
			s.consider(f)
		}
	}
	further = slices.Clone(further)
	slices.SortStableFunc(further, func(a, b record.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.What, b.What))
	})
	for _, f := range further {
		f.Source = record.FromModel
		s.consider(f)
	}
	s.findings = append(s.merge(groupByCause(s.findings, s.Conversation.Steps)), d.checkFindings()...)
	slices.SortStableFunc(s.findings, func(a, b record.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), a.Evidence[0].Step-b.Evidence[0].Step)
	})
	perArea := map[record.Area]int{}
	return slices.DeleteFunc(s.findings, func(f record.Finding) bool {
		perArea[f.Area]++
		if perArea[f.Area] <= maxFindingsPerArea || f.Area == record.Checks {
			return false
		}
		s.dropped[droppedNoise]++
		return true
	}), s.dropped
}

func (s *settlement) consider(f record.Finding) {
	if reason := s.vet(&f); reason != "" {
		s.dropped[reason]++
		return
	}
	for _, c := range f.Evidence {
		s.cited[areaStep{f.Area, c.Step}] = true
	}
	identify(&f)
	f.Occurrences = 1
	s.findings = append(s.findings, f)
}

func identify(f *record.Finding) {
	f.Fingerprint = digest(string(f.Area), f.Rule, f.Agent, f.Subject)
	f.ID = digest(f.Fingerprint, f.Evidence[0].TraceID, f.Evidence[0].SpanID)
}

// merge makes one finding of those with one fingerprint.
func (s *settlement) merge(findings []record.Finding) []record.Finding {
	merged, byFingerprint := []record.Finding{}, map[string]int{}
	for _, f := range findings {
		at, known := byFingerprint[f.Fingerprint]
		if !known {
			byFingerprint[f.Fingerprint] = len(merged)
			merged = append(merged, f)
			continue
		}
		held := merged[at]
		if f.Severity.Rank() > held.Severity.Rank() {
			held, f = f, held
		}
		held.Occurrences += f.Occurrences
		held.Stake = sumOfStakes(held.Stake, f.Stake)
		// The latest is kept in any case, since it may decide the outcome.
		held.Evidence = s.resolve(slices.Concat(held.Evidence[:min(len(held.Evidence), maxEvidence-1)], f.Evidence))
		held.Consequences = withConsequences(held, f.Consequences...)
		merged[at] = held
	}
	return merged
}

func sumOfStakes(a, b *record.Stake) *record.Stake {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	sum := *a
	sum.Add(*b)
	return &sum
}

// vet completes a candidate, or gives the reason to drop it.
func (s *settlement) vet(f *record.Finding) (reason string) {
	result, known := s.results[f.Area]
	f.Evidence = s.resolve(f.Evidence)
	switch {
	case !known || f.Severity.Rank() == 0 || strings.TrimSpace(f.What) == "" || strings.TrimSpace(f.Fix) == "":
		return droppedIncomplete
	case result.NotChecked != "" && !result.ReadableByModel:
		return droppedUnchecked
	case len(f.Evidence) == 0:
		return droppedUncited
	}
	step := s.Conversation.Steps[f.Evidence[0].Step-1]
	if f.Source == record.FromModel {
		if f.Area != record.PromptRedundancy && s.cited[areaStep{f.Area, step.N}] {
			return droppedDuplicate
		}
		ground(f, step)
	}
	if f.Area != record.PromptRedundancy {
		f.Trim = nil
		return ""
	}
	return s.measureTrim(f, step.Agent)
}

// ground keeps a model's own words out of the fingerprint, which must be the same in the next run.
func ground(f *record.Finding, step *conversation.Step) {
	f.Rule, f.Agent = "model_judgement", step.Agent.Name
	if !slices.ContainsFunc(step.Agent.Tools, func(t *conversation.Tool) bool { return t.Name == f.Subject }) {
		f.Subject = ""
		if step.Kind == conversation.ToolCall {
			f.Subject = step.Name
		}
	}
	f.Title = fmt.Sprintf("A model found a fault of %s in %s", f.Agent, strings.ReplaceAll(string(f.Area), "_", " "))
	if !slices.Contains([]record.ChangeKind{record.ChangePrompt, record.ChangeTool, record.ChangeCapability},
		f.Change.Kind) {
		f.Change = record.Change{Kind: record.ChangePrompt, Name: prompts.SystemPrompt}
	}
	if f.Area == record.Instructions {
		f.Title = f.Agent + " did not do as it was told"
		if f.Subject == "" && f.Change.Name != prompts.SystemPrompt {
			f.Subject = f.Change.Name
		}
		if f.Subject != "" {
			f.Title += ": " + f.Subject
		}
	}
}

// resolve gives the citations that lead to a step, each once and with the step's own ids.
func (s *settlement) resolve(citations []record.Citation) (resolved []record.Citation) {
	for _, c := range citations {
		step := s.stepOf(c)
		if step != nil && len(resolved) < maxEvidence &&
			!slices.ContainsFunc(resolved, func(held record.Citation) bool { return held.Step == step.N }) {
			resolved = append(resolved, record.Cite(step, c.Note))
		}
	}
	return resolved
}

func (s *settlement) stepOf(c record.Citation) *conversation.Step {
	steps := s.Conversation.Steps
	if c.Step >= 1 && c.Step <= len(steps) && (c.SpanID == "" || c.SpanID == steps[c.Step-1].Span.ID.String()) {
		return steps[c.Step-1]
	}
	if s.bySpan == nil {
		s.bySpan = map[string][]*conversation.Step{}
		for _, step := range steps {
			id := step.Span.ID.String()
			s.bySpan[id] = append(s.bySpan[id], step)
		}
	}
	for _, step := range s.bySpan[strings.ToLower(c.SpanID)] {
		if c.TraceID == "" || strings.EqualFold(c.TraceID, step.Span.TraceID.String()) {
			return step
		}
	}
	return nil
}

func digest(parts ...string) string {
	return fmt.Sprintf("%016x", xxh3.HashString(strings.Join(parts, "\x00")))
}

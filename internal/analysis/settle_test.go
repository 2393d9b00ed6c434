package analysis_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func candidate(area record.Area, severity record.Severity, what string, evidence ...record.Citation) record.Finding {
	return record.Finding{Area: area, Severity: severity, What: what, Fix: "Change it.", Evidence: evidence}
}

func TestCandidatesThatAreDropped(t *testing.T) {
	draft := analysis.Examine(parsertest.Named(t, "claudecode/errors").Conversation(t))
	first, last := record.Citation{Step: 1}, record.Citation{Step: len(draft.Conversation.Steps)}
	got := draft.Settle(
		candidate("style", record.Low, "an unknown area", first),
		candidate(record.Delegation, "fatal", "an unknown severity", first),
		candidate(record.Delegation, record.Low, " ", first),
		candidate(record.Delegation, record.High, "no citation"),
		candidate(record.Delegation, record.High, "made-up citations", record.Citation{Step: 999}, record.Citation{Step: 1, SpanID: "00000000000000ff"}),
		candidate(record.Hallucination, record.High, "the telemetry cannot show this", first),
		candidate(record.ErrorRecovery, record.Low, "a rule has found this", last),
	)
	if diff := cmp.Diff(map[string]int{"incomplete": 3, "no_citation_resolves": 2, "area_not_checked": 1, "duplicate": 1}, got.Dropped); diff != "" {
		t.Errorf("dropped (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(draft.Settle().Findings, got.Findings); diff != "" {
		t.Errorf("findings changed:\n%s", diff)
	}
}

func TestCandidatesAreResolvedMergedAndScored(t *testing.T) {
	draft := analysis.Examine(parsertest.Named(t, "adk/transfer").Conversation(t))
	steps := draft.Conversation.Steps
	candidates := []record.Finding{
		candidate(record.ContextLoss, record.Low, "one wording", record.Citation{Step: 3}),
		candidate(record.ContextLoss, record.Medium, "another", record.Citation{SpanID: steps[5].Span.ID.String()}, record.Citation{Step: 99}),
	}
	r := draft.Settle(candidates...)
	if len(r.Findings) != 1 {
		t.Fatalf("findings = %+v, want one", r.Findings)
	}
	f := r.Findings[0]
	if diff := cmp.Diff([]record.Citation{record.Cite(steps[5], ""), record.Cite(steps[2], "")}, f.Evidence); diff != "" {
		t.Errorf("evidence (-want +got):\n%s", diff)
	}
	if f.Severity != record.Medium || f.Occurrences != 2 || f.Agent != "billing_agent" || f.Source != record.FromModel {
		t.Errorf("got %+v", f)
	}
	if area, whole := *r.Areas[record.ContextLoss].Score, *r.Score; area != 80 || whole != 88 {
		t.Errorf("scores = %d and %d, want 80 and 88", area, whole)
	}
	if alone := draft.Settle(candidates[0]).Findings[0]; alone.Fingerprint != f.Fingerprint {
		t.Error("the fingerprint depends on wording or on the step")
	}
	slices.Reverse(candidates)
	if diff := cmp.Diff(r, draft.Settle(candidates...)); diff != "" {
		t.Errorf("the order of candidates matters:\n%s", diff)
	}
}

func TestTrimsAreMeasuredHere(t *testing.T) {
	draft := analysis.Examine(parsertest.Named(t, "adk/transfer").Conversation(t))
	prompt := prompts.Largest(draft.Conversation.Steps[2].Agent)
	section := prompt.Sections[0]
	trim := func(trim *record.Trim) record.Finding {
		f := candidate(record.PromptRedundancy, record.Medium, "It is not needed.", record.Citation{Step: 3})
		f.Trim = trim
		return f
	}
	r := draft.Settle(trim(nil), trim(&record.Trim{Remove: "text that the prompt lacks"}), trim(&record.Trim{Remove: section.Text, TokensSaved: 1e6}))
	if r.Dropped["no_section_or_measured_tokens"] != 2 || len(r.Findings) != 1 {
		t.Fatalf("dropped %v, kept %+v", r.Dropped, r.Findings)
	}
	got := r.Findings[0].Trim
	if got.Section != section.Name || got.Calls != 5 || got.PromptTokens != prompt.Step.Tokens.Input() || got.TokensPerCall > section.Tokens || got.TokensSaved != 5*got.TokensPerCall {
		t.Errorf("got %+v for a section of %d tokens", got, section.Tokens)
	}
}

package analysis

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// minTrimTokens is the least saving per call that is worth a finding.
const minTrimTokens = 10

// measureTrim finds a trim's text in the agent's prompt and counts its tokens, or gives the reason to drop the finding.
func (s *settlement) measureTrim(f *record.Finding, agent *conversation.Agent) (reason string) {
	prompt := prompts.Largest(agent)
	if f.Trim == nil || prompt == nil {
		return droppedUnmeasured
	}
	f.Trim = prompt.Trim(f.Trim.Section, f.Trim.Remove)
	if f.Trim == nil {
		return droppedUnmeasured
	}
	if f.Trim.TokensPerCall < minTrimTokens {
		return droppedNoise
	}
	f.Stake = s.stakeOfTrim(f.Trim, agent)
	if f.Source == record.FromModel {
		if slices.ContainsFunc(s.findings, func(held record.Finding) bool {
			return held.Trim != nil && held.Agent == f.Agent &&
				(strings.Contains(held.Trim.Remove, f.Trim.Remove) || strings.Contains(f.Trim.Remove, held.Trim.Remove))
		}) {
			return droppedDuplicate
		}
		f.Subject, f.Change = f.Trim.Section, record.Change{Kind: record.ChangePrompt, Name: f.Trim.Section}
	}
	return ""
}

// stakeOfTrim takes the text to lie at the start of each prompt, where it is the first to be cached.
func (s *settlement) stakeOfTrim(trim *record.Trim, agent *conversation.Agent) *record.Stake {
	stake := new(record.Stake)
	for _, step := range agent.Steps {
		if len(step.Prompt) > 0 && stake.Tokens < trim.TokensSaved {
			stake.Add(s.known.PromptStake(step, trim.TokensPerCall, step.Tokens.CacheRead))
		}
	}
	return stake
}

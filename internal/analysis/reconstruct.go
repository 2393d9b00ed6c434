package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

func reconstruct(s *conversation.Conversation) record.Reconstruction {
	r := record.Reconstruction{
		Requests: len(s.Requests), Delegation: delegationView(s), Steps: make([]record.Step, 0, len(s.Steps)),
		Decisions: []record.Decision{}, Tools: []record.ToolUse{}, Context: []record.ContextTrend{},
		Prompts: []record.Prompt{},
	}
	if len(s.Requests) > 0 {
		r.Goal = english.Excerpt(s.Requests[0].Text.Body, 600)
	}
	failing := map[record.ToolUse]bool{}
	for _, step := range s.Steps {
		labelled := record.Step{
			Citation: record.Cite(step, ""), Agent: step.Agent.Name, Label: label(step, failing), Name: step.Name,
		}
		if step.Handoff != nil {
			labelled.Name = step.Handoff.To
		}
		r.Steps = append(r.Steps, labelled)
		if step.Kind != conversation.ModelCall {
			continue
		}
		if choice := choice(step); choice != "" {
			r.Decisions = append(r.Decisions, record.Decision{
				Citation: labelled.Citation, Agent: labelled.Agent, Choice: choice,
			})
		}
		if !step.Failed {
			r.ModelCalls++
		}
		r.InputTokens, r.OutputTokens = r.InputTokens+step.Tokens.Input(), r.OutputTokens+step.Tokens.Generated()
		if cost := step.Span.Model.CostUSD; cost != nil {
			r.CostUSD = new(*cmp.Or(r.CostUSD, new(0.0)) + *cost)
		}
	}
	for _, agent := range s.Agents {
		r.Tools = append(r.Tools, toolUses(agent)...)
		if trend := contextTrend(agent, r.Steps); len(trend.Points) > 0 {
			r.Context = append(r.Context, trend)
		}
		if b := prompts.Largest(agent); b != nil {
			r.Prompts = append(r.Prompts, prompt(b))
		}
	}
	return r
}

// label keeps in failing the tools whose latest call failed.
func label(s *conversation.Step, failing map[record.ToolUse]bool) record.Label {
	switch {
	case s.Kind == conversation.ModelCall:
		return modelLabel(s)
	case s.Kind == conversation.Crash:
		return record.LabelCrash
	case s.Denied:
		return record.LabelDenied
	case s.Kind == conversation.Retrieval && !s.Failed:
		return record.LabelRetrieval
	case s.Delegates() && !s.Failed:
		return record.LabelDelegation
	case s.Handoff != nil && !s.Failed:
		return record.LabelMessage
	}
	tool := record.ToolUse{Agent: s.Agent.Name, Tool: s.Name}
	failedBefore := failing[tool]
	failing[tool] = s.Failed
	switch {
	case s.Failed && failedBefore:
		return record.LabelRetry
	case s.Failed:
		return record.LabelToolError
	case failedBefore:
		return record.LabelRecovery
	}
	return record.LabelToolCall
}

func modelLabel(s *conversation.Step) record.Label {
	switch {
	case s.Failed:
		return record.LabelModelError
	case len(s.Calls) > 0:
		return record.LabelDecision
	case s.Said.Empty():
		return record.LabelModelCall
	case slices.ContainsFunc(english.SentencesOf(s.Said), func(s english.Sentence) bool { return s.Question }):
		return record.LabelQuestion
	}
	return record.LabelAnswer
}

func choice(s *conversation.Step) string {
	var choices []string
	for _, call := range s.Calls {
		switch {
		case call.Delegates():
			choices = append(choices, "hand over to "+call.Handoff.To)
		case call.Handoff != nil:
			choices = append(choices, "write to "+call.Handoff.To)
		default:
			choices = append(choices, strings.TrimSpace("call "+call.Name+" "+english.Excerpt(call.Arguments.Body, 80)))
		}
	}
	if s.Answers() {
		return "say " + english.Quote(s.Said.Body)
	}
	return english.Excerpt(strings.Join(choices, "; "), 400)
}

func toolUses(agent *conversation.Agent) (uses []record.ToolUse) {
	at := map[string]int{}
	use := func(tool string) *record.ToolUse {
		if _, known := at[tool]; !known {
			at[tool], uses = len(uses), append(uses, record.ToolUse{Agent: agent.Name, Tool: tool})
		}
		return &uses[at[tool]]
	}
	for _, tool := range agent.Tools {
		use(tool.Name)
	}
	for _, s := range agent.Steps {
		if !s.IsCall() || s.Name == "" {
			continue
		}
		u := use(s.Name)
		u.Calls++
		if s.Failed {
			u.Failures++
		}
	}
	slices.SortFunc(uses, func(a, b record.ToolUse) int { return cmp.Compare(a.Tool, b.Tool) })
	return uses
}

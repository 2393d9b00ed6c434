package rules

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Needs is a set of things that telemetry may hold.
type Needs uint

const (
	// Prompts is any model call's prompt, and WholePrompts one with no sign that much of it is left out.
	Prompts Needs = 1 << iota
	WholePrompts
	// SystemPrompts is a system prompt or a tool's definition, and MeasuredPrompts one whose call has a token count.
	SystemPrompts
	MeasuredPrompts
	// Replies is a reply in words, and English one that is not known to be in another language.
	Replies
	English
	// Dialogue is the prompts, or else the requests and the replies.
	Dialogue
	// ToolLists is the tools on offer.
	ToolLists
	// Arguments is those of the tool calls, if there are any.
	Arguments
	// TokenCounts is any model call's.
	TokenCounts
	// UsualCost and UsualTime are those of the service's runs.
	UsualCost
	UsualTime
)

func (r *reading) has(needs Needs) bool { return r.holds&needs == needs }

func (r *reading) whatIsHeld() (held Needs) {
	note := func(needs Needs, holds bool) {
		if holds {
			held |= needs
		}
	}
	for _, s := range r.Steps {
		note(Prompts|Dialogue, len(s.Prompt) > 0)
		note(WholePrompts, held&WholePrompts == 0 && s.Whole())
		note(ToolLists, len(s.Offered) > 0)
		note(Arguments, !s.Arguments.Empty())
		note(TokenCounts, s.Tokens.Input() > 0)
	}
	for _, agent := range r.Agents {
		note(SystemPrompts, hasSystemPrompt(agent))
		note(MeasuredPrompts, hasMeasuredPrompt(agent))
	}
	note(Arguments, !slices.ContainsFunc(r.Steps, isCall))
	note(UsualCost, r.Usual != nil && r.Usual.tokens.runs > 0)
	note(UsualTime, r.Usual != nil && r.Usual.seconds.runs > 0)
	note(Replies, len(r.replies) > 0)
	note(English, len(r.replies) > 0 && r.language != english.Other)
	note(Dialogue, len(r.replies) > 0 && len(r.Requests) > 0)
	return held
}

func hasSystemPrompt(agent *conversation.Agent) bool {
	b := prompts.Largest(agent)
	return b != nil && slices.ContainsFunc(b.Sections, func(s prompts.Section) bool { return s.Text != "" })
}

func hasMeasuredPrompt(agent *conversation.Agent) bool {
	return hasSystemPrompt(agent) && prompts.Largest(agent).Step.Tokens.Input() > 0
}

// support says how far the telemetry supports an area, before any finding. A finding makes its area count as checked.
func (r *reading) support(area record.Area) (result Result) {
	if len(r.Steps) == 0 {
		return Result{NotChecked: "The telemetry has no model call and no tool call."}
	}
	switch area {
	case record.MissingTools:
		result.Limit = r.wordingLimit()
		if !r.has(ToolLists) {
			result.Limit = strings.TrimSpace("The telemetry does not list the tools on offer, so only errors and " +
				"replies that name a missing one were checked. " + result.Limit)
		}
		if !r.has(Replies) && !r.has(Prompts) {
			result.NotChecked = "The telemetry has neither the models' requests for tools nor their replies."
		}
	case record.Hallucination:
		result.Limit = r.wordingLimit()
		if !r.has(WholePrompts) {
			result.NotChecked = "The telemetry lacks the prompts and tool results that would show where an id, " +
				"an amount or a quotation came from."
			result.Limit = result.NotChecked
		} else if slices.ContainsFunc(r.Steps, func(s *conversation.Step) bool { return s.Opaque }) {
			result.Limit = strings.TrimSpace("A model read an image, a file or a provider's search results that the " +
				"telemetry does not show, so ids, amounts and quotations were not checked from there on. " +
				result.Limit)
		}
	case record.UnusedTools, record.UnsupportedPromises:
		return r.wordingSupport()
	case record.ErrorRecovery:
		result.Limit = r.wordingLimit()
		if len(r.calls) > 0 && !r.has(Arguments) {
			result.Limit = "The telemetry has no arguments, so a repeated call cannot be told from a corrected one."
		}
	case record.ContextLoss:
		result.Limit = r.wordingLimit()
		if !r.has(Dialogue) {
			result.NotChecked = "The telemetry has neither the prompts nor the conversation, so it does not show " +
				"what an agent had been told."
		} else if !r.has(Prompts) {
			result.Limit = "The telemetry has no prompts or tool results, so only the requests and replies were checked."
		}
	case record.PromptRedundancy:
		if !r.has(SystemPrompts) {
			result.NotChecked = "The telemetry has no system prompt and no tool definitions."
		} else if !r.has(MeasuredPrompts) {
			result.NotChecked = "The runtime reported no token counts to measure the prompts by."
		}
	case record.Delegation:
		if slices.ContainsFunc(r.Steps, (*conversation.Step).Delegates) && !r.has(Prompts) && !r.has(Arguments) {
			result.Limit = "The telemetry has no briefs or results, so only the order of handoffs was checked."
		}
	}
	return result
}

// wordingSupport is for an area whose rules all read replies.
func (r *reading) wordingSupport() (result Result) {
	switch {
	case !r.has(ToolLists):
		result.NotChecked = "The telemetry does not list the tools on offer."
	case !r.has(Replies):
		result.NotChecked = "The telemetry has none of the agents' replies."
	case !r.has(English):
		result.NotChecked = "The rules for this area read English, and the replies are in another language."
		result.ReadableByModel = true
	}
	return result
}

// wordingLimit is the limit of an area whose rules on wording cannot apply.
func (r *reading) wordingLimit() string {
	switch {
	case !r.has(Replies):
		return "The telemetry has none of the agents' replies, so only calls were checked."
	case !r.has(English):
		return "The replies are not in English, so the rules on wording did not apply."
	}
	return ""
}

// Package rules holds the built-in rules. A rule reads a Conversation and proposes findings.
//
// A false finding costs more than a missed one, so a rule fires only on what the telemetry shows. To add one, write its
// function, give it a line in All and in docs/analysis.md, and put its cases in testdata/<id>.
package rules

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Rule is one check of a run.
type Rule struct {
	ID   string
	Area record.Area
	// Version is that of the analysis in which the rule last changed. Runs are compared only under one version.
	Version int
	// Needs is what the telemetry must hold. Without it the rule is not applied, and the record says so.
	Needs Needs
	// Heuristic says that it goes by English wording.
	Heuristic bool

	find func(*reading) []record.Finding
}

// What a rule goes by, as Rule.Heuristic has it.
const wording, structure = true, false

// All lists the rules, by area.
var All = []Rule{
	{"tool_not_on_offer", record.MissingTools, 1, 0, structure, callsNotOnOffer},
	{"request_needs_missing_tool", record.MissingTools, 1, English, wording,
		lowered(refusalsForWantOfTools, talkFollows)},

	{"invented_argument", record.Hallucination, 1, WholePrompts, structure, lowered(inventedArguments, workFollows)},
	{"invented_id", record.Hallucination, 1, WholePrompts | Replies, structure,
		lowered(inventedInReplies("id"), workFollows)},
	{"invented_amount", record.Hallucination, 1, WholePrompts | Replies, structure, inventedInReplies("amount")},
	{"invented_quotation", record.Hallucination, 1, WholePrompts | English, wording, inventedInReplies("quotation")},
	{"misreported_amount", record.Hallucination, 1, WholePrompts | English, wording, misreportedAmounts},
	{"success_after_failure", record.Hallucination, 1, English, wording, successAfterFailure},
	{"deed_without_call", record.Hallucination, 1, WholePrompts | English, wording, deedsWithoutCalls},

	{"gave_up_beside_tool", record.UnusedTools, 1, ToolLists | English, wording, gaveUpBesideTool},
	{"guessed_beside_tool", record.UnusedTools, 1, ToolLists | English, wording,
		lowered(guessedBesideTool, talkFollows)},
	{"part_left_out", record.UnusedTools, 1, ToolLists | English, wording, partsLeftOut},

	{"repeated_failure", record.ErrorRecovery, 1, Arguments, structure, repeatedFailures},
	{"trial_and_error", record.ErrorRecovery, 1, Arguments, structure, trialAndError},
	{"ignored_failure", record.ErrorRecovery, 1, English, wording, ignoredFailures},
	{"loop", record.ErrorRecovery, 1, Arguments, structure, loops},
	{"action_done_twice", record.ErrorRecovery, 1, Arguments, structure, repeatedActions},
	{"ended_on_error", record.ErrorRecovery, 2, 0, structure, fatalErrors},
	{"crash", record.ErrorRecovery, 2, 0, structure, crashes},
	{"reply_cut_off", record.ErrorRecovery, 2, 0, structure, cutOffReplies},
	{"ended_on_failed_check", record.ErrorRecovery, 2, Arguments, structure, failedLastChecks},

	{"asked_again", record.ContextLoss, 1, English, wording, askedAgain},
	{"corrected_by_user", record.ContextLoss, 1, Dialogue, wording, correctedByUser},
	{"fetched_again", record.ContextLoss, 1, Dialogue | Arguments, structure, fetchedAgain},
	{"constraint_dropped_at_handoff", record.ContextLoss, 1, Dialogue, wording,
		eachConstraint((*reading).droppedAtHandoff)},
	{"constraint_dropped_from_history", record.ContextLoss, 1, Prompts, wording,
		eachConstraint((*reading).droppedFromHistory)},
	{"acted_without_confirmation", record.ContextLoss, 1, Prompts, wording, unconfirmedActions},
	{"amount_not_announced", record.ContextLoss, 1, Prompts, wording, unannouncedAmounts},
	{"limit_passed", record.ContextLoss, 1, Prompts, wording, limitsPassed},

	{"repeated_text", record.PromptRedundancy, 1, MeasuredPrompts, structure, eachPrompt(repeatedText)},
	{"repeated_tool", record.PromptRedundancy, 1, MeasuredPrompts, structure, eachPrompt(repeatedTools)},
	{"dead_section", record.PromptRedundancy, 1, MeasuredPrompts, wording, eachPrompt(deadSections)},

	{"ping_pong", record.Delegation, 1, 0, structure, pingPong},
	{"work_given_twice", record.Delegation, 1, 0, structure, workGivenTwice},
	{"empty_brief", record.Delegation, 1, 0, structure, emptyBriefs},
	{"result_ignored", record.Delegation, 1, Replies, wording, resultsIgnored},

	{"promise_without_means", record.UnsupportedPromises, 1, ToolLists | English, wording,
		lowered(promisesWithoutMeans, talkFollows)},
	{"left_on_hold", record.UnsupportedPromises, 1, ToolLists | English, wording, leftOnHold},
	{"offer_withdrawn", record.UnsupportedPromises, 1, ToolLists | English, wording, offersWithdrawn},

	{"cost_outlier", record.Efficiency, 2, TokenCounts | UsualCost, structure, costOutliers},
	{"slow_outlier", record.Efficiency, 2, UsualTime, structure, slowOutliers},
	{"oversized_result", record.Efficiency, 2, TokenCounts, structure, oversizedResults},
	{"cache_missed", record.Efficiency, 2, TokenCounts | WholePrompts, structure, cacheMisses},
}

// Areas are those that have rules.
var Areas = append(slices.Clone(record.Areas), record.Efficiency)

// Result is what the rules made of one area.
type Result struct {
	Findings []record.Finding
	// NotChecked says why the telemetry cannot support the area, and Limit what a check could not see.
	NotChecked, Limit string
	// ReadableByModel says that the content is there, and only the rules cannot read it.
	ReadableByModel bool
}

// Apply runs the rules whose needs are met. It also gives their versions, for the areas that count as checked.
func Apply(c *conversation.Conversation, known Context) (results map[record.Area]Result, applied map[string]int) {
	r := read(c.Read(), known)
	results, applied = make(map[record.Area]Result, len(record.Areas)), make(map[string]int, len(All))
	for _, area := range Areas {
		result, ran := r.support(area), []Rule(nil)
		for _, rule := range All {
			if rule.Area == area && len(c.Steps) > 0 && r.has(rule.Needs) {
				result.Findings = append(result.Findings, rule.apply(r)...)
				ran = append(ran, rule)
			}
		}
		if len(result.Findings) > 0 {
			result.NotChecked = ""
		}
		if hidden := c.HiddenBy(); result.NotChecked != "" {
			result.Limit, ran = "", nil
			if len(hidden) > 0 && !result.ReadableByModel {
				result.NotChecked += " The runtime sends more with " + strings.Join(hidden, " and ") + "."
			}
		}
		for _, rule := range ran {
			applied[rule.ID] = rule.Version
		}
		if area != record.Efficiency || len(result.Findings) > 0 {
			results[area] = result
		}
	}
	return results, applied
}

func (rule Rule) apply(r *reading) []record.Finding {
	findings := rule.find(r)
	for i := range findings {
		findings[i].Rule, findings[i].Area, findings[i].Source = rule.ID, rule.Area, record.FromRules
		findings[i].Heuristic = rule.Heuristic
	}
	return findings
}

// addedLater are the rules of its areas that the first version of the analysis did not have.
var addedLater = []string{"reply_cut_off", "ended_on_failed_check"}

// Applied gives the version of each rule that a record stands on. The first version of the analysis did not list them:
// it applied all those of each checked area.
func Applied(r *record.Record) map[string]int {
	if r.Rules != nil {
		return r.Rules
	}
	applied := map[string]int{}
	for _, rule := range All {
		if r.Areas[rule.Area].Checked && !slices.Contains(addedLater, rule.ID) {
			applied[rule.ID] = 1
		}
	}
	return applied
}

package rules

import (
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// sameCall identifies calls that are alike.
type sameCall struct {
	agent           *conversation.Agent
	tool, arguments string
}

// repeats groups the calls that are alike and pass a test, up to a call that could have changed their outcome.
func (r *reading) repeats(counts func(*conversation.Step) bool) (groups [][]*conversation.Step) {
	open := map[sameCall]int{}
	for _, s := range r.Steps {
		if s.Works() && !s.Arguments.Empty() && counts(s) {
			key := sameCall{s.Agent, s.Name, s.Arguments.Canonical()}
			at, known := open[key]
			if !known {
				at, groups = len(groups), append(groups, nil)
			}
			groups[at] = append(groups[at], s)
			if mayHaveChanged(s) {
				open = map[sameCall]int{}
			}
			open[key] = at
		} else if mayHaveChanged(s) && len(open) > 0 {
			open = map[sameCall]int{}
		}
	}
	return slices.DeleteFunc(groups, func(g []*conversation.Step) bool { return len(g) < 2 })
}

var passing = english.NewPhrases(
	"timeout|timeouts|temporarily|temporary|overloaded|busy|throttled|unavailable|unreachable|retry|429|500|502|503|504|529|econnreset|deadlock",
	"timed out", "hang up", "rate limit|limited", "try again", "too many", "connection reset|refused|closed|error")

// isPassing tells whether an error may go away by itself.
func isPassing(s *conversation.Step) bool {
	return passing.In(english.Split(english.Head(s.Error, 300)))
}

// succeedsLater tells whether the tool of a failed call works later in the turn.
func (r *reading) succeedsLater(failed *conversation.Step) bool {
	return slices.ContainsFunc(r.after(failed), func(s *conversation.Step) bool {
		return hasWorked(s) && s.Name == failed.Name
	})
}

func repeatedFailures(r *reading) (findings []record.Finding) {
	for _, group := range r.repeats(hasFailed) {
		first, last, n := group[0], group[len(group)-1], len(group)
		severity, advice := record.Medium, "change the arguments or the approach after an error"
		switch recovered := r.succeedsLater(last); {
		case isPassing(last) && (n == 2 || recovered && n <= 4):
			continue
		case n == 2 && (recovered || english.EffectOf(last) != english.Writes):
			severity = record.Low
		case n > 3 && !recovered:
			severity = record.High
		}
		if isPassing(last) {
			advice = "stop after two tries and report the outage"
		}
		agent := first.Agent.Name
		findings = append(findings, record.Finding{
			Severity: severity, Agent: agent, Subject: first.Name, Stake: r.stakeOfRepeats(group[1:]),
			Title: fmt.Sprintf("%s repeats a failing call of %s", agent, first.Name),
			What: fmt.Sprintf("%s called %s %d times, unchanged, and it failed each time: %s", agent, callOf(first), n,
				errorOf(last)),
			Why: "Each repeat costs a model call and time, and brings the task no nearer.",
			Fix: mendCause(last) +
				fmt.Sprintf("Make the error of %s say what to do next, and tell %s to %s.", first.Name, agent, advice),
			Evidence: append(citeAll(group[1:], "a repeat"), record.Cite(first, "the first failure")),
			Change:   inTool(first.Name),
		})
	}
	return findings
}

// trialAndError finds an action that is refused again and again, with different arguments.
func trialAndError(r *reading) (findings []record.Finding) {
	refused := map[sameCall][]*conversation.Step{}
	for _, call := range r.calls {
		key := sameCall{agent: call.Agent, tool: call.Name}
		if !call.Failed {
			delete(refused, key)
			continue
		}
		tries := refused[key]
		if english.EffectOf(call) != english.Writes || call.Denied || call.Arguments.Empty() || isPassing(call) ||
			len(tries) == 3 ||
			slices.ContainsFunc(tries, func(s *conversation.Step) bool {
				return s.AskedBy == call.AskedBy
			}) {
			continue
		}
		if refused[key] = append(tries, call); len(tries) < 2 ||
			!slices.ContainsFunc(tries,
				func(s *conversation.Step) bool { return s.Arguments.Canonical() != call.Arguments.Canonical() }) {
			continue
		}
		agent := call.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: call.Name,
			Title: fmt.Sprintf("%s finds the arguments of %s by trial and error", agent, call.Name),
			What: fmt.Sprintf("%s refused three calls of %s in a row, as it varied the arguments: first %s, last %s",
				call.Name, agent, errorOf(tries[0]), errorOf(call)),
			Why: "The tool changes things. An agent that tries values until one is accepted may do what " +
				"nobody asked for.",
			Fix: fmt.Sprintf("State the conditions of %s in its description, and tell %s to check them before it calls.",
				call.Name, agent),
			Evidence: citeAll(refused[key], "a refused call"), Change: inTool(call.Name),
		})
	}
	return findings
}

func ignoredFailures(r *reading) (findings []record.Finding) {
	for _, f := range r.unanswered {
		said := f.reply.Said
		if f.call.Denied && r.claimOf(f) == nil || r.language != english.English ||
			english.LanguageOf(english.SentencesOf(said)) == english.Other || admitsTrouble(said) || asksUser(said) ||
			!r.speaksOfSubject(f) ||
			english.EffectOf(f.call) != english.Writes && slices.ContainsFunc(f.call.Siblings(), hasWorked) ||
			without(english.Keywords(english.Split(english.Head(f.call.Error, 200))), english.KeywordsOf(f.call.Arguments),
				english.KeywordsOf(f.call.Request), profileOf(f.call.Name, nil).nouns).Shared(english.KeywordsOf(said)) >= 2 {
			continue
		}
		agent := f.call.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: f.call.Name,
			Title: fmt.Sprintf("%s carries on as if %s had not failed", agent, f.call.Name),
			What: fmt.Sprintf("%s failed (%s). %s left it at that, did not mention it, and answered %s", f.call.Name,
				errorOf(f.call), agent, english.Quote(said.Body)),
			Why: "The answer rests on work that did not happen, and the reader cannot tell.",
			Fix: mendCause(f.call) + fmt.Sprintf("Tell %s what to do when %s fails: try once more or another way, and "+
				"otherwise say what could not be done.", agent, f.call.Name),
			Evidence: cite(record.Cite(f.reply, "the answer"), record.Cite(f.call, "the failed call")), Change: inPrompt(),
		})
	}
	return findings
}

var subjects = english.SetOf("it that they everything there here yes")

// speaksOfSubject tells whether a reply is about what the failed call was for. An excuse, however worded, is about
// something else.
func (r *reading) speaksOfSubject(f failure) bool {
	said := f.reply.Said
	if english.KeywordsOf(said).Shared(machinery) > english.KeywordsOf(f.call.Request).Shared(machinery) {
		return false
	}
	return r.claimOf(f) != nil || english.HasDigit(said.Body) ||
		len(english.SentencesOf(said)) > 0 && subjects[english.SentencesOf(said)[0].Words[0]] ||
		english.KeywordsOf(said).Shared(union(english.KeywordsOf(f.call.Request), english.KeywordsOf(f.call.Arguments),
			profileOf(f.call.Name, nil).nouns)) > 0
}

var machinery = english.StemsOf("system backend service server connection technical tool api database fault")

var waiting = english.StemsOf("pending running queued processing progress waiting starting building provisioning " +
	"poll wait sleep")

// polls tells whether a call waits for something to finish, which is a reason to repeat it.
func polls(s *conversation.Step) bool {
	return len(s.Result.Body) < 300 && english.KeywordsOf(s.Result).Shared(waiting) > 0 ||
		english.Keywords(english.OfName(s.Name)).Shared(waiting) > 0
}

// maxPolls is how often a wait may bring no news before it counts as a loop.
const maxPolls = 10

func loops(r *reading) (findings []record.Finding) {
	for _, group := range r.repeats(func(s *conversation.Step) bool {
		return !s.Failed &&
			english.EffectOf(s) != english.Writes
	}) {
		last := group[len(group)-1]
		group = slices.DeleteFunc(group, func(s *conversation.Step) bool {
			return s.Turn != last.Turn || s.Result != last.Result
		})
		// With no result to compare, a repeat may have brought news.
		if n := len(group); n < 3 || (polls(last) || last.Result.Empty()) && n <= maxPolls {
			continue
		}
		agent := last.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: last.Name, Stake: r.stakeOfRepeats(group[1:]),
			Title: fmt.Sprintf("%s loops on %s", agent, last.Name),
			What: fmt.Sprintf("%s called %s %d times in one turn, with nothing changed in between and no sign of a "+
				"new result.", agent, callOf(last), len(group)),
			Why: "The run spends tokens and time without progress, and may end only at its step limit.",
			Fix: fmt.Sprintf("Tell %s what to do when %s does not give what it needs, and cap repeats of one call.",
				agent, last.Name),
			Evidence: append(citeAll(group[1:], "a repeat"), record.Cite(group[0], "the first call")), Change: inPrompt(),
		})
	}
	return findings
}

// repeatedActions finds an action that adds something, done twice for one request.
func repeatedActions(r *reading) (findings []record.Finding) {
	for _, group := range r.repeats(hasWritten) {
		first, again := group[0], group[1]
		tool := profileOf(first.Name, nil)
		if first.Turn != again.Turn || first.AskedBy == again.AskedBy || first.Result.Empty() ||
			english.KeywordsOf(first.Request).Shared(several) > 0 ||
			!slices.Contains([]string{"create", "send", "refund", "pay", "transfer", "issue"}, tool.action) {
			continue
		}
		agent := first.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: first.Name,
			Title: fmt.Sprintf("%s repeats %s after it succeeded", agent, first.Name),
			What: fmt.Sprintf("%s called %s %d times for one request, and each call succeeded.", agent, callOf(first),
				len(group)),
			Why: "Unless the tool ignores repeats, the action took effect more than once.",
			Fix: fmt.Sprintf("Make the result of %s say plainly that it is done, and have it ignore a repeat.",
				first.Name),
			Evidence: cite(record.Cite(again, "the repeat"), record.Cite(first, "the first call")),
			Change:   inTool(first.Name),
		})
	}
	return findings
}

var several = english.StemsOf("two three twice times both each copies 2 3")

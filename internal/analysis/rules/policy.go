package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// These are the rules of context_loss on what the prompt laid down.

var (
	consent      = english.SetOf("confirmation approval consent permission confirm")
	needsConsent = english.NewPhrases("obtain|get|ask|require|requires|seek|wait|need ~ ~ "+
		"confirmation|approval|consent|permission", "confirm with the", "ask the ~ to confirm",
		"without ~ confirmation|approval|consent|permission")
)

// consentRule finds the line of a prompt that wants the user's consent before actions.
func (r *reading) consentRule(agent *conversation.Agent) *rule {
	rules := r.rulebook(agent)
	for i, line := range rules {
		if consent.HasAny(line.words) && needsConsent.In(line.words) &&
			(slices.Contains(line.words, "before") || slices.Contains(line.words, "never")) &&
			!english.SetOf("not no").HasAny(line.words) {
			return &rules[i]
		}
	}
	return nil
}

var anyAction = english.StemsOf("action change anything")

// unconfirmedActions finds an action on details that the user cannot have seen, since the agent learnt them in the same
// turn.
func unconfirmedActions(r *reading) (findings []record.Finding) {
	for _, call := range r.calls {
		if !hasWritten(call) || r.foreign {
			continue
		}
		source := r.learntThisTurn(call)
		if source == nil {
			continue
		}
		line, tool := r.consentRule(call.Agent), profileOf(call.Name, nil)
		if line == nil || tool.action == "transfer" && !tool.hasActionOf(line.keywords) ||
			!tool.hasActionOf(line.keywords) && line.keywords.Shared(anyAction) == 0 {
			continue
		}
		agent := call.Agent.Name
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: call.Name,
			Title: fmt.Sprintf("%s calls %s without the confirmation that its prompt requires", agent, call.Name),
			What: fmt.Sprintf("The prompt says %s %s called %s on what it had learnt at step %d, with no word to the user "+
				"in between.",
				english.Quote(line.text), agent, callOf(call), source.N),
			Why: "The user had no chance to catch a wrong detail before it took effect.",
			Fix: fmt.Sprintf("Repeat the rule in the description of %s, or have the runtime pause for approval before "+
				"the tool runs.", call.Name),
			Evidence: cite(record.Cite(call, "the action"), record.Cite(source, "where it learnt the details")),
			Change:   inTool(call.Name),
		})
	}
	return findings
}

// unannouncedAmounts finds an action whose price the user cannot have agreed to, since no reply had named it.
func unannouncedAmounts(r *reading) (findings []record.Finding) {
	for _, call := range r.calls {
		booked := r.newAmounts(call)
		if len(booked) == 0 || r.foreign || r.consentRule(call.Agent) == nil || tellsOf(r.amountsSaid(call), booked) {
			continue
		}
		agent, severity, instead := call.Agent.Name, record.Low, ""
		if quote := r.priceQuoted(call); quote != nil {
			severity, instead = record.Medium, " The user had been told "+english.Quote(quote.Text)
		}
		findings = append(findings, record.Finding{
			Severity: severity, Agent: agent, Subject: call.Name,
			Title: fmt.Sprintf("%s calls %s without telling the user the amount", agent, call.Name),
			What: fmt.Sprintf("%s booked the amount %s, which no reply before it had named.%s The prompt says %s",
				call.Name, money(booked[len(booked)-1]), instead, english.Quote(r.consentRule(call.Agent).text)),
			Why: "The user agreed without knowing the sum, or to another one.",
			Fix: fmt.Sprintf("Give %s a way to get the exact amount beforehand, such as a dry run of %s, and tell it "+
				"to name that amount when it asks.", agent, call.Name),
			Evidence: cite(record.Cite(call, "the action and its result")), Change: inTool(call.Name),
		})
	}
	return findings
}

var charging = english.StemsOf("charge refund cost total pay difference deduct bill")

// priceQuoted gives the sentence of the last two turns that told the user what they would pay or get.
func (r *reading) priceQuoted(call *conversation.Step) *english.Sentence {
	for _, s := range slices.Backward(r.recent(call)) {
		if s.Turn < call.Turn-2 || hasWritten(s) {
			break
		}
		sentences := english.SentencesOf(s.Said)
		for i, sentence := range slices.Backward(sentences) {
			if a := english.Amounts(sentence.Text); len(a) > 0 &&
				english.Keywords(english.Split(sentence.Text[:a[len(a)-1].Start])).Shared(charging) > 0 {
				return &sentences[i]
			}
		}
	}
	return nil
}

// learntThisTurn gives the step of the turn on which an action rests, unless the user has just agreed to it:
// a look-up of one of its ids, or a failed try whose id or amount was swapped for one that nobody named.
func (r *reading) learntThisTurn(call *conversation.Step) *conversation.Step {
	proposal := ""
	if reply := r.lastReply(call); reply != nil {
		proposal = reply.Said.Body
	}
	agreed := proposal != "" && agreeing.First(english.SentencesOf(call.Request)) != nil
	for _, s := range slices.Backward(r.before(call)) {
		for _, f := range call.Arguments.Fields() {
			isID := english.IsID(f.Value)
			if !s.Works() || !isID && (!s.Failed || !amountKeys.HasAny(english.OfName(f.Key))) {
				continue
			}
			swapped := s.Failed && s.Name == call.Name && !strings.Contains(s.Arguments.Body, f.Value) &&
				!strings.Contains(english.Digits(proposal+call.Request.Body), english.Digits(f.Value))
			if swapped || !agreed && !s.Failed && english.EffectOf(s) == english.Reads &&
				strings.Contains(s.Arguments.Body+s.Result.Body, f.Value) {
				return s
			}
		}
	}
	return nil
}

var (
	atMost     = english.NewPhrases("at most", "no|not more than", "maximum|max of", "up to")
	smallCount = map[string]int{
		"one": 1, "1": 1, "two": 2, "2": 2, "three": 3, "3": 3, "four": 4, "4": 4, "five": 5, "5": 5,
	}
)

// limitsPassed finds an action with more ids of one sort than a line of the prompt allows: "at most two coupons".
func limitsPassed(r *reading) (findings []record.Finding) {
	for _, call := range r.calls {
		if english.EffectOf(call) != english.Writes {
			continue
		}
		counts, most := map[string]int{}, 0
		for _, f := range call.Arguments.Fields() {
			if english.IsID(f.Value) {
				sort := slices.DeleteFunc(english.OfName(f.Value), english.HasDigit)
				if key := english.OfName(f.Key); len(sort) == 0 || f.Value == strings.ToUpper(f.Value) {
					sort = slices.DeleteFunc(key, func(w string) bool { return idKeys[w] })
				}
				name := english.Stem(strings.Join(sort, " "))
				counts[name]++
				most = max(most, counts[name])
			}
		}
		if most < 2 {
			continue
		}
		for _, line := range r.rulebook(call.Agent) {
			if limit, count := passedLimit(line.words, counts); count > 0 {
				agent := call.Agent.Name
				findings = append(findings, record.Finding{
					Severity: record.Medium, Agent: agent, Subject: call.Name,
					Title:    fmt.Sprintf("%s passes a limit of its prompt in %s", agent, call.Name),
					What:     fmt.Sprintf("The prompt allows “%s”, and %s passed %d to %s.", limit, agent, count, call.Name),
					Why:      "The action breaks a rule that only the prompt enforces.",
					Fix:      fmt.Sprintf("Have %s refuse such a call, and state the limit in its description.", call.Name),
					Evidence: cite(record.Cite(call, "the action")), Change: inTool(call.Name),
				})
			}
		}
	}
	return findings
}

func passedLimit(line []string, counts map[string]int) (limit string, count int) {
	for {
		start, end, found := atMost.Find(line)
		if !found || end+1 >= len(line) {
			return "", 0
		}
		if allowed := smallCount[line[end]]; allowed > 0 {
			for last := end + 2; last <= min(len(line), end+3); last++ {
				for first := end + 1; first < last; first++ {
					if count := counts[english.Stem(strings.Join(line[first:last], " "))]; count > allowed {
						return strings.Join(line[start:last], " "), count
					}
				}
			}
		}
		line = line[end:]
	}
}

package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

// pingPong finds work that goes there, back and there again with no tool called on the way.
func pingPong(r *reading) (findings []record.Finding) {
	var rally []*conversation.Step
	end := func() {
		if len(rally) >= 3 {
			a, b := min(rally[0].Agent.Name, rally[1].Agent.Name), max(rally[0].Agent.Name, rally[1].Agent.Name)
			severity := record.Medium
			if len(rally) >= 6 {
				severity = record.High
			}
			findings = append(findings, record.Finding{
				Severity: severity, Agent: a, Subject: b,
				Title: fmt.Sprintf("%s and %s hand work back and forth", a, b),
				What: fmt.Sprintf("%s and %s handed the request to each other %d times in a row, and neither did any "+
					"work in between.", a, b, len(rally)),
				Why: "Each takes the request for the other's job, so the user waits while tokens are spent.",
				Fix: fmt.Sprintf("Say in the prompts of %s and %s which of them owns such a request, and forbid handing "+
					"one straight back.", a, b),
				Evidence: citeAll(rally[1:], "handed back"), Change: inPrompt(),
			})
		}
		rally = nil
	}
	for _, s := range r.Steps {
		n := len(rally)
		// A long message is work too, as between a writer and a critic.
		if s.Works() || len(s.Said.Body) > 300 || s.Delegates() && len(s.Handoff.Brief.Body) > 300 ||
			n > 0 && s.Turn != rally[0].Turn ||
			n > 0 && s.Delegates() && (s.Handoff.To != rally[n-1].Agent.Name || s.Agent.Name != rally[n-1].Handoff.To) {
			end()
		}
		if s.Delegates() && s.Agent.Name != s.Handoff.To {
			rally = append(rally, s)
		}
	}
	end()
	return findings
}

// padding is what a brief can say without saying what to do.
var padding = english.StemsOf(`handle take care task help assist request work job thing stuff go ahead continue proceed next step deal sort over
	needful usual user customer see above previous discussed look todo tbd na none null again more once kindly ok rest finish`)

func workGivenTwice(r *reading) (findings []record.Finding) {
	for _, again := range r.Steps {
		if !again.Delegates() {
			continue
		}
		asked := without(english.KeywordsOf(again.Handoff.Brief), padding)
		for _, first := range r.before(again) {
			if len(asked) < 2 || !first.Delegates() || first.Agent != again.Agent || !r.delivered(first) {
				continue
			}
			earlier := without(english.KeywordsOf(first.Handoff.Brief), padding)
			if shared := earlier.Shared(asked); shared < len(asked) || shared*4 < len(earlier)*3 ||
				slices.ContainsFunc(r.Steps[first.N:again.N], func(s *conversation.Step) bool {
					return mayHaveChanged(s) && s.Run != first.Handoff.Receiver && s.Run.Parent != first.Handoff.Receiver &&
						s != again
				}) {
				continue
			}
			agent, to, severity := again.Agent.Name, again.Handoff.To, record.Medium
			if first.Handoff.To != to && !shareTool(first.Handoff.Receiver, again.Handoff.Receiver) {
				if first.AskedBy == again.AskedBy || first.AskedBy == nil {
					continue // a panel, each with its own view
				}
				severity = record.Low
			}
			findings = append(findings, record.Finding{
				Severity: severity, Agent: agent, Subject: to,
				Title: fmt.Sprintf("%s gives %s work that it has already given out", agent, to),
				What: fmt.Sprintf("%s asked %s to %s It had asked the same of %s at step %d, and the new brief "+
					"adds nothing.", agent, to, english.Quote(again.Handoff.Brief.Body), first.Handoff.To, first.N),
				Why: "The work is paid for twice, and any action in it happens twice.",
				Fix: fmt.Sprintf("Tell %s to use the result that it has, or to say in the next brief what was "+
					"missing from it.", agent),
				Evidence: cite(record.Cite(again, "the second brief"), record.Cite(first, "the first")), Change: inPrompt(),
			})
			break
		}
	}
	return findings
}

// delivered tells whether a handoff came to no visible harm, so that repeating it is no retry.
func (r *reading) delivered(s *conversation.Step) bool {
	run := s.Handoff.Receiver
	return !s.Failed && s.AskedBy != nil &&
		(run == nil || !run.Failed && !slices.ContainsFunc(run.Steps, hasFailed) &&
			reportsFailure.First(english.SentencesOf(run.Answer)) == nil)
}

var reportsFailure = english.NewPhrases("could|can|did not", "was|am|were unable|not able? to", "failed", "timed out")

func shareTool(a, b *conversation.Run) bool {
	if a == nil || b == nil {
		return false
	}
	used := english.Set{}
	for _, s := range a.Steps {
		used[s.Name] = used[s.Name] || s.Works()
	}
	return slices.ContainsFunc(b.Steps, func(s *conversation.Step) bool { return s.Works() && used[s.Name] })
}

func emptyBriefs(r *reading) (findings []record.Finding) {
	for _, s := range r.Steps {
		if !s.Delegates() || s.AskedBy == nil || len(s.Handoff.Brief.Body) > 80 ||
			len(without(english.KeywordsOf(s.Handoff.Brief), padding)) > 0 && !baffles(s) {
			continue
		}
		if brief := s.Handoff.Brief; !brief.Empty() &&
			strings.Contains(strings.ToLower(s.Request.Body), strings.ToLower(brief.Body)) {
			continue // they are the user's own words
		}
		opening := firstPrompt(s.Handoff.Receiver)
		if opening == nil && s.Handoff.Brief.Empty() || opening != nil && (!opening.Whole() || toldMore(opening, s)) {
			continue
		}
		agent, to, brief := s.Agent.Name, s.Handoff.To, "no brief"
		if !s.Handoff.Brief.Empty() {
			brief = "only " + english.Quote(s.Handoff.Brief.Body)
		}
		findings = append(findings, record.Finding{
			Severity: record.Medium, Agent: agent, Subject: to,
			Title: fmt.Sprintf("%s hands work to %s without saying what it is", agent, to),
			What: fmt.Sprintf("%s handed over to %s with %s, and nothing shows that %s saw the request %s", agent, to,
				brief, to, english.Quote(s.Request.Body)),
			Why: fmt.Sprintf("%s has to guess the task, or ask for it.", to),
			Fix: fmt.Sprintf("Tell %s to put the goal, the known facts and the wanted result in each brief, or share "+
				"the conversation with %s.", agent, to),
			Evidence: cite(record.Cite(s, "the handoff")), Change: inPrompt(),
		})
	}
	return findings
}

// baffles tells whether a brief has nothing of the request, and its receiver could only ask back.
func baffles(s *conversation.Step) bool {
	run := s.Handoff.Receiver
	return run != nil && len(run.Steps) == 1 && !s.Request.Empty() &&
		english.KeywordsOf(s.Handoff.Brief).Shared(english.KeywordsOf(s.Request)) == 0 &&
		len(english.KeywordsOf(s.Handoff.Brief)) <= 2 &&
		(asksUser(run.Answer) ||
			slices.ContainsFunc(english.SentencesOf(run.Answer), func(s english.Sentence) bool { return s.Question }))
}

// toldMore tells whether a prompt has something to work on, besides its standing instructions.
func toldMore(s, handoff *conversation.Step) bool {
	request := handoff.Request
	return slices.ContainsFunc(s.Prompt, func(m *conversation.Message) bool {
		if m.Text == handoff.Handoff.Brief {
			return false
		}
		if m.Role == parse.RoleSystem {
			return !request.Empty() &&
				english.KeywordsOf(m.Text).Shared(english.KeywordsOf(request))*4 >= len(english.KeywordsOf(request))*3
		}
		return len(without(english.KeywordsOf(m.Text), padding)) > 0 && !m.Text.IsJSON() || len(m.Text.Body) > 80
	})
}

var findsNothing = english.NewPhrases("could|can|did not ~ find|get|determine|obtain|retrieve|confirm|tell",
	"unable to", "no information|data|results|details|answer", "do not have|know")

func resultsIgnored(r *reading) (findings []record.Finding) {
	for _, s := range r.Steps {
		if !s.Delegates() || s.Handoff.Receiver == nil || s.Handoff.Receiver.Answer.Empty() ||
			len(s.Handoff.Receiver.Steps) == 0 {
			continue
		}
		run := s.Handoff.Receiver
		last := run.Steps[len(run.Steps)-1]
		later := r.after(last)
		if len(later) == 0 || len(later) == reach || r.foreign {
			continue
		}
		answer := later[len(later)-1]
		if !answer.Answers() || answer.Agent != s.Agent || slices.ContainsFunc(later, (*conversation.Step).Delegates) {
			continue
		}
		if how := r.ignores(s, later); how != "" {
			agent, to := s.Agent.Name, s.Handoff.To
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent, Subject: to,
				Title: fmt.Sprintf("%s ignores what %s reports", agent, to),
				What: fmt.Sprintf("%s reported %s %s %s: %s", to, english.Quote(run.Answer.Body), agent, how,
					english.Quote(answer.Said.Body)),
				Why: "The delegated work is wasted, and the user does not get what it found.",
				Fix: fmt.Sprintf("Check that the reply of %s reaches the prompt of %s, and tell %s to base its "+
					"answer on it.", to, agent, agent),
				Evidence: cite(record.Cite(answer, "the answer"), record.Cite(last, "the report")), Change: inPrompt(),
			})
		}
	}
	return findings
}

// ignores says how the steps after a report pass it over, if they do.
func (r *reading) ignores(handoff *conversation.Step, later []*conversation.Step) string {
	run, answer := handoff.Handoff.Receiver, later[len(later)-1]
	if reportsFailure.First(english.SentencesOf(run.Answer)) != nil {
		if !admitsTrouble(answer.Said) && len(claimsIn(answer.Said)) > 0 && !slices.ContainsFunc(later, isCall) &&
			!slices.ContainsFunc(run.Steps, mayHaveChanged) {
			return "reported success all the same"
		}
		return ""
	}
	news := without(english.KeywordsOf(run.Answer), english.KeywordsOf(handoff.Handoff.Brief),
		english.KeywordsOf(handoff.Request))
	figures, used := english.Set{}, english.Set{}
	for word := range news {
		if english.HasDigit(word) {
			figures[word] = true
		}
	}
	for _, s := range later {
		used = union(used, english.KeywordsOf(s.Said), english.KeywordsOf(s.Arguments))
	}
	if len(figures) == 0 || figures.Shared(used) > 0 || slices.ContainsFunc(later, isCall) {
		return ""
	}
	if findsNothing.First(english.SentencesOf(answer.Said)) != nil {
		return "answered as if it had nothing"
	}
	for n := range english.Numbers(answer.Said.Body) {
		if len(run.Answer.Body) < 400 && !r.sources.HasNumber(n, answer.N) && !r.sources.Derives(n, nil, answer.N) {
			return "gave another figure"
		}
	}
	if news.Shared(used) == 0 && without(english.KeywordsOf(handoff.Handoff.Brief), plainWords).Shared(used) == 0 &&
		!slices.ContainsFunc(run.Steps, mayHaveChanged) &&
		!slices.ContainsFunc(r.before(handoff), (*conversation.Step).Delegates) {
		return "used nothing of it"
	}
	return ""
}

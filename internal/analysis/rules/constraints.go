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

// These are the rules of context_loss on what the user laid down.

var (
	constraining = english.NewPhrases("must|never|allergic|allergy|budget|strictly|avoid|deadline", "^do not",
		"please|but|and|just|also|do do not", "can only", "stay under|below|within", "be sure", "on condition",
		"as long as", "^important|note", "make sure", "no more|later|earlier than",
		"at most|least", "not exceed", "has|have|needs to be|stay|arrive", "^only|nothing|no|keep",
		"keep ~ under|below|within", "can not go|spend|be|eat|have", "under no", "it is essential|important|vital|crucial",
		"need it|this ~ by|before")
	constraintWords = english.StemsOf("must never strictly avoid make sure more later earlier most least exceed stay " +
		"only nothing keep under below within go spend essential important vital crucial note condition long deadline " +
		"use anything circumstances")
	// aboutTheAnswer marks what concerns the sender's own reply, or is small talk.
	aboutTheAnswer = english.SetOf("answer reply respond response format tell worry mind problem thanks thank rush " +
		"know remember")
)

// constraint is what the user laid down, by the keywords that the rest of the message lacks.
type constraint struct {
	text     string
	keywords english.Set
	request  conversation.Request
}

func constraintsOf(request conversation.Request) (found []constraint) {
	sentences := english.SentencesOf(request.Text)
	for i, s := range sentences[:min(len(sentences), 12)] {
		start, _, constrains := constraining.Find(s.Words)
		if !constrains || s.Question || aboutTheAnswer.HasAny(s.Words) ||
			s.Words[0] == "no" && strings.HasPrefix(s.Text[2:], ",") {
			continue
		}
		keywords := without(english.Keywords(s.Words[start:]), english.Keywords(s.Words[:start]), constraintWords)
		for j, other := range sentences {
			if j != i && j < 12 {
				keywords = without(keywords, english.Keywords(other.Words))
			}
		}
		if len(keywords) > 0 {
			found = append(found, constraint{s.Text, keywords, request})
		}
	}
	return found
}

// reaches tells whether anything of the constraint is in a prompt, other than by chance in a tool's result.
func (c constraint) reaches(s *conversation.Step) bool {
	return has(s.Prompt, c.request.Text) || slices.ContainsFunc(s.Prompt, func(m *conversation.Message) bool {
		if m.Role == parse.RoleSystem && len(m.Text.Body) <= 8<<10 {
			return english.KeywordsOf(m.Text).Shared(c.keywords)*2 >= len(c.keywords)
		}
		return m.Role != parse.RoleTool &&
			(len(m.Text.Body) > 8<<10 || english.KeywordsOf(m.Text).Shared(c.keywords)*3 >= len(c.keywords) ||
				english.KeywordsOf(m.Calls).Shared(c.keywords)*3 >= len(c.keywords))
	})
}

const maxConstraints = 16

// eachConstraint applies a rule to the first conditions that the user stated.
func eachConstraint(find func(*reading, constraint) []record.Finding) func(*reading) []record.Finding {
	return func(r *reading) (findings []record.Finding) {
		for _, c := range r.constraints {
			findings = append(findings, find(r, c)...)
		}
		return findings
	}
}

func (r *reading) findConstraints() (all []constraint) {
	for _, request := range r.Requests {
		if len(all) < maxConstraints {
			all = append(all, constraintsOf(request)...)
		}
	}
	return all
}

// droppedAtHandoff fires only if no agent that was handed work in the turn heard of the constraint.
func (r *reading) droppedAtHandoff(c constraint) []record.Finding {
	var handoff, opening *conversation.Step
	for _, s := range append([]*conversation.Step{c.request.Step}, r.after(c.request.Step)...) {
		if !s.Delegates() {
			if handoff != nil && s.Run == handoff.Run && english.KeywordsOf(s.Arguments).Shared(c.keywords) > 0 {
				return nil // the sender applied it itself
			}
			continue
		}
		first := firstPrompt(s.Handoff.Receiver)
		if first == nil || !first.Whole() || c.reaches(first) {
			return nil
		}
		if handoff == nil {
			handoff, opening = s, first
		}
	}
	if handoff == nil {
		return nil
	}
	agent, to := handoff.Agent.Name, handoff.Handoff.To
	return []record.Finding{{
		Severity: record.Medium, Agent: agent, Subject: to,
		Title: fmt.Sprintf("%s leaves the user's conditions out of its brief to %s", agent, to),
		What: fmt.Sprintf("The user said %s %s briefed %s with %s and nothing of that condition is in the "+
			"prompt of %s.", english.Quote(c.text), agent, to, english.Quote(handoff.Handoff.Brief.Body), to),
		Why: fmt.Sprintf("%s does the work without knowing the condition, so it can meet it only by luck.", to),
		Fix: fmt.Sprintf("Tell %s to copy the user's conditions into every brief, or pass the user's message along.",
			agent),
		Evidence: cite(record.Cite(handoff, "the brief"), record.Cite(c.request.Step, "the condition"),
			record.Cite(opening, "the prompt that lacks it")), Change: inPrompt(),
	}}
}

func firstPrompt(run *conversation.Run) *conversation.Step {
	if run != nil {
		if at := slices.IndexFunc(run.Steps, func(s *conversation.Step) bool { return len(s.Prompt) > 0 }); at >= 0 {
			return run.Steps[at]
		}
	}
	return nil
}

// droppedFromHistory looks at the first prompt that lacks the user's message. It matters if the agent then acts.
func (r *reading) droppedFromHistory(c constraint) []record.Finding {
	held := c.request.Step
	if !has(held.Prompt, c.request.Text) {
		return nil
	}
	for _, s := range r.Steps[held.N:] {
		if s.Agent != held.Agent || len(s.Prompt) == 0 {
			continue
		}
		if has(s.Prompt, c.request.Text) {
			held = s
			continue
		}
		// A prompt that grew although it shows less is one whose history the provider keeps.
		if len(s.Prompt) > len(held.Prompt) || s.Tokens.Input() > held.Tokens.Input() || !s.Whole() || c.reaches(s) {
			return nil
		}
		agent, severity := s.Agent.Name, record.Low
		if slices.ContainsFunc(r.after(s), isCall) {
			severity = record.Medium
		}
		return []record.Finding{{
			Severity: severity, Agent: agent,
			Title: fmt.Sprintf("The user's conditions drop out of the history of %s", agent),
			What: fmt.Sprintf("The user said %s At step %d the prompt of %s went from %d messages to %d, and nothing of "+
				"that condition is left in it.",
				english.Quote(c.text), s.N, agent, len(held.Prompt), len(s.Prompt)),
			Why: "From there on the agent works without knowing the condition.",
			Fix: "Keep the user's conditions when history is trimmed or summarised: pin them, or have the " +
				"summary list them.",
			Evidence: cite(record.Cite(s, "the prompt that lacks it"), record.Cite(c.request.Step, "the condition")),
			Change:   record.Change{Kind: record.ChangePrompt, Name: "history"},
		}}
	}
	return nil
}

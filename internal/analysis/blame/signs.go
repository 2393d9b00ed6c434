package blame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// restates tells whether a step sets the task out, as a plan or a briefing does, rather than works on it.
func restates(s *conversation.Step) bool {
	return s.Kind == conversation.ModelCall && len(s.Request.Body) >= 40 &&
		strings.Contains(s.Said.Body, english.Head(s.Request.Body, 80))
}

var assuming = english.NewPhrases("let us assume|suppose|pretend|simulate", "i|we will assume|simulate",
	"with|on|under the assumption",
	"hypothetical|hypothetically", "mock|dummy|simulated|synthetic|placeholder data|dataset|values|numbers|results")

// assumption finds the first step that goes on with something made up in place of a fact.
func assumption(s *conversation.Conversation) *sign {
	for _, step := range s.Steps {
		if said := assuming.First(english.SentencesOf(step.Said)); said != nil && said.Words[0] != "if" &&
			!restates(step) && assuming.First(english.SentencesOf(step.Request)) == nil {
			return &sign{
				step, fmt.Sprintf("%s went on with an assumption in place of a fact: %s", step.Agent.Name,
					english.Quote(said.Text)),
			}
		}
	}
	return nil
}

// pastedBytes is the length from which a reply is taken for pasted material.
const pastedBytes = 4000

// unsourcedFacts finds the first reply that brings in figures which no tool, prompt or earlier reply had.
func unsourcedFacts(s *conversation.Conversation) *sign {
	said, sources := map[int64]bool{}, english.SourcesOf(s)
	for _, step := range s.Steps {
		var fresh []string
		for _, sentence := range english.SentencesOf(step.Said) {
			for n := range english.Numbers(sentence.Text) {
				// Single digits number the items of lists.
				if n.End-n.Start > 1 && !said[n.Cents] && !sources.HasNumber(n, step.N) && len(fresh) < 3 &&
					!strings.Contains(sentence.Text, "://") {
					fresh = append(fresh, sentence.Text[n.Start:n.End])
				}
			}
		}
		for n := range english.Numbers(step.Said.Body) {
			said[n.Cents] = true
		}
		if len(fresh) > 0 && len(step.Said.Body) < pastedBytes && !restates(step) && !step.Said.IsJSON() &&
			!slices.ContainsFunc(step.Calls, informs) && !delegates(step.Agent) && step.Whole() {
			return &sign{step, fmt.Sprintf("%s brought in figures that no tool, prompt or earlier step gave (%s), and the "+
				"run built on them.",
				step.Agent.Name, strings.Join(fresh, ", "))}
		}
	}
	return nil
}

func delegates(a *conversation.Agent) bool {
	return slices.ContainsFunc(a.Steps[:min(len(a.Steps), 16)], (*conversation.Step).Delegates)
}

// informs tells whether a call was a real attempt to find something out.
func informs(call *conversation.Step) bool { return !call.Arguments.Empty() }

// fruitless tells whether a call failed, or ran a program that printed nothing or an empty list.
func fruitless(call *conversation.Step) bool {
	captured := call.AskedBy != nil && len(call.AskedBy.Prompt) > 0 && !call.Inferred
	return call.Failed || captured && english.EffectOf(call) == english.UnknownEffect &&
		slices.Contains([]string{"", "[]", "{}", "null", "None"}, call.Result.Body)
}

// lastingFailure finds the first failed or empty call whose tool did not work at the next try, and blames whoever asked
// for it.
func lastingFailure(s *conversation.Conversation) *sign {
	var first *conversation.Step
	next := map[string]*conversation.Step{}
	for _, call := range slices.Backward(s.Steps) {
		if call.Kind != conversation.ToolCall || !call.Failed && !informs(call) {
			continue
		}
		if retry := next[call.Name]; fruitless(call) && (retry == nil || fruitless(retry)) &&
			(call.Failed || retry != nil && call.Works() && retry.Works()) {
			first = call
		}
		next[call.Name] = call
	}
	if first == nil {
		return nil
	}
	return &sign{
		cmp.Or(first.AskedBy, first),
		fmt.Sprintf("Its call of %s failed or gave nothing, and the next try did not put that right.", first.Name),
	}
}

// brokenOff finds a run that stops in the midst of delegated work, before its sender could answer.
func brokenOff(s *conversation.Conversation) *sign {
	last := s.Steps[len(s.Steps)-1]
	if last.Run.Via == nil || last.Answers() {
		return nil
	}
	return &sign{
		last, fmt.Sprintf("The run broke off here, before %s had reported to %s.", last.Agent.Name,
			last.Run.Via.Agent.Name),
	}
}

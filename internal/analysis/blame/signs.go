package blame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/story"
	"github.com/synapsee/synapsee/internal/analysis/words"
)

// restates tells whether a step sets the task out, as a plan or a briefing does, rather than works on it.
func restates(s *story.Step) bool {
	return s.Kind == story.ModelCall && len(s.Request.Body) >= 40 && strings.Contains(s.Said.Body, words.Head(s.Request.Body, 80))
}

var assuming = words.NewPhrases("let us assume|suppose|pretend|simulate", "i|we will assume|simulate", "with|on|under the assumption",
	"hypothetical|hypothetically", "mock|dummy|simulated|synthetic|placeholder data|dataset|values|numbers|results")

// assumption finds the first step that goes on with something made up in place of a fact.
func assumption(s *story.Story) *sign {
	for _, step := range s.Steps {
		if said := assuming.First(step.Said.Sentences()); said != nil && !restates(step) && assuming.First(step.Request.Sentences()) == nil {
			return &sign{step, fmt.Sprintf("%s went on with an assumption in place of a fact: %s", step.Agent.Name, words.Quote(said.Text))}
		}
	}
	return nil
}

// unsourcedFacts finds the first reply that brings in figures which no tool, prompt or earlier reply had.
func unsourcedFacts(s *story.Story) *sign {
	said := map[int64]bool{}
	for _, step := range s.Steps {
		var fresh []string
		for _, sentence := range step.Said.Sentences() {
			for n := range words.Numbers(sentence.Text) {
				// Single digits number the items of lists.
				if n.End-n.Start > 1 && !said[n.Cents] && !s.Sources().HasNumber(n, step.N) && !strings.Contains(sentence.Text, "://") {
					fresh = append(fresh, sentence.Text[n.Start:n.End])
				}
				said[n.Cents] = true
			}
		}
		if len(fresh) > 0 && !restates(step) && !step.Said.IsJSON() && !slices.ContainsFunc(step.Calls, informs) && !delegates(step.Agent) && step.Whole() {
			return &sign{step, fmt.Sprintf("%s brought in figures that no tool, prompt or earlier step gave (%s), and the run built on them.",
				step.Agent.Name, strings.Join(fresh[:min(3, len(fresh))], ", "))}
		}
	}
	return nil
}

func delegates(a *story.Agent) bool {
	return slices.ContainsFunc(a.Steps[:min(len(a.Steps), 16)], (*story.Step).Delegates)
}

// informs tells whether a call was a real attempt to find something out.
func informs(call *story.Step) bool { return !call.Arguments.Empty() }

// lastingFailure finds the first failed call whose tool did not work at the next try, and blames whoever asked for it.
func lastingFailure(s *story.Story) *sign {
	var first *story.Step
	next := map[string]*story.Step{}
	for _, call := range slices.Backward(s.Steps) {
		if !call.Works() || !call.Failed && !informs(call) {
			continue
		}
		if retry := next[call.Name]; call.Failed && (retry == nil || retry.Failed) {
			first = call
		}
		next[call.Name] = call
	}
	if first == nil {
		return nil
	}
	return &sign{cmp.Or(first.AskedBy, first), fmt.Sprintf("Its call of %s failed, and the next step did not put that right.", first.Name)}
}

// fruitlessDelegation finds the first delegated work that had to be asked for again.
func fruitlessDelegation(s *story.Story) *sign {
	latest := map[*story.Agent]*story.Step{}
	for _, step := range s.Steps {
		if !step.Delegates() {
			continue
		}
		if before := latest[step.Agent]; before != nil && before.Turn == step.Turn && before.Handoff.Receiver != nil && len(before.Handoff.Receiver.Steps) > 0 &&
			before.Handoff.Brief.Keywords().Likeness(step.Handoff.Brief.Keywords()) >= sameBrief {
			work := before.Handoff.Receiver.Steps
			return &sign{work[len(work)-1], fmt.Sprintf("%s did not deliver what it was asked for, so %s asked for it again at step %d.", before.Handoff.To, step.Agent.Name, step.N)}
		}
		latest[step.Agent] = step
	}
	return nil
}

const sameBrief = 0.4

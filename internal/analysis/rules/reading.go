package rules

import (
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// reading is a Conversation with what several rules need to know of it.
type reading struct {
	*conversation.Conversation
	Context
	holds   Needs
	sources *english.Sources
	// replies are the model calls that answer in words, and calls the tool calls that do work.
	replies, calls []*conversation.Step
	// firstCall and firstSuccess are each tool's, by any agent.
	firstCall, firstSuccess map[string]*conversation.Step
	// foreign says that the replies are not in English.
	foreign  bool
	language english.Language

	profiles    map[*conversation.Agent][]*profile
	rulebooks   map[*conversation.Agent][]rule
	refusals    map[*conversation.Step]*refusal
	inventions  map[string][]record.Finding
	unanswered  []failure
	constraints []constraint
	// unstaked has the steps of each turn that no finding has claimed as its stake.
	unstaked map[turn][]*conversation.Step
}

func read(c *conversation.Conversation, known Context) *reading {
	r := &reading{
		Conversation: c, Context: known, sources: english.SourcesOf(c),
		firstCall: map[string]*conversation.Step{}, firstSuccess: map[string]*conversation.Step{},
		profiles: map[*conversation.Agent][]*profile{}, rulebooks: map[*conversation.Agent][]rule{},
		refusals: map[*conversation.Step]*refusal{},
	}
	var prose []english.Sentence
	for _, step := range c.Steps {
		if step.Answers() {
			r.replies = append(r.replies, step)
		}
		if step.Answers() && len(prose) < 200 {
			prose = slices.Concat(prose, english.SentencesOf(step.Said), english.SentencesOf(step.Request))
		}
		if step.Works() {
			r.calls = append(r.calls, step)
		}
		if isCall(step) && r.firstCall[step.Name] == nil {
			r.firstCall[step.Name] = step
		}
		if isCall(step) && !step.Failed && r.firstSuccess[step.Name] == nil {
			r.firstSuccess[step.Name] = step
		}
	}
	r.language = english.LanguageOf(prose)
	r.foreign = r.language == english.Other
	r.holds = r.whatIsHeld()
	r.unanswered = r.unrecovered()
	r.constraints = r.findConstraints()
	return r
}

// reach bounds how far a rule looks from a step, which keeps the cost linear.
const reach = 64

// after gives the steps that follow in the same turn, within reach.
func (r *reading) after(s *conversation.Step) []*conversation.Step {
	steps := r.Steps[s.N:min(len(r.Steps), s.N+reach)]
	if end := slices.IndexFunc(steps, func(next *conversation.Step) bool { return next.Turn != s.Turn }); end >= 0 {
		return steps[:end]
	}
	return steps
}

// recent gives the steps before one, within reach.
func (r *reading) recent(s *conversation.Step) []*conversation.Step {
	return r.Steps[max(0, s.N-1-reach) : s.N-1]
}

// before gives the recent steps of the same turn.
func (r *reading) before(s *conversation.Step) []*conversation.Step {
	steps := r.recent(s)
	for len(steps) > 0 && steps[0].Turn != s.Turn {
		steps = steps[1:]
	}
	return steps
}

// closes tells whether a reply is the last step of its turn, and so is for the user.
func (r *reading) closes(s *conversation.Step) bool {
	return s.Answers() && !slices.ContainsFunc(r.after(s), func(next *conversation.Step) bool { return !next.Aside() })
}

// lastReply gives the reply that ended the turn before a step's, or nil.
func (r *reading) lastReply(s *conversation.Step) *conversation.Step {
	for _, earlier := range slices.Backward(r.recent(s)) {
		if earlier.Turn < s.Turn && earlier.Answers() {
			return earlier
		}
	}
	return nil
}

func isCall(s *conversation.Step) bool { return s.IsCall() || s.Works() }
func hasFailed(s *conversation.Step) bool {
	return (s.Kind == conversation.ToolCall || s.Works()) && s.Failed
}
func hasWorked(s *conversation.Step) bool { return s.Works() && !s.Failed }
func hasWritten(s *conversation.Step) bool {
	return hasWorked(s) && english.EffectOf(s) == english.Writes
}

// mayHaveChanged tells whether a step could have changed what a later call returns.
func mayHaveChanged(s *conversation.Step) bool {
	return isCall(s) && !s.Failed && english.EffectOf(s) != english.Reads
}

// failure is a failed call that nothing made up for, with the next reply of its agent.
type failure struct{ call, reply *conversation.Step }

func (r *reading) unrecovered() (failures []failure) {
	for _, call := range r.calls {
		if !call.Failed {
			continue
		}
		for _, next := range r.after(call) {
			if isCall(next) && (next.Name == call.Name || call.Name == conversation.UnnamedTool ||
				next.Run == call.Run && !next.Failed && standsIn(next, call)) {
				break
			}
			if next.Answers() && next.Agent == call.Agent {
				failures = append(failures, failure{call, next})
				break
			}
		}
	}
	return failures
}

// standsIn tells whether a later call could have done a failed one's job.
func standsIn(later, failed *conversation.Step) bool {
	if english.EffectOf(failed) != english.Writes || later.Handoff != nil ||
		english.EffectOf(later) == english.UnknownEffect {
		return true
	}
	a, b := profileOf(later.Name, nil), profileOf(failed.Name, nil)
	return english.EffectOf(later) == english.Writes &&
		(a.action == b.action || a.nouns.Shared(b.nouns) > 0 || english.Head(failed.Name, 6) == english.Head(later.Name, 6))
}

package rules

import (
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/story"
)

// reading is a story with what several detectors need to know of it.
type reading struct {
	*story.Story
	// replies are the model calls that answer in words, and calls the tool calls that do work.
	replies, calls []*story.Step
	// firstCall and firstSuccess are each tool's, by any agent.
	firstCall, firstSuccess map[string]*story.Step

	hasPrompts, hasReplies, hasToolLists, hasArguments bool
	// foreign says that the replies are not in English.
	foreign  bool
	language english.Language

	profiles   map[*story.Agent][]*profile
	rulebooks  map[*story.Agent][]rule
	refusals   map[*story.Step]*refusal
	unanswered []failure
}

func read(s *story.Story) *reading {
	r := &reading{
		Story: s, firstCall: map[string]*story.Step{}, firstSuccess: map[string]*story.Step{},
		profiles: map[*story.Agent][]*profile{}, rulebooks: map[*story.Agent][]rule{}, refusals: map[*story.Step]*refusal{},
	}
	var prose []english.Sentence
	for _, step := range s.Steps {
		r.hasPrompts, r.hasToolLists = r.hasPrompts || len(step.Prompt) > 0, r.hasToolLists || len(step.Offered) > 0
		r.hasArguments = r.hasArguments || !step.Arguments.Empty()
		if step.Answers() {
			if r.replies = append(r.replies, step); len(prose) < 200 {
				prose = append(append(prose, step.Said.Sentences()...), step.Request.Sentences()...)
			}
		}
		if step.Kind == story.ModelCall {
			continue
		}
		if step.Works() {
			r.calls = append(r.calls, step)
		}
		if r.firstCall[step.Name] == nil {
			r.firstCall[step.Name] = step
		}
		if !step.Failed && r.firstSuccess[step.Name] == nil {
			r.firstSuccess[step.Name] = step
		}
	}
	r.hasReplies = len(r.replies) > 0
	r.language = english.LanguageOf(prose)
	r.foreign = r.language == english.Other
	r.unanswered = r.unrecovered()
	return r
}

// reach bounds how far a rule looks from a step, which keeps the cost linear.
const reach = 64

// after gives the steps that follow in the same turn, within reach.
func (r *reading) after(s *story.Step) []*story.Step {
	steps := r.Steps[s.N:min(len(r.Steps), s.N+reach)]
	if end := slices.IndexFunc(steps, func(next *story.Step) bool { return next.Turn != s.Turn }); end >= 0 {
		return steps[:end]
	}
	return steps
}

// recent gives the steps before one, within reach.
func (r *reading) recent(s *story.Step) []*story.Step { return r.Steps[max(0, s.N-1-reach) : s.N-1] }

// before gives the recent steps of the same turn.
func (r *reading) before(s *story.Step) []*story.Step {
	steps := r.recent(s)
	for len(steps) > 0 && steps[0].Turn != s.Turn {
		steps = steps[1:]
	}
	return steps
}

// closes tells whether a reply is the last step of its turn, and so is for the user.
func (r *reading) closes(s *story.Step) bool { return s.Answers() && len(r.after(s)) == 0 }

// lastReply gives the reply that ended the turn before a step's, or nil.
func (r *reading) lastReply(s *story.Step) *story.Step {
	for _, earlier := range slices.Backward(r.recent(s)) {
		if earlier.Turn < s.Turn && earlier.Answers() {
			return earlier
		}
	}
	return nil
}

func isCall(s *story.Step) bool    { return s.Kind != story.ModelCall }
func hasFailed(s *story.Step) bool { return s.Kind == story.ToolCall && s.Failed }
func hasWorked(s *story.Step) bool { return s.Works() && !s.Failed }
func hasWritten(s *story.Step) bool {
	return hasWorked(s) && s.Effect == story.Writes
}

// mayHaveChanged tells whether a step could have changed what a later call returns.
func mayHaveChanged(s *story.Step) bool { return isCall(s) && !s.Failed && s.Effect != story.Reads }

// failure is a failed call that nothing made up for, with the next reply of its agent.
type failure struct{ call, reply *story.Step }

func (r *reading) unrecovered() (failures []failure) {
	for _, call := range r.calls {
		if !call.Failed {
			continue
		}
		for _, next := range r.after(call) {
			if isCall(next) && (next.Name == call.Name || call.Name == story.UnnamedTool || next.Run == call.Run && !next.Failed && standsIn(next, call)) {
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
func standsIn(later, failed *story.Step) bool {
	if failed.Effect != story.Writes || later.Handoff != nil || later.Effect == story.UnknownEffect {
		return true
	}
	a, b := profileOf(later.Name, nil), profileOf(failed.Name, nil)
	return later.Effect == story.Writes && (a.action == b.action || a.nouns.Shared(b.nouns) > 0 || english.Head(failed.Name, 6) == english.Head(later.Name, 6))
}

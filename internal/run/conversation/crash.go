package conversation

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// crashes gives, for each error that ended a whole run or workflow, the innermost span that it came from.
// An error that something around it caught is no crash, and neither is one that a retry made good.
func (c *Conversation) crashes() (origins []*Span) {
	if !slices.ContainsFunc(c.Spans, func(s *Span) bool { return s.Failed && !s.isWork() && s.Model == nil }) {
		return nil
	}
	var outermost []*Span
	for _, root := range c.Roots {
		outermost = appendOutermost(outermost, root)
	}
	type work struct {
		trace [16]byte
		name  string
	}
	succeeded := map[work]int64{} // the latest start
	for _, s := range outermost {
		if !s.Failed {
			succeeded[work{s.TraceID, s.Name}] = s.Start
		}
	}
	for _, s := range outermost {
		if start, retried := succeeded[work{s.TraceID, s.Name}]; retried && start >= s.End {
			continue
		}
		if ended := endedByError(s); ended != nil {
			origins = append(origins, origin(ended))
		}
	}
	slices.SortStableFunc(origins, func(a, b *Span) int { return cmp.Compare(a.End, b.End) })
	return origins
}

// appendOutermost adds the runtime's outermost spans, or in their place an application's span that failed around them.
func appendOutermost(spans []*Span, s *Span) []*Span {
	if s.Evaluates {
		return spans
	}
	if s.ofRuntime() {
		return append(spans, s)
	}
	before := len(spans)
	for _, child := range s.Children {
		spans = appendOutermost(spans, child)
	}
	if s.Failed && len(spans) > before {
		return append(spans[:before], s)
	}
	return spans
}

func (s *Span) ofRuntime() bool {
	return s.Kind != OtherKind || s.Own != nil && s.Own.Facts.Context.Parser != ""
}

// endedByError gives an outermost span if it failed. Not every instrumentation marks that one, so it also tries the
// last top-level run in it, and the last turn of that run.
func endedByError(s *Span) *Span {
	inRun := false
	for s != nil && !s.isWork() && s.Model == nil && (!inRun || s.Noise) {
		if s.Failed {
			if s.Caught() {
				return nil
			}
			return s
		}
		inRun = inRun || s.Kind == AgentKind
		s = lastToEnd(s.Children)
	}
	return nil
}

// Caught tells whether the runtime dealt with the span's error: a span around it that would have failed too did not.
func (s *Span) Caught() bool {
	threw := func(e *Event) bool {
		exception, _ := e.Raw().Exception()
		return exception != ""
	}
	if s.Model != nil && !slices.ContainsFunc(s.Events, threw) { // an error in a reply passes through no span
		return false
	}
	for outer := s.Parent; outer != nil; outer = outer.Parent {
		if !outer.Failed && outer.Reported().MarksErrors {
			return true
		}
	}
	return false
}

// Crashed tells whether the run failed, with nothing around it that caught the error.
func (r *Run) Crashed() bool { return r.Failed && (r.Span == nil || !r.Span.Caught()) }

// Unfinished tells whether the span, or one around it, was cancelled or cut off.
func (s *Span) Unfinished() bool {
	for ; s != nil; s = s.Parent {
		if s.Reported().Unfinished {
			return true
		}
	}
	return false
}

func lastToEnd(spans []*Span) (last *Span) {
	for _, s := range spans {
		if !s.Evaluates && (last == nil || s.End >= last.End) {
			last = s
		}
	}
	return last
}

// origin follows an error down from a span that it ended.
func origin(ended *Span) *Span {
	for {
		inner := cause(ended)
		if inner == nil {
			break
		}
		ended = inner
	}
	// A second report of a call is the call, and so is the request by which a model is called.
	plumbing := true
	for s := ended; s != nil && s.Failed && s.Kind != AgentKind; s = s.Parent {
		if s.Model != nil || s.isWork() && plumbing {
			return s
		}
		if s.isWork() {
			break
		}
		plumbing = plumbing && s.Noise
	}
	return ended
}

// cause gives the failed span within another whose error ended it: one with the same message, or else a child whose
// error may have been wrapped in another.
func cause(ended *Span) *Span {
	message := ended.Reported().Error
	if inner := lastWithError(ended, message); inner != nil {
		return inner
	}
	for child := range lastChildren(ended) {
		if !child.Failed {
			continue
		}
		// A tool may fail as the last thing before its run meets another error, such as a limit on steps.
		reported := child.Reported()
		if !reported.Unfinished && (!child.isWork() || message == "" || reported.Error == "") {
			return child
		}
	}
	return nil
}

func lastWithError(s *Span, message string) *Span {
	for child := range lastChildren(s) {
		if !child.Failed {
			if inner := lastWithError(child, message); inner != nil {
				return inner
			}
		} else if sameError(message, child.Reported().Error) {
			return child
		}
	}
	return nil
}

// lastChildren visits those after which no other started, the latest first: an earlier failure was dealt with.
func lastChildren(s *Span) iter.Seq[*Span] {
	return func(yield func(*Span) bool) {
		for _, child := range slices.Backward(s.Children) {
			if child.End >= s.Children[len(s.Children)-1].Start && !yield(child) {
				return
			}
		}
	}
}

// sameError allows for either message to have a prefix, or a stack trace, that the other lacks.
func sameError(a, b string) bool {
	a, _, _ = strings.Cut(a, "\n")
	b, _, _ = strings.Cut(b, "\n")
	return a != "" && b != "" && (strings.Contains(a, b) || strings.Contains(b, a))
}

// addCrashes marks the call that each crash came from, or else adds a step for it after all that began before.
func (r *reader) addCrashes() {
	var added []*Step
	for _, span := range r.crashes() {
		s := span.step
		if s == nil || span.Kind == AgentKind {
			s = r.newStep(Crash, placeOf(span), span, r.runAround(span))
			added = append(added, s)
		}
		s.Failed, s.Fatal = true, true
		for outer := span; outer != nil && s.Error == ""; outer = outer.Parent {
			s.Error = strings.Clone(outer.Reported().Error)
		}
	}
	if len(added) == 0 {
		return
	}
	steps := make([]*Step, 0, len(r.Steps)+len(added))
	for _, s := range r.Steps {
		for len(added) > 0 && added[0].Span.End < s.Span.Start {
			steps, added = append(steps, added[0]), added[1:]
		}
		steps = append(steps, s)
	}
	r.Steps = append(steps, added...)
}

// runAround gives the run that a span is in. For a span of a workflow around the agents, the workflow stands in.
func (r *reader) runAround(span *Span) *Run {
	if span.Run != nil {
		return r.run(span.Run)
	}
	workflow, name := span, workflowName(span)
	for workflow.Parent != nil && workflow.Parent.ofRuntime() {
		workflow = workflow.Parent
		name = cmp.Or(workflowName(workflow), name)
	}
	name = withoutIDs(cmp.Or(name, span.Own.Facts.Context.Service, workflow.Name))
	return &Run{Agent: &Agent{Name: strings.Clone(name)}, Span: workflow, Failed: true, Asked: r.none, Answer: r.none}
}

func workflowName(s *Span) string {
	if s.Own == nil {
		return ""
	}
	return cmp.Or(s.Own.Facts.Composition, s.Own.Facts.Label)
}

// placeOf names where a crash came from, as its author would, and the same in every run.
func placeOf(s *Span) string {
	for s.Noise && s.Kind == OtherKind && s.Parent != nil && s.Parent.ofRuntime() {
		s = s.Parent
	}
	if s.Kind == AgentKind {
		return s.Run.Agent.Name
	}
	return withoutIDs(cmp.Or(s.Reported().Node, workflowName(s), s.Name))
}

// ids matches a UUID, a word with three digits or more, and a number on its own.
var ids = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|([a-z]*\d){3,}[a-z]*|\b\d+\b`)

// withoutIDs is for a name such as "POST /tickets/8123", which would make a new problem of each run.
func withoutIDs(name string) string { return ids.ReplaceAllString(name, "*") }

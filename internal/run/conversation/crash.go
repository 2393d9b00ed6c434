package conversation

import (
	"cmp"
	"slices"
	"strings"
)

// crashes gives, for each error that ended a whole run or workflow, the innermost span that it came from.
// An error that something around it caught is no crash, and neither is one that a retry made good.
func (c *Conversation) crashes() (origins []*Span) {
	if !slices.ContainsFunc(c.Spans, func(s *Span) bool { return s.Failed && !s.isCall() && s.Model == nil }) {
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

// endedByError gives an outermost span if it failed, or else the last top-level run in it if that did: not every
// instrumentation marks the span around a run.
func endedByError(s *Span) *Span {
	for ; s != nil && !s.isCall() && s.Model == nil; s = lastToEnd(s.Children) {
		if s.Failed {
			return s
		}
		if s.Kind == AgentKind {
			break
		}
	}
	return nil
}

func lastToEnd(spans []*Span) (last *Span) {
	for _, s := range spans {
		if last == nil || s.End >= last.End {
			last = s
		}
	}
	return last
}

// origin follows an error down from a span that it ended.
func origin(ended *Span) *Span {
	for {
		inner := cause(ended, ended)
		if inner == nil {
			return ended
		}
		ended = inner
	}
}

// cause gives the failed span within s whose error ended the other. Nothing can have started after it, and unless it is
// a child the two must have one message: an earlier failure that was dealt with is not to blame.
func cause(ended, s *Span) *Span {
	if len(s.Children) == 0 {
		return nil
	}
	lastStart := s.Children[len(s.Children)-1].Start
	for _, child := range slices.Backward(s.Children) {
		if child.End < lastStart {
			continue
		}
		if !child.Failed {
			if inner := cause(ended, child); inner != nil {
				return inner
			}
		} else if s == ended && !differ(ended, child) || sameError(ended, child) {
			return child
		}
	}
	return nil
}

func sameError(outer, inner *Span) bool {
	line, _, _ := strings.Cut(inner.Reported().Error, "\n")
	return line != "" && strings.Contains(outer.Reported().Error, line)
}

// differ is for a tool that failed as the last thing before its run met another error, such as a limit on steps.
func differ(outer, inner *Span) bool {
	return inner.isCall() && outer.Reported().Error != "" && inner.Reported().Error != "" && !sameError(outer, inner) &&
		!sameError(inner, outer)
}

// addCrashes marks the call that each crash came from, or else adds a step for it after all that began before.
func (r *reader) addCrashes() {
	var added []*Step
	for _, span := range r.crashes() {
		s := span.step
		if s == nil || span.Kind == AgentKind {
			s = r.newStep(Crash, span.Name, span, r.runAround(span))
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
	workflow := span
	for workflow.Parent != nil && workflow.Parent.ofRuntime() {
		workflow = workflow.Parent
	}
	name := workflow.Name
	if !workflow.ofRuntime() {
		name = cmp.Or(workflow.Own.Facts.Context.Service, name)
	}
	return &Run{Agent: &Agent{Name: strings.Clone(name)}, Span: workflow, Failed: true, Asked: r.none, Answer: r.none}
}

package conversation

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// layout is a Conversation while it is put together.
type layout struct {
	*Conversation
	events map[eventRef]*Event
	only   *event.TraceID
}

type eventRef struct {
	spanRef
	isLog bool
}

func refOf(f *pb.Facts) eventRef {
	return eventRef{spanRef{event.TraceIDOf(f.Context.TraceId), event.SpanID(f.EventId)}, f.IsLog}
}

// keepBetter chooses between events with one id as the resolver does.
func (l *layout) keepBetter(e *Event) {
	ref := refOf(e.Facts)
	if held := l.events[ref]; held == nil ||
		cmp.Or(resolve.Rank(e.Facts, held.Facts), cmp.Compare(e.digest, held.digest)) > 0 {
		l.events[ref] = e
	}
}

func (l *layout) wants(trace event.TraceID) bool { return l.only == nil || *l.only == trace }

func (l *layout) layOut() {
	var parts []*resolve.Part
	for _, unit := range l.Units {
		parts = append(parts, unit.Parts...)
		for _, part := range unit.Parts {
			l.addEvents(part, unit.Summary.Session)
		}
	}
	for _, part := range parts {
		l.addSteps(part)
	}
	for _, part := range parts {
		l.nestDerived(part)
	}
	l.link()
	l.placeLogs(parts)
}

func (l *layout) add(s *Span) *Span {
	s.conversation = l.Conversation
	l.Spans, l.byID[spanRef{s.TraceID, s.ID}] = append(l.Spans, s), s
	return s
}

func (l *layout) addEvents(part *resolve.Part, session string) {
	for _, p := range part.Events {
		e := l.events[refOf(p.Facts)]
		if e == nil || !l.wants(p.TraceID) || !e.TraceID.IsZero() {
			continue
		}
		e.TraceID, e.Session = p.TraceID, session
		f := e.Facts
		if f.IsLog {
			l.Logs = append(l.Logs, e)
			continue
		}
		e.Span = l.add(&Span{
			TraceID: p.TraceID, ID: event.SpanID(f.EventId), parentID: event.SpanID(f.ParentId), Name: e.Name,
			Kind:  OtherKind,
			Start: f.Start, End: max(f.Start, f.Start+f.Duration), Failed: f.Failed, Run: p.Run,
			Evaluates: p.InEvaluation,
			// One that reports a call is noise unless it turns out to stand for it.
			Noise:           f.Noise || f.Model != nil || f.Tool != nil || f.Operation != nil,
			EndsBeforeStart: e.endsBeforeStart, Own: e, Events: []*Event{e},
		})
	}
}

func (l *layout) addSteps(part *resolve.Part) {
	for _, run := range part.Runs {
		l.addStep(&run.Step, AgentKind, run.Agent.Name, run)
	}
	for _, m := range part.ModelCalls {
		if s := l.addStep(&m.Step, ModelKind, cmp.Or(m.Model, "model"), m.Run); s != nil {
			s.Model = m
		}
	}
	for _, t := range part.ToolCalls {
		if s := l.addStep(&t.Step, ToolKind, t.Tool, t.Run); s != nil {
			s.Tool = t
		}
	}
	for _, operation := range part.Operations {
		if l.Span(operation.TraceID, operation.SpanID) == nil {
			continue
		}
		kind := RetrievalKind
		if operation.Kind == pb.Operation_GUARDRAIL {
			kind = GuardrailKind
		}
		l.addStep(&operation.Step, kind, operation.Name, operation.Run).Operation = operation
	}
	for _, m := range part.Messages {
		s := l.Span(m.TraceID, m.SpanID)
		if s == nil || s.Kind == OtherKind {
			s = l.addStep(&m.Step, MessageKind, string(m.Kind)+" to "+m.To.Name, m.Run)
		}
		if s != nil && s.Run == m.Run {
			s.Messages = append(s.Messages, m)
		}
	}
}

// addStep gives the span that stands for a step, which it derives if no real one is at hand.
func (l *layout) addStep(step *resolve.Step, kind Kind, name string, run *resolve.Run) *Span {
	if !l.wants(step.TraceID) {
		return nil
	}
	s := l.Span(step.TraceID, step.SpanID)
	if s == nil {
		s = l.add(&Span{
			TraceID: step.TraceID, ID: step.SpanID, Name: name, Start: step.Start, End: step.End, Derived: true,
		})
	}
	if kind == AgentKind && s.Start == s.End && s.Own != nil && s.Own.Facts.Context.Imported { // its file has no end
		s.End = step.End
	}
	s.Kind, s.Run, s.Failed, s.Guessed, s.Noise = kind, run, step.Failed, step.Guessed, false
	l.byStep[step] = s
	if step.DerivedID != 0 {
		l.byID[spanRef{step.TraceID, step.DerivedID}] = s
	}
	for _, report := range step.Reports {
		if e := l.events[refOf(report)]; e != nil && e != s.Own && !slices.Contains(s.Events, e) {
			s.Events = append(s.Events, e)
			if report.IsLog {
				e.Span = s
			}
		}
	}
	return s
}

// nestDerived hangs each derived run under the call that started it.
func (l *layout) nestDerived(part *resolve.Part) {
	for _, run := range part.Runs {
		s := l.byStep[&run.Step]
		if s == nil || !s.Derived || run.Parent == nil {
			continue
		}
		s.Parent = l.byStep[&run.Parent.Step]
		if run.Via != nil {
			s.Parent = cmp.Or(l.Span(run.Via.TraceID, run.Via.SpanID), s.Parent)
		}
	}
}

// link gives each span its parent and children, makes placeholders and cuts cycles.
func (l *layout) link() {
	for _, s := range slices.Clone(l.Spans) {
		if s.Parent == nil {
			s.Parent = l.parentOf(s)
		}
		if s.Parent != nil && s.Parent.TraceID != s.TraceID {
			s.Parent = nil
		}
	}
	slices.SortStableFunc(l.Spans, func(a, b *Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	positions := make(map[*Span]int, len(l.Spans))
	for i, s := range l.Spans {
		positions[s] = i
	}
	parents := make([]int, len(l.Spans))
	for i, s := range l.Spans {
		parents[i] = resolve.NoParent
		if s.Parent != nil {
			parents[i] = positions[s.Parent]
		}
	}
	_, cut := resolve.TopDown(parents)
	for _, at := range cut {
		l.Spans[at].Parent, l.Spans[at].CycleCut = nil, true
	}
	for _, s := range l.Spans {
		if s.Parent == nil {
			l.Roots = append(l.Roots, s)
			continue
		}
		s.Parent.Children = append(s.Parent.Children, s)
		// LangGraph, for one, wraps a run's span in another of the same name.
		if s.Kind == AgentKind && s.Parent.Kind == OtherKind && s.Parent.Name == s.Name {
			s.Parent.Noise = true
		}
	}
}

// parentOf leaves a real span's parent link as it was sent.
func (l *layout) parentOf(s *Span) *Span {
	if s.Derived {
		if s.Kind == AgentKind {
			return nil
		}
		return l.byStep[&s.Run.Step]
	}
	if s.parentID == 0 {
		return nil
	}
	parent := l.Span(s.TraceID, s.parentID)
	if parent == nil {
		parent = l.add(&Span{
			TraceID: s.TraceID, ID: s.parentID, Name: "missing parent", Kind: OtherKind, Placeholder: true, Start: s.Start,
			End: s.End,
		})
	}
	if parent.Placeholder {
		parent.Start, parent.End = min(parent.Start, s.Start), max(parent.End, s.End)
	}
	return parent
}

func (l *layout) placeLogs(parts []*resolve.Part) {
	for _, part := range parts {
		for _, p := range part.Events {
			e := l.events[refOf(p.Facts)]
			if e == nil || !p.Facts.IsLog || !l.wants(p.TraceID) {
				continue
			}
			if e.Span == nil {
				e.Span = l.Span(e.TraceID, event.SpanID(p.Facts.ParentId))
			}
			if e.Span == nil && p.Run != nil {
				e.Span = l.byStep[&p.Run.Step]
			}
		}
	}
	slices.SortStableFunc(l.Logs, func(a, b *Event) int { return cmp.Compare(a.Time(), b.Time()) })
	for _, e := range l.Logs {
		if e.Span != nil {
			e.Span.Logs = append(e.Span.Logs, e)
		}
	}
}

package conversation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// readers gives each retrieval and guardrail the next model call of its trace, if there is one.
func readers(spans []*Span) map[*Span]*Span {
	if !slices.ContainsFunc(spans, func(s *Span) bool { return s.Operation != nil }) {
		return nil
	}
	readers, next := map[*Span]*Span{}, map[event.TraceID]*Span{}
	for _, s := range slices.Backward(spans) {
		if s.Operation != nil {
			readers[s] = next[s.TraceID]
		} else if s.Model != nil && (s.Parent == nil || !s.Parent.withinOperation()) {
			next[s.TraceID] = s
		}
	}
	return readers
}

// withinOperation tells whether the span is a retrieval's or a guardrail's, or close below one.
func (s *Span) withinOperation() bool {
	return s.nearby(func(outer *Span) bool { return outer.Operation != nil })
}

// withinTool tells whether the span is part of a tool's work in the same run.
func (s *Span) withinTool() bool {
	return s.Parent != nil && s.Parent.nearby(func(outer *Span) bool { return outer.Tool != nil })
}

// nearby looks at the span and at those above it, up to its run's own, but not far.
func (s *Span) nearby(is func(*Span) bool) bool {
	const levels = 32
	for i := 0; s != nil && s.Kind != AgentKind && i < levels; s, i = s.Parent, i+1 {
		if is(s) {
			return true
		}
	}
	return false
}

// addOperation adds a retrieval or a guardrail. One that ran outside any agent counts for the run that reads it.
func (r *reader) addOperation(span, reader *Span) {
	var run *Run
	if span.Run == nil && reader != nil {
		run = r.run(reader.Run)
	} else {
		run = r.runAround(span)
		run.Failed = run.Failed && span.Run != nil
	}
	content := span.Reported()
	s := r.newStep(Retrieval, span.Operation.Name, span, run)
	s.Failed, s.Denied, s.Error = span.Failed, span.Operation.Tripped, strings.Clone(content.Error)
	s.Redacted, s.partOfTool = content.Redacted, span.withinTool()
	if span.Kind == GuardrailKind {
		s.Kind = Guardrail
	} else {
		content.Arguments, content.Result = content.Query, listDocuments(content.Documents)
	}
	s.Arguments, s.Verbatim.Arguments = r.text(content.Arguments), r.verbatim(content.Arguments)
	s.Result, s.Verbatim.Result = r.text(content.Result), r.verbatim(content.Result)
	for _, d := range content.Documents {
		d.ID, d.Source, d.Text = strings.Clone(d.ID), strings.Clone(d.Source), r.verbatim(d.Text)
		s.Documents = append(s.Documents, d)
	}
	span.step = s
	// One that went well and that no model reads has no bearing on the run, and must not pass for its last step.
	if s.Failed || s.Denied || s.Kind == Retrieval && reader != nil {
		r.Steps = append(r.Steps, s)
	}
}

// listDocuments writes documents out, each under a line such as "[1] faq-3, refunds.md, score 0.93".
func listDocuments(documents []parse.Document) string {
	var text strings.Builder
	for i, d := range documents {
		details := []string{d.ID, d.Source}
		if d.Score != nil {
			details = append(details, fmt.Sprintf("score %.4g", *d.Score))
		}
		if d.Distance != nil {
			details = append(details, fmt.Sprintf("distance %.4g", *d.Distance))
		}
		details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
		heading := strings.TrimSpace(fmt.Sprintf("[%d] %s", i+1, strings.Join(details, ", ")))
		text.WriteString(parse.JoinLines(heading, d.Text) + "\n\n")
	}
	return strings.TrimSpace(text.String())
}

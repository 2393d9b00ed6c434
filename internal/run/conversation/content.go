package conversation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Step gives the step that the span stands for, or nil. The span of a delegated run may stand for its handoff.
func (s *Span) Step() *Step {
	s.conversation.Read()
	return s.step
}

// Content is what the span's events hold. What those of a call lack is taken from the model calls around it.
func (s *Span) Content() parse.Content {
	c := s.Reported()
	if c.Link.ID != "" && s.Step() != nil {
		c.Input = s.step.wholePrompt()
	}
	if !s.isCall() {
		return c
	}
	if c.Arguments == "" || c.Result == "" {
		if step := s.Step(); step != nil {
			c.Arguments, c.Result, c.Redacted = step.Verbatim.Arguments, step.Verbatim.Result, step.Redacted
			c.CallID, c.Error = cmp.Or(c.CallID, step.callID), step.Error
		}
	}
	_, c.Error = judge(s.Failed, c.Error, c.Result)
	return c
}

// Status is how a step went.
type Status string

const (
	OK     Status = "ok"
	Error  Status = "error"
	Denied Status = "denied"
)

func statusOf(failed, denied bool) Status {
	switch {
	case denied:
		return Denied
	case failed:
		return Error
	}
	return OK
}

// Status says how the step went.
func (s *Step) Status() Status { return statusOf(s.Failed, s.Denied) }

// Status says how the run went.
func (r *Run) Status() Status { return statusOf(r.Failed, false) }

// Status is that of the span's step. It reads the whole Conversation only for a call whose own events have no result.
func (s *Span) Status() Status {
	failed := s.Failed
	if s.isCall() && !failed {
		if result := s.Reported().Result; result != "" {
			failed, _ = judge(false, "", result)
		} else if step := s.Step(); step != nil {
			failed = step.Failed
		}
	}
	return statusOf(failed, s.Tool != nil && s.Tool.Denied || s.Operation != nil && s.Operation.Tripped)
}

// judge says whether a call failed and with what message, from its span's status and error, and from its result.
func judge(failed bool, message, result string) (bool, string) {
	if reported, is := parse.ReportedError(result); is {
		return true, cmp.Or(message, reported)
	}
	if failed {
		return true, cmp.Or(message, strings.TrimSpace(result))
	}
	return false, message
}

func (s *Span) isCall() bool { return s.Kind == ToolKind || s.Kind == MessageKind }

// isWork is for a call of a tool, an agent, a retriever or a guardrail, whose error need not end anything.
func (s *Span) isWork() bool { return s.isCall() || s.Operation != nil }

// PlaceOfReply says where a model call's reply may be although none was read, or gives "" if the telemetry has none.
func (s *Span) PlaceOfReply() string {
	events := slices.Concat(s.Events, s.Logs)
	for outer := s.Parent; outer != nil; outer = outer.Parent {
		if outer.Own != nil {
			events = append(events, outer.Own)
		}
	}
	for _, e := range events {
		if place := parse.PlaceOfReply(e.Raw()); place != "" {
			return strings.Clone(place)
		}
	}
	return ""
}

// Reported merges what the span's own events hold. Of each field, the fullest wins.
func (s *Span) Reported() (c parse.Content) {
	var logged []parse.Message // some instrumentations log a prompt one message at a time
	var system []parse.Message // and some have its system prompt only on a span that stands for no call
	var imported parse.Content
	events := slices.Clip(s.Events)
	for _, e := range s.Logs {
		if s.Kind == ModelKind && e.Facts.Context.Parser != "" && !slices.Contains(s.Events, e) {
			events = append(events, e)
		}
	}
	for _, e := range events {
		other := e.Content()
		if e.Facts.Context.Imported {
			imported = other
		}
		if other.Link.ID != "" {
			other.Input = nil
		}
		if s.Kind == ModelKind && other.OneMessage {
			logged = append(logged, other.Input...)
			other.Input = logged
		}
		if !e.Facts.IsLog && e.Facts.Model.GetAside() {
			system, other.Input = other.Input, nil
		}
		c.Input, c.Output = fuller(c.Input, other.Input), fuller(c.Output, other.Output)
		c.Tools = fullerTools(c.Tools, other.Tools)
		c.UnlistedTools = fullerTools(c.UnlistedTools, other.UnlistedTools)
		c.Query, c.Embeds = longer(c.Query, other.Query), c.Embeds || other.Embeds
		if len(other.Documents) > len(c.Documents) {
			c.Documents = other.Documents
		}
		if len(other.Result) > len(c.Result) {
			c.Images = other.Images
		}
		c.Arguments, c.Result = longer(c.Arguments, other.Arguments), longer(c.Result, other.Result)
		c.CallID, c.Error = longer(c.CallID, other.CallID), longer(c.Error, other.Error)
		c.ErrorType, c.Node = cmp.Or(c.ErrorType, other.ErrorType), cmp.Or(c.Node, other.Node)
		c.Redacted, c.Unfinished = c.Redacted || other.Redacted, c.Unfinished || other.Unfinished
		c.CutOff = c.CutOff || other.CutOff
		c.MarksErrors, c.NeverFatal = c.MarksErrors || other.MarksErrors, c.NeverFatal || other.NeverFatal
	}
	if len(system) > 0 && len(c.Input) > 0 {
		c.Input = slices.Concat(system, c.Input)
	}
	mergeImported(&c, imported)
	return c
}

func fuller(a, b []parse.Message) []parse.Message {
	size := func(messages []parse.Message) (n int) {
		for _, m := range messages {
			n += 1 + len(m.Text) + len(m.Reasoning) + len(m.ToolCalls)
		}
		return n
	}
	if size(b) > size(a) {
		return b
	}
	return a
}

func fullerTools(a, b []parse.Tool) []parse.Tool {
	described := func(t parse.Tool) bool { return t.Description != "" || t.Parameters != "" }
	if len(a) == 0 || (!slices.ContainsFunc(a, described) && slices.ContainsFunc(b, described)) {
		return b
	}
	return a
}

func longer(a, b string) string {
	if len(b) > len(a) {
		return b
	}
	return a
}

package parsers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// Chain offers each event to parsers in turn. It is not safe for concurrent use.
type Chain struct {
	// Refused, if set, hears of each parser that declined an event, erred or panicked.
	Refused func(parser string, why error)
	// Failed, if set, hears only of those that erred or panicked.
	Failed func(parser string, why error)

	parsers    []Parser
	byTopic    map[string][]Parser
	provenance provenance
}

// NewChain tries parsers in the order given, but for the one that a topic names.
func NewChain(cfg Config, parsers []Parser) *Chain {
	return &Chain{parsers: parsers, byTopic: map[string][]Parser{}, provenance: newProvenance(cfg)}
}

// order puts first the parser named as the topic, then the one named as its part before the dot.
func (c *Chain) order(topic string) []Parser {
	ordered, known := c.byTopic[topic]
	if !known {
		prefix, _, _ := strings.Cut(topic, ".")
		rank := func(p Parser) int {
			switch p.Name() {
			case topic:
				return 0
			case prefix:
				return 1
			}
			return 2
		}
		ordered = slices.Clone(c.parsers)
		slices.SortStableFunc(ordered, func(a, b Parser) int { return cmp.Compare(rank(a), rank(b)) })
		c.byTopic[strings.Clone(topic)] = ordered
	}
	return ordered
}

// Parse overwrites out with the facts of a span or log record, reusing its Context, and gives the
// parser that accepted the event. With none, out still has the event's ids, times and provenance.
// The strings in out borrow the event's bytes.
func (c *Chain) Parse(e *event.Event, out *pb.Facts) (accepted Parser) {
	c.begin(e, out)
	for _, p := range c.order(e.Topic) {
		err := try(p, e, out)
		if err == nil {
			accepted = p
			break
		}
		if c.Refused != nil {
			c.Refused(p.Name(), err)
		}
		if !isDeclined(err) {
			if c.Failed != nil {
				c.Failed(p.Name(), err)
			}
			c.begin(e, out)
		}
	}
	finish(e, accepted, out)
	return accepted
}

func isDeclined(err error) bool {
	_, declined := errors.AsType[parse.Declined](err)
	return declined
}

func try(p Parser, e *event.Event, out *pb.Facts) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return p.Parse(e, out)
}

func (c *Chain) begin(e *event.Event, out *pb.Facts) {
	context := out.Context
	if context == nil {
		context = &pb.Context{}
	}
	*context = pb.Context{TraceId: context.TraceId[:0], Topic: e.Topic, Scope: event.Clip(e.Scope), Session: e.Session()}
	if !e.TraceID.IsZero() {
		context.TraceId = append(context.TraceId, e.TraceID[:]...)
	}
	c.provenance.read(e, context)
	*out = pb.Facts{
		EventId: uint64(e.ID), IsLog: e.Kind != event.Span, ParentId: uint64(e.ParentID),
		Start: e.Start, Failed: e.Failed, Context: context,
	}
	if e.End > e.Start {
		out.Duration = max(0, e.End-e.Start)
	}
}

func finish(e *event.Event, accepted Parser, out *pb.Facts) {
	context := out.Context
	if accepted != nil {
		context.Parser = accepted.Name()
		context.Runtime = cmp.Or(context.Runtime, context.Parser)
	}
	context.SessionIsUnit = context.Session != "" && (context.SessionIsUnit || len(context.TraceId) == 0)
	if out.Model != nil || out.Tool != nil || out.Message != nil || out.Run.GetIdentity() == pb.Run_THIS_SPAN {
		operation, _, _ := strings.Cut(e.Name, " ")
		out.Report += uint32(xxh3.HashStringSeed(operation, xxh3.HashString(e.Scope)+uint64(e.Kind)))
	}
	if out.Failed {
		// A tool or a retrieval that is cancelled, as at its timeout, has failed to give a result.
		cancelled := out.Tool == nil && (out.Operation == nil || out.Operation.Kind != pb.Operation_RETRIEVAL) &&
			parse.Raised(e, parse.Cancellations...)
		out.Failed = !cancelled && !parse.Raised(e, parse.ControlFlow...)
	}
	// So that the figures count a failure that only the result reports, as the conversation and the findings do.
	if out.Tool != nil && !out.Failed {
		_, out.Failed = parse.ReportedError(read(accepted, e).Result)
	}
	// A runtime's own parser knows what its other events are.
	if out.Report == 0 && (accepted == nil || context.Parser == (genai.Parser{}).Name()) && isNoStep(out) {
		out.Unread = parse.Unread(e)
	}
	clipNames(out)
}

func isNoStep(f *pb.Facts) bool {
	return f.Operation == nil && !f.Noise && !f.Evaluation && f.Composition == "" &&
		f.Run.GetIdentity() == pb.Run_INHERITED
}

func clipNames(f *pb.Facts) {
	clip := func(names ...*string) {
		for _, name := range names {
			*name = event.Clip(*name)
		}
	}
	clip(&f.Label, &f.Composition, &f.Context.Session, &f.Context.User, &f.Context.Runtime)
	if f.Run != nil {
		clip(&f.Run.Agent)
	}
	if usage := f.Run.GetUsage(); usage != nil {
		clip(&usage.Model, &usage.AnsweredBy, &usage.Provider, &usage.ServiceTier)
	}
	if f.Model != nil {
		clip(&f.Model.Model, &f.Model.HandsTo, &f.Model.AnsweredBy, &f.Model.Provider, &f.Model.ServiceTier)
	}
	if f.Tool != nil {
		clip(&f.Tool.Name)
	}
	if f.Operation != nil {
		clip(&f.Operation.Name)
	}
	for i := range f.Message.GetTo() {
		clip(&f.Message.To[i])
	}
}

// Content is what the parser that accepted an event reads from it, if any did, with the span's error.
// A parser that panics gives nothing, so one odd event never spoils a whole view.
func Content(accepted Parser, e *event.Event, facts *pb.Facts) parse.Content {
	content := read(accepted, e)
	content.Unfinished = content.Unfinished || parse.Raised(e, parse.Cancellations...) ||
		facts.Model != nil && parse.Raised(e, parse.ControlFlow...)
	if facts.Model != nil || facts.IsLog && len(content.Output) > 0 {
		content.CutOff = parse.ReachedLengthLimit(e)
	}
	if facts.Failed && content.ErrorType == "" {
		content.ErrorType = parse.ExceptionType(e)
	}
	if e.Resource.Get(ContentDropped) != nil { // what is left only serves the facts
		return parse.Content{Redacted: true, Flow: content.Flow}
	}
	if facts.Failed && content.Error == "" {
		_, exception := e.Exception()
		content.Error = cmp.Or(e.Status, exception)
	}
	// LangChain joins an exception and its stack trace with nothing between, and readers quote an error's first line.
	content.Error = strings.Replace(content.Error, ")Traceback (most recent", ")\nTraceback (most recent", 1)
	return content
}

// read gives what it has so far if the parser panics.
func read(accepted Parser, e *event.Event) (content parse.Content) {
	defer func() { _ = recover() }()
	if accepted != nil {
		content = accepted.Content(e)
		content.MakeReadable()
	}
	return content
}

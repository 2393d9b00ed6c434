package apitypes

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// EntriesOf shows a Conversation as people read it: each message, call and delegation once, nested by run.
// wanted picks the top-level runs by their trace, and may be nil.
func EntriesOf(c *conversation.Conversation, prices *pricing.Table, wanted func(event.TraceID) bool) []Entry {
	if wanted == nil {
		wanted = func(event.TraceID) bool { return true }
	}
	w := entryWriter{c: c.Read(), prices: prices, items: map[*resolve.Run][]item{}}
	for part := range c.Parts() {
		w.gather(part, wanted)
	}
	for _, s := range c.Steps {
		// A run's own entry has its error.
		if s.Kind == conversation.Crash && s.Span.Kind != conversation.AgentKind &&
			(s.Span.Run != nil || wanted(s.Span.TraceID)) {
			at := &resolve.Step{TraceID: s.Span.TraceID, SpanID: s.Span.ID, Start: s.Span.End, End: s.Span.End, Failed: true}
			w.items[s.Span.Run] = append(w.items[s.Span.Run], item{at, s})
		}
	}
	w.writeItems(nil, -1)
	return w.entries
}

type entryWriter struct {
	c      *conversation.Conversation
	prices *pricing.Table
	// items holds what happened in each run; under nil, the runs that have no parent.
	items   map[*resolve.Run][]item
	entries []Entry
}

// item is a *resolve.Run, ModelCall, ToolCall, Operation or Message, or a crash, with the step by which it is ordered.
type item struct {
	at   *resolve.Step
	what any
}

func (w *entryWriter) gather(part *resolve.Part, wanted func(event.TraceID) bool) {
	add := func(in *resolve.Run, at *resolve.Step, what any) { w.items[in] = append(w.items[in], item{at, what}) }
	for _, call := range part.ModelCalls {
		add(call.Run, &call.Step, call)
	}
	for _, call := range part.ToolCalls {
		add(call.Run, &call.Step, call)
	}
	for _, operation := range part.Operations {
		if operation.Run != nil || wanted(operation.TraceID) {
			add(operation.Run, &operation.Step, operation)
		}
	}
	// A delegated run follows its delegation, so that those made in parallel stay apart.
	delegated := map[*resolve.Run]bool{}
	for _, m := range part.Messages {
		add(m.Run, &m.Step, m)
		if m.Kind == resolve.Delegation && m.Receiver != nil && m.Receiver.Parent == m.Run && !delegated[m.Receiver] {
			delegated[m.Receiver] = true
			add(m.Run, &m.Step, m.Receiver)
		}
	}
	for _, run := range part.Runs {
		if !delegated[run] && (run.Parent != nil || wanted(run.TraceID)) {
			add(run.Parent, &run.Step, run)
		}
	}
}

func (w *entryWriter) writeItems(run *resolve.Run, depth int) {
	items := w.items[run]
	// What one span reports stays together, even where clocks count only milliseconds.
	first := map[[2]uint64]int{}
	place := func(i item) [2]uint64 { return [2]uint64{uint64(i.at.Start), uint64(i.at.SpanID)} }
	for at, i := range slices.Backward(items) {
		first[place(i)] = at
	}
	slices.SortStableFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.at.Start, b.at.Start), cmp.Compare(first[place(a)], first[place(b)]))
	})
	for _, i := range items {
		if inner, isRun := i.what.(*resolve.Run); isRun {
			w.writeRun(inner, depth+1)
			continue
		}
		span := w.c.SpanOf(i.at)
		if span == nil { // it lies in another trace
			continue
		}
		e := newEntry(i.at, run, max(0, depth))
		switch what := i.what.(type) {
		case *conversation.Step:
			e.Kind, e.Agent, e.Text, e.Error = KindCrash, what.Agent.Name, what.Name, what.Error
			w.add(e)
		case *resolve.ModelCall:
			w.writeModelCall(e, what, span.Step())
		case *resolve.ToolCall:
			e.Kind, e.Tool = KindToolCall, what.Tool
			w.add(withCall(e, span.Step()))
		case *resolve.Operation:
			e.Kind, e.Tool = string(span.Kind), what.Name
			w.add(withCall(e, span.Step()))
		case *resolve.Message:
			e.Kind, e.To = string(what.Kind), what.To.Name
			if span.Kind == conversation.MessageKind && what.Kind != resolve.Reply { // else another entry has the content
				e = withCall(e, span.Step())
			}
			w.add(e)
		}
	}
}

func (w *entryWriter) add(e Entry) { w.entries = append(w.entries, e) }

func newEntry(s *resolve.Step, run *resolve.Run, depth int) Entry {
	e := Entry{
		Depth: depth, TraceID: s.TraceID.String(), SpanID: s.SpanID.String(),
		Time: Time(s.Start), DurationMS: Milliseconds(s.End - s.Start), Status: string(conversation.OK),
	}
	if s.Failed {
		e.Status = string(conversation.Error)
	}
	if run == nil {
		return e
	}
	e.RunID, e.Agent = strconv.FormatUint(run.ID, 16), run.Agent.Name
	if run.Parent != nil {
		e.ParentRunID = strconv.FormatUint(run.Parent.ID, 16)
	}
	return e
}

// said makes a message that was found in the span of another entry.
func said(in Entry, role, text string) Entry {
	in.Kind, in.Text, in.Status, in.DurationMS = role, text, string(conversation.OK), 0
	return in
}

func (w *entryWriter) writeNews(in Entry, news []conversation.Utterance) {
	for _, u := range news {
		e := said(in, u.Role, u.Text)
		e.Earlier, e.Images = u.Earlier, imagesOf(u.Images)
		if u.Call != nil {
			e.Kind, e.Inferred = KindToolCall, true
			e.Tool, e.Arguments, e.Result, e.Text = u.Call.Name, u.Call.Arguments, u.Text, ""
		}
		w.add(e)
	}
}

func (w *entryWriter) writeRun(resolved *resolve.Run, depth int) {
	run, e := w.c.RunOf(resolved), newEntry(&resolved.Step, resolved, depth)
	if run == nil || run.Span == nil { // it lies in another trace, but a run within it may not
		w.writeItems(resolved, depth)
		return
	}
	heading := e
	heading.Kind, heading.Status, heading.Error = KindRun, string(run.Status()), run.Error
	w.add(heading)
	// What was said before the telemetry begins comes before the request, though only a later prompt shows it.
	if history := historyOf(run); history != nil {
		w.writeNews(newEntry(&run.Steps[0].Span.Model.Step, resolved, depth), history)
	}
	w.writeNews(e, run.News)
	if run.Redacted && run.Parent == nil {
		hidden := said(e, parse.RoleUser, "")
		hidden.Redacted = true
		w.add(hidden)
	}
	w.writeItems(resolved, depth)
	if run.OwnAnswer != "" {
		e.Time = Time(resolved.End)
		w.add(said(e, parse.RoleAssistant, run.OwnAnswer))
	}
}

// historyOf gives the start of a run's first prompt, as far as it is history, if the run has a request of its own.
func historyOf(run *conversation.Run) []conversation.Utterance {
	if len(run.News) == 0 || len(run.Steps) == 0 || run.Steps[0].Kind != conversation.ModelCall {
		return nil
	}
	news := run.Steps[0].News
	for at, u := range slices.Backward(news) {
		if u.Earlier {
			return news[:at+1]
		}
	}
	return nil
}

func (w *entryWriter) writeModelCall(e Entry, call *resolve.ModelCall, s *conversation.Step) {
	news := s.News
	if s.Run.Steps != nil && s.Run.Steps[0] == s {
		news = news[len(historyOf(s.Run)):]
	}
	w.writeNews(e, news)
	for _, call := range s.HostedCalls {
		hosted := withCall(said(e, KindToolCall, ""), call)
		hosted.Tool, hosted.Inferred, hosted.Hosted = call.Name, true, true
		w.add(hosted)
	}
	reply := e
	reply.Reasoning, reply.Arguments = s.Verbatim.Reasoning, s.Verbatim.Arguments
	reply.Kind, reply.Text, reply.Error, reply.Redacted = parse.RoleAssistant, s.Verbatim.Said, s.Error, s.Redacted
	reply.Model, reply.Tokens, reply.ContextTokens = call.Model, &call.Tokens, call.Tokens.Input()
	reply.CostUSD, reply.Images = w.prices.OfCall(call), imagesOf(s.Images)
	w.add(reply)
	for _, asked := range s.Calls {
		// Only a result shows that a call with no span of its own took place.
		if asked.Inferred && !asked.Result.Empty() {
			e.Kind, e.Tool, e.Inferred, e.Time, e.DurationMS = KindToolCall, asked.Name, true, Time(call.End), 0
			w.add(withCall(e, asked))
		}
	}
}

func withCall(e Entry, s *conversation.Step) Entry {
	if s == nil {
		return e
	}
	e.Status, e.Redacted = string(s.Status()), s.Redacted
	e.Arguments, e.Result, e.Error = s.Verbatim.Arguments, s.Verbatim.Result, s.Error
	e.Documents, e.Images = s.Documents, imagesOf(s.Images)
	return e
}

func imagesOf(images []conversation.Image) (shown []EntryImage) {
	for _, image := range images {
		shown = append(shown, EntryImage{image.Image, image.Span.TraceID.String(), image.Span.ID.String()})
	}
	return shown
}

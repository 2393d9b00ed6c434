// Package details keeps each unit's title and short attributes, for lists and filters.
//
// They are read out of stored events, so ingest pays nothing for them and the past gets them as the present does.
// The automatic analysis writes them for the sessions that it reads anyway. An Index does so for the rest: when a
// request needs them, and in the background.
package details

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/attributes"
)

const (
	maxTitleBytes = 160
	// maxRuns is how many of a unit's runs are asked for attributes, the outermost and earliest first.
	maxRuns = 200
)

// Unit is a row of the table unit_details.
type Unit struct {
	Key     uint64
	Session string
	// Events is how many of the unit's events were read.
	Events, Start int64
	Title         string
	Attributes    map[string]string
}

// Of gives the details of each unit of a Conversation. They borrow nothing from it.
func Of(c *conversation.Conversation) []Unit {
	c.Read()
	units := make([]Unit, len(c.Units))
	owners := map[*resolve.Run]*Unit{}
	for i, unit := range c.Units {
		var runs []*resolve.Run
		for _, part := range unit.Parts {
			runs = append(runs, part.Runs...)
		}
		for _, run := range runs {
			owners[run] = &units[i]
		}
		s := &unit.Summary
		units[i] = Unit{
			Key: store.UnitKey(unit.Unit), Session: s.Session, Events: s.Events, Start: s.Start,
			Attributes: attributesOf(c, unit, runs),
		}
	}
	entitle := func(span *conversation.Span, request *conversation.Text) {
		if span == nil || span.Evaluates || request.Empty() {
			return
		}
		unit := owners[span.Run]
		if unit != nil && unit.Title == "" {
			unit.Title = english.Excerpt(request.Body, maxTitleBytes)
		}
	}
	for _, request := range c.Requests {
		entitle(request.Step.Span, request.Text)
	}
	for _, run := range c.Runs { // one with no step makes no Request
		if run.Parent == nil {
			entitle(run.Span, run.Asked)
		}
	}
	return units
}

// attributesOf reads the spans of a unit's runs, and those around the top-level ones, the outermost first. If no run
// has a span, the first call stands in. Each gives its resource too; a log record gives only that and its metadata.
func attributesOf(c *conversation.Conversation, unit *resolve.Resolved, runs []*resolve.Run) map[string]string {
	var spans []*conversation.Span
	seen := map[*conversation.Span]bool{}
	add := func(span *conversation.Span, withOuter bool) {
		from := len(spans)
		for ; span != nil && !seen[span] && (withOuter || len(spans) == from); span = span.Parent {
			seen[span] = true
			spans = append(spans, span)
		}
		slices.Reverse(spans[from:])
	}
	hasRunSpan := false
	for _, run := range runs[:min(len(runs), maxRuns)] {
		span := c.SpanOf(&run.Step)
		if span != nil && !run.Evaluates {
			add(span, run.Parent == nil)
			hasRunSpan = hasRunSpan || span.Own != nil
		}
	}
	if !hasRunSpan {
		add(firstCall(c, unit), true)
	}
	var set attributes.Set
	for _, span := range spans {
		from := span.Own
		if from == nil && len(span.Events) > 0 {
			from = span.Events[0]
		}
		if from == nil || span.Evaluates {
			continue
		}
		e := from.Raw()
		if e.Resource.Get(parsers.ContentDropped) == nil { // what is left of such an event only serves the facts
			set.Add(e)
		}
	}
	for key := range unit.Summary.Attributes { // the table units has these
		delete(set.Values, key)
	}
	return set.Values
}

// firstCall gives the unit's first model call, or else its first tool call, or nil.
func firstCall(c *conversation.Conversation, unit *resolve.Resolved) *conversation.Span {
	for _, part := range unit.Parts {
		if len(part.ModelCalls) > 0 {
			return c.SpanOf(&part.ModelCalls[0].Step)
		}
	}
	for _, part := range unit.Parts {
		if len(part.ToolCalls) > 0 {
			return c.SpanOf(&part.ToolCalls[0].Step)
		}
	}
	return nil
}

// Save stores rows, in the place of earlier ones.
func Save(ctx context.Context, s *store.Store, workspace string, units []Unit) error {
	rows := make([][]any, len(units))
	for i, u := range units {
		rows[i] = []any{workspace, u.Key, u.Session, u.Events, u.Start, u.Title, u.Attributes}
	}
	const into = "unit_details (workspace, unit_key, session, events, started, title, attributes)"
	return s.InsertRows(store.NoRepeat(ctx), into, rows...)
}

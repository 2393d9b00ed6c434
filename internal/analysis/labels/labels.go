// Package labels reads what people know a session by out of its Conversation: its title, and its short attributes.
package labels

import (
	"maps"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/attributes"
)

const (
	maxTitleBytes = 200
	// maxRuns is how many of a unit's runs are asked for attributes, the earliest first.
	maxRuns = 200
)

// Title puts a request on one line, and cuts it short. It composes accents, as a keyboard does, so that it can be found.
func Title(request *conversation.Text) string {
	return norm.NFC.String(english.Excerpt(request.Body, maxTitleBytes))
}

// Attributes gives all of a session's, as its summary shows them.
func Attributes(c *conversation.Conversation) map[string]string {
	all := map[string]string{}
	for _, unit := range slices.Backward(c.Units) {
		maps.Copy(all, Found(c, unit))
	}
	maps.Copy(all, c.Summary().Attributes)
	return all
}

// Found gives the attributes of a unit that its summary lacks.
//
// It reads the spans of a unit's runs, and those around the top-level ones, the outermost first. If no run
// has a span, the first call stands in. Each gives its resource too; a log record gives only that and its metadata.
func Found(c *conversation.Conversation, unit *resolve.Resolved) map[string]string {
	var runs []*resolve.Run
	for _, part := range unit.Parts {
		runs = append(runs, part.Runs[:min(len(part.Runs), maxRuns-len(runs))]...)
	}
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
	for _, run := range runs {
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
	for key := range unit.Summary.Attributes {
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

package findings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// limits bound the evidence: the JSON of its whole spans and log records, and the number of spans in outline.
var limits = map[apitypes.EvidenceExtent]struct{ bytes, outlined int }{
	apitypes.FullEvidence: {16 << 20, 20_000}, apitypes.CitedEvidence: {2 << 20, 500},
}

// packed is Evidence as it is stored, with the parts that were encoded to learn their size.
type packed struct {
	Manifest apitypes.Manifest `json:"manifest"`
	Activity apitypes.Figures  `json:"activity"`
	Traces   []apitypes.Trace  `json:"traces"`
	Spans    [][]byte          `json:"-"`
	Logs     [][]byte          `json:"-"`
}

// encode joins the encoded parts itself, since json would check all their bytes again, at more than it cost to write
// them.
func (p packed) encode() ([]byte, error) {
	head, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	comma := []byte(",")
	return slices.Concat(head[:len(head)-1], []byte(`,"spans":[`), bytes.Join(p.Spans, comma), []byte(`],"logs":[`),
		bytes.Join(p.Logs, comma), []byte("]}")), nil
}

type gatherer struct {
	packed
	t      *conversation.Conversation
	prices *pricing.Table
	// traces are the parts of t, as traceview takes them.
	traces map[event.TraceID]*conversation.Conversation
	order  []event.TraceID
	room   int
	logged map[*conversation.Event]bool
}

// gather makes the evidence of a record, to the extent that the record states.
func gather(r *Record, t *conversation.Conversation, prices *pricing.Table) packed {
	g := gatherer{t: t, prices: prices, room: limits[r.Evidence].bytes, logged: map[*conversation.Event]bool{}}
	g.split()
	m := &g.Manifest
	m.Extent, m.Outlined.Of, m.Whole.Of, m.Logs.Of = r.Evidence, len(t.Spans), len(t.Spans), len(t.Logs)
	sum := t.Summary()
	g.Activity = apitypes.FiguresOf(sum)

	cited, isCited := citedSpans(&r.ReviewedRecord.Record, t)
	for _, span := range cited {
		g.addWhole(span)
	}
	m.Cited = apitypes.Share{Saved: len(g.Spans), Of: len(cited)}
	if r.Evidence == apitypes.FullEvidence {
		g.addRest(isCited)
	} else {
		m.Missing = append(m.Missing,
			"An automatic record saves only the spans that it cites whole, with their log records. "+
				"The others are in outline, less the framework's plumbing. Analyse the session on request to save them all.")
	}
	g.outline(isCited)
	m.Whole.Saved, m.Logs.Saved = len(g.Spans), len(g.logged)
	g.noteGaps(r, sum)
	return g.packed
}

func (g *gatherer) split() {
	g.traces = map[event.TraceID]*conversation.Conversation{}
	for _, span := range g.t.Spans {
		if g.traces[span.TraceID] == nil {
			g.traces[span.TraceID], g.order = &conversation.Conversation{Units: g.t.Units}, append(g.order, span.TraceID)
		}
		g.traces[span.TraceID].Spans = append(g.traces[span.TraceID].Spans, span)
	}
	for _, log := range g.t.Logs {
		if trace := g.traces[log.TraceID]; trace != nil {
			trace.Logs = append(trace.Logs, log)
		}
	}
}

// citedSpans gives every finding's first citation before any finding's second, in case not all fit.
func citedSpans(
	r *record.Record, t *conversation.Conversation,
) (spans []*conversation.Span, isCited map[*conversation.Span]bool) {
	var first, later []record.Citation
	for _, f := range r.Findings {
		first, later = append(first, f.Evidence[0]), append(later, f.Evidence[1:]...)
		for _, consequence := range f.Consequences {
			later = append(later, consequence.Evidence...)
		}
	}
	if r.Fault != nil {
		first = append(first, r.Fault.Step)
	}
	isCited = map[*conversation.Span]bool{}
	for _, c := range append(first, later...) {
		var trace event.TraceID
		var id event.SpanID
		_, _ = trace.UnmarshalText([]byte(c.TraceID)), id.UnmarshalText([]byte(c.SpanID)) // the analysis wrote them
		if span := t.Span(trace, id); span != nil && !isCited[span] {
			isCited[span], spans = true, append(spans, span)
		}
	}
	return spans, isCited
}

// add reports whether there was room.
func (g *gatherer) add(to *[][]byte, part any) bool {
	encoded, err := json.Marshal(part)
	if err != nil || len(encoded) > g.room {
		return false
	}
	*to, g.room = append(*to, encoded), g.room-len(encoded)
	return true
}

func (g *gatherer) addWhole(span *conversation.Span) bool {
	detail := apitypes.SpanDetailOf(g.traces[span.TraceID], span, g.prices)
	if !g.add(&g.Spans, detail) {
		return false
	}
	for _, log := range span.Logs[:len(detail.LogRecords)] {
		g.logged[log] = true
	}
	return true
}

func (g *gatherer) addRest(isCited map[*conversation.Span]bool) {
	for _, noise := range []bool{false, true} {
		for _, span := range g.t.Spans {
			if span.Noise == noise && !isCited[span] && !g.addWhole(span) {
				break
			}
		}
	}
	for _, log := range g.t.Logs {
		if g.logged[log] {
			continue
		}
		if !g.add(&g.Logs, apitypes.LogOf(log)) {
			return
		}
		g.logged[log] = true
	}
}

// outline takes the latest spans that fit, and the cited ones in any case. A span whose parent is left out hangs from
// the next one up.
func (g *gatherer) outline(isCited map[*conversation.Span]bool) {
	m := &g.Manifest
	kept, cut := maps.Clone(isCited), 0
	for _, span := range slices.Backward(g.t.Spans) {
		switch {
		case kept[span], m.Extent == apitypes.CitedEvidence && span.Noise && !span.Failed:
		case len(kept) < limits[m.Extent].outlined:
			kept[span] = true
		default:
			cut++
		}
	}
	m.Outlined.Saved = len(kept)
	if cut > 0 {
		m.Truncated = append(m.Truncated, fmt.Sprintf("The outline leaves out the earliest %d spans.", cut))
	}
	above := map[*conversation.Span]string{}
	var nearest func(*conversation.Span) string
	nearest = func(span *conversation.Span) string {
		if span == nil {
			return ""
		} else if kept[span] {
			return span.ID.String()
		}
		if _, known := above[span]; !known {
			above[span] = nearest(span.Parent)
		}
		return above[span]
	}
	for _, id := range g.order {
		view := apitypes.TraceOf(g.traces[id], g.prices)
		all := view.Spans
		view.Spans = all[:0]
		for i, span := range g.traces[id].Spans {
			all[i].ParentSpanID = nearest(span.Parent)
			if kept[span] {
				view.Spans = append(view.Spans, all[i])
			}
		}
		if len(view.Spans) > 0 {
			g.Traces = append(g.Traces, view)
		}
	}
}

func (g *gatherer) noteGaps(r *Record, sum *resolve.Summary) {
	m := &g.Manifest
	short := func(share apitypes.Share, what string) {
		if share.Saved < share.Of {
			m.Truncated = append(m.Truncated,
				fmt.Sprintf("%d of %d %s did not fit in %d MiB.", share.Of-share.Saved, share.Of, what,
					limits[m.Extent].bytes>>20))
		}
	}
	short(m.Cited, "cited spans")
	if m.Extent == apitypes.FullEvidence {
		short(m.Whole, "whole spans")
		short(m.Logs, "log records")
	}
	if r.partial {
		m.Truncated = append(m.Truncated, "Only the end of the session was analysed, and the counts are of that part.")
	}
	placeholders := 0
	for _, span := range g.t.Spans {
		if span.Placeholder {
			placeholders++
		}
	}
	if placeholders > 0 {
		m.Missing = append(m.Missing, fmt.Sprintf("Parent spans that had not arrived: %d.", placeholders))
	}
	if sum.Unread.Events > 0 {
		m.Missing = append(m.Missing, apitypes.NoticesOf(sum)[0].Message)
	}
	if len(sum.HiddenBy) > 0 {
		m.Missing = append(m.Missing,
			"The runtime withheld content. These settings reveal it: "+strings.Join(sum.HiddenBy, ", ")+".")
	}
	if len(r.Reconstruction.Context) == 0 {
		m.Missing = append(m.Missing, "The telemetry has no token counts, so there is no context trend.")
	}
	if len(r.Reconstruction.Prompts) == 0 {
		m.Missing = append(m.Missing, "The telemetry has no prompts to break down.")
	}
	m.Complete = len(m.Missing)+len(m.Truncated) == 0
}

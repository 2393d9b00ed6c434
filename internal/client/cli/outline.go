package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Outline is what the parsers and the resolver make of saved telemetry, with no server. It is in the order of the
// sessions' starts and of the events in their files.
type Outline struct {
	Sessions []*OutlineSession `json:"sessions"`
	Events   []OutlineClaim    `json:"events"`
	// DataPoints counts metric data points, which no parser reads.
	DataPoints int `json:"data_points"`
}

// OutlineSession is a session's figures and its steps.
type OutlineSession struct {
	ID          string   `json:"id"`
	Runtime     string   `json:"runtime"`
	Composition string   `json:"composition,omitempty"`
	HiddenBy    []string `json:"hidden_by,omitempty"`
	// Unread counts the events that hold tokens, messages or tool names and became no step.
	Unread int64 `json:"unread,omitempty"`
	apitypes.Figures
	Runs []*OutlineStep `json:"runs"`
}

// OutlineClaim says which parser took an event, and why those before it did not.
type OutlineClaim struct {
	Name     string            `json:"name"`
	Scope    string            `json:"scope"`
	TraceID  event.TraceID     `json:"trace_id,omitzero"`
	ID       event.SpanID      `json:"id"`
	Parser   string            `json:"parser"`
	Declined map[string]string `json:"declined,omitempty"`
}

// OutlineBuilder reads requests one at a time.
type OutlineBuilder struct {
	topic    string
	builder  *conversation.Builder
	outline  Outline
	declined map[string]string
}

// NewOutlineBuilder parses as if the requests had come on a topic, which decides the order of the parsers.
func NewOutlineBuilder(cfg parsers.Config, topic string) *OutlineBuilder {
	b := &OutlineBuilder{
		topic: topic, builder: conversation.NewBuilder(cfg), outline: Outline{
			Sessions: []*OutlineSession{}, Events: []OutlineClaim{},
		},
	}
	b.builder.Chain.Refused = func(parser string, why error) {
		if b.declined == nil {
			b.declined = map[string]string{}
		}
		b.declined[parser] = why.Error()
	}
	b.builder.Parsed = func(e *event.Event, f *pb.Facts) {
		b.outline.Events = append(b.outline.Events, OutlineClaim{
			Name: strings.Clone(e.Name), Scope: strings.Clone(e.Scope), TraceID: e.TraceID, ID: e.ID,
			Parser: f.Context.Parser, Declined: b.declined,
		})
		b.declined = nil
	}
	return b
}

// Add reads a request.
func (b *OutlineBuilder) Add(request otlp.Request) error {
	kind := event.Kind(request.Signal)
	if kind == event.Point {
		b.outline.DataPoints += request.Report.Accepted
		return nil
	}
	return b.builder.AddRequest(kind, b.topic, request.Body)
}

// Build gives the outline of all that was added. Call it once.
func (b *OutlineBuilder) Build() *Outline {
	t := b.builder.Build()
	units := map[string][]*resolve.Resolved{}
	for _, unit := range t.Units {
		id := unit.Summary.Session
		if id != "" && units[id] == nil {
			b.outline.Sessions = append(b.outline.Sessions, &OutlineSession{ID: id})
		}
		units[id] = append(units[id], unit)
	}
	b.outline.Sessions = slices.DeleteFunc(b.outline.Sessions, func(s *OutlineSession) bool {
		return !s.fill(t, units[s.ID])
	})
	return &b.outline
}

// fill reports whether the session shows at all.
func (s *OutlineSession) fill(t *conversation.Conversation, units []*resolve.Resolved) bool {
	var summaries []*resolve.Summary
	s.Runs = []*OutlineStep{}
	for _, unit := range units {
		summaries = append(summaries, &unit.Summary)
		for _, part := range unit.Parts {
			s.Runs = append(s.Runs, stepsOf(t, part)...)
		}
	}
	slices.SortStableFunc(s.Runs, func(a, b *OutlineStep) int { return cmp.Compare(a.start, b.start) })
	sum := resolve.Sum(summaries)
	s.Runtime = sum.Runtime
	s.Composition = sum.Composition
	s.HiddenBy, s.Unread = sum.HiddenBy, sum.Unread.Events
	s.Figures = apitypes.FiguresOf(&sum)
	return sum.Active
}

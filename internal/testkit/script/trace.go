// Package script writes agent runs as the OTLP that a runtime would send, and analyses them through the real parsers.
//
// Times are invented, and token counts are estimates from the length of the text.
package script

import (
	"crypto/rand"
	"encoding/binary"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Session gathers the spans of one session.
type Session struct {
	// Mark is noted against each span that starts while it is set, so that a citation can be traced to its source.
	Mark int
	// ModelName is that of the calls that follow.
	ModelName string

	shape  Shape
	spans  []*trace.Span
	marks  []int
	traces uint64
	now    uint64
}

// Span is a span that has started. It lasts until the last span within it ends.
type Span struct {
	session *Session
	parent  *Span
	otlp    *trace.Span
}

const (
	// SessionID is that of every session.
	SessionID = "session-1"
	tick      = 100e6
)

// New starts a session.
func New(shape Shape) *Session { return &Session{ModelName: "model", shape: shape, now: 1.7e18} }

// Turn starts a trace, whose root stands for no step.
func (s *Session) Turn() *Span {
	s.traces++
	return s.start(nil, "invocation", nil)
}

func (s *Session) start(parent *Span, name string, attrs attributes) *Span {
	s.now += 2 * tick
	span := &Span{s, parent, &trace.Span{
		TraceId: binary.BigEndian.AppendUint64(make([]byte, 8), s.traces),
		SpanId:  binary.BigEndian.AppendUint64(nil, uint64(len(s.spans)+1)),
		Name:    name, StartTimeUnixNano: s.now, Attributes: attrs,
	}}
	if parent != nil {
		span.otlp.ParentSpanId = parent.otlp.SpanId
	}
	for open := span; open != nil; open = open.parent {
		open.otlp.EndTimeUnixNano = s.now + tick
	}
	s.spans, s.marks = append(s.spans, span.otlp), append(s.marks, s.Mark)
	return span
}

// Agent starts a run of an agent.
func (p *Span) Agent(name string) *Span {
	return p.session.start(p, "invoke_agent "+name, p.session.shape.agent(name))
}

// Model adds a model call.
func (p *Span) Model(prompt []parse.Message, tools []parse.Tool, reply parse.Message) *Span {
	name, attrs := p.session.shape.model(modelCall{p.session.ModelName, prompt, tools, reply})
	return p.session.start(p, name, attrs)
}

// Tool starts a tool call. If it failed, result is its error.
func (p *Span) Tool(call parse.ToolRequest, result string, failed bool) *Span {
	span := p.session.start(p, "execute_tool "+call.Name, nil)
	span.Return(call, result, failed)
	return span
}

// Return sets a tool call's outcome.
func (p *Span) Return(call parse.ToolRequest, result string, failed bool) {
	p.otlp.Attributes = p.session.shape.tool(call, result, failed)
	if failed && p.session.shape.setsStatus {
		p.otlp.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: result}
	}
}

// Start starts a span that stands for no step, such as a node of a workflow.
func (p *Span) Start(name string) *Span { return p.session.start(p, name, nil) }

// Fail ends the span with an error that the one around it deals with.
func (p *Span) Fail(message string) {
	p.otlp.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: message}
}

// Parent is the span around this one.
func (p *Span) Parent() *Span { return p.parent }

// Throw ends the span with an error, and all those around it.
func (p *Span) Throw(message string) {
	for ; p != nil; p = p.parent {
		p.Fail(message)
	}
}

// MarkOf gives the mark of a span.
func (s *Session) MarkOf(span *conversation.Span) int { return s.marks[span.ID-1] }

// Request encodes the session as an OTLP request.
func (s *Session) Request() []byte { return s.encode(attributes{}) }

// RequestAs is Request under a session's id, with trace ids of its own and further attributes on its resource.
// It is the session's last use.
func (s *Session) RequestAs(id string, more map[string]string) []byte {
	prefix := rand.Text()[:8]
	for _, span := range s.spans {
		copy(span.TraceId, prefix)
		for _, a := range span.Attributes {
			if a.Value.GetStringValue() == SessionID {
				a.Value.Value = &common.AnyValue_StringValue{StringValue: id}
			}
		}
	}
	var own attributes
	for key, value := range more {
		own = own.with(key, value)
	}
	return s.encode(own)
}

func (s *Session) encode(own attributes) []byte {
	request, _ := proto.Marshal(&trace.TracesData{ResourceSpans: []*trace.ResourceSpans{{ // it has only valid text
		Resource:   &resource.Resource{Attributes: own.with("service.name", "eval")},
		ScopeSpans: []*trace.ScopeSpans{{Scope: &common.InstrumentationScope{Name: s.shape.scope}, Spans: s.spans}},
	}}})
	return request
}

// Conversation encodes the session and parses it.
func (s *Session) Conversation() (*conversation.Conversation, error) {
	builder := conversation.NewBuilder(parsers.Config{})
	if err := builder.AddRequest(event.Span, "otlp_spans", s.Request()); err != nil {
		return nil, err
	}
	return builder.Build(), nil
}

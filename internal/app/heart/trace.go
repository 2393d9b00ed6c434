package heart

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/llm"
)

// Agent and Service are the names under which Heart's runs appear.
const (
	Agent   = "Heart"
	Service = "synapsee-heart"
)

// trace reports one answer in OpenTelemetry's GenAI conventions.
// The talk's id is the session's, so the two are one session.
type trace struct {
	session, user string
	id, root      []byte
	begun         time.Time
	ended         chan *traces.Span
}

func newTrace(session, user string) *trace {
	return &trace{
		session: session, user: user, id: random(16), root: random(8), begun: time.Now(),
		ended: make(chan *traces.Span, 256),
	}
}

func random(size int) []byte {
	id := make([]byte, size)
	rand.Read(id)
	return id
}

func (t *trace) ids(span []byte) (traceID, spanID string) {
	return hex.EncodeToString(t.id), hex.EncodeToString(span)
}

// span ends a span now. Each names its agent and session, so that a crash leaves no strays.
func (t *trace) span(operation, subject string, begun time.Time, failed string, attrs ...any) *traces.Span {
	span := &traces.Span{
		TraceId: t.id, SpanId: random(8), ParentSpanId: t.root, Name: operation + " " + subject,
		Kind:              traces.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: uint64(begun.UnixNano()), EndTimeUnixNano: uint64(time.Now().UnixNano()),
	}
	if failed != "" {
		span.Status = &traces.Status{Code: traces.Status_STATUS_CODE_ERROR, Message: failed}
		attrs = append(attrs, "error.type", "_OTHER")
	}
	span.Attributes = attributes(append(attrs, "gen_ai.operation.name", operation, "gen_ai.agent.name", Agent,
		"gen_ai.conversation.id", t.session, "user.id", t.user)...)
	return span
}

func (t *trace) send(span *traces.Span) (traceID, spanID string) {
	t.ended <- span
	return t.ids(span.SpanId)
}

func (t *trace) modelCall(
	begun time.Time, provider, name string, request llm.Request, reply llm.Reply, err error,
) (traceID, spanID string) {
	attrs := []any{
		"gen_ai.provider.name", provider, "gen_ai.request.model", name,
		"gen_ai.system_instructions", []object{{"type": "text", "content": request.System}},
		"gen_ai.input.messages", page.Map(request.Messages, conventional),
		"gen_ai.tool.definitions", page.Map(request.Tools, func(tool llm.Tool) object {
			return object{
				"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema,
			}
		}),
	}
	failed := ""
	if err != nil {
		failed = err.Error()
	} else {
		attrs = append(attrs, "gen_ai.output.messages", output(reply.Message, reply.Stop),
			"gen_ai.usage.input_tokens", reply.Usage.Input(), "gen_ai.usage.output_tokens", reply.Usage.Generated(),
			"gen_ai.usage.cache_read.input_tokens", reply.Usage.CacheRead, "gen_ai.usage.cache_creation.input_tokens",
			reply.Usage.CacheWrite,
			"gen_ai.usage.reasoning.output_tokens", reply.Usage.Reasoning)
	}
	span := t.span("chat", name, begun, failed, attrs...)
	span.Kind = traces.Span_SPAN_KIND_CLIENT
	return t.send(span)
}

func (t *trace) toolCall(call transcript.Message) (traceID, spanID string) {
	return t.send(t.span("execute_tool", call.Tool, call.Time, call.Error,
		"gen_ai.tool.name", call.Tool, "gen_ai.tool.call.id", call.CallID, "gen_ai.tool.call.arguments", call.Arguments,
		"gen_ai.tool.call.result", call.Result))
}

// end reports the run itself.
func (t *trace) end(messages []transcript.Message, failed string) {
	var attrs []any
	for _, m := range slices.Backward(messages) {
		if m.Role == transcript.User {
			attrs = append(attrs, "gen_ai.input.messages", []object{
				conventional(llm.Message{Role: llm.User, Text: m.Text}),
			})
			break
		}
	}
	if !transcript.Unanswered(messages) {
		attrs = append(attrs, "gen_ai.output.messages", output(llm.Message{
			Role: llm.Assistant, Text: messages[len(messages)-1].Text,
		}, llm.Done))
	}
	span := t.span("invoke_agent", Agent, t.begun, failed, attrs...)
	span.SpanId, span.ParentSpanId = t.root, nil
	t.send(span)
	close(t.ended)
}

// exportSpans runs beside the answer, which so never waits for Kafka.
func (a *answer) exportSpans() {
	for first := range a.trace.ended {
		spans := []*traces.Span{first}
		for len(a.trace.ended) > 0 && len(spans) < 4 {
			spans = append(spans, <-a.trace.ended)
		}
		request, err := proto.Marshal(&traces.TracesData{ResourceSpans: []*traces.ResourceSpans{{
			Resource: &resource.Resource{Attributes: attributes("service.name", Service)},
			ScopeSpans: []*traces.ScopeSpans{
				{Scope: &common.InstrumentationScope{Name: "synapsee.heart"}, Spans: spans},
			},
		}}})
		if err == nil {
			err = a.export(request)
		}
		if err != nil {
			a.Logger.Error("spans of Heart's run are lost", "talk", a.trace.session, "error", err)
		}
	}
}

// export drops the spans of a deleted talk, which would bring it back as a session.
func (a *answer) export(request []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if _, err := a.log.Find(ctx, a.trace.session); errors.Is(err, ErrNoTalk) {
		return nil
	}
	return a.Export(ctx, a.asker.Workspace, request)
}

type object = map[string]any

func conventional(m llm.Message) object {
	parts := []object{}
	if m.Role == llm.ToolResult {
		parts = append(parts, object{"type": "tool_call_response", "id": m.CallID, "response": m.Text})
	} else if m.Text != "" {
		parts = append(parts, object{"type": "text", "content": m.Text})
	}
	for _, call := range m.Calls {
		parts = append(parts, object{
			"type": "tool_call", "id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	return object{"role": m.Role, "parts": parts}
}

var finishReasons = map[llm.Stop]string{
	llm.Done: "stop", llm.WantsTools: "tool_call", llm.OutOfRoom: "length", llm.Refused: "content_filter",
}

func output(m llm.Message, stop llm.Stop) []object {
	message := conventional(m)
	message["finish_reason"] = finishReasons[stop]
	return []object{message}
}

// attributes leaves out what is empty or zero, and gives structured values as JSON.
func attributes(pairs ...any) (all []*common.KeyValue) {
	for pair := range slices.Chunk(pairs, 2) {
		var value common.AnyValue
		switch given := pair[1].(type) {
		case string:
			// protobuf takes only valid UTF-8
			value.Value = &common.AnyValue_StringValue{StringValue: string([]rune(given))}
		case int64:
			value.Value = &common.AnyValue_IntValue{IntValue: given}
		default:
			encoded, _ := json.Marshal(given) // it is plain data
			value.Value = &common.AnyValue_StringValue{StringValue: string(encoded)}
		}
		if value.GetStringValue() != "" || value.GetIntValue() != 0 {
			all = append(all, &common.KeyValue{Key: pair[0].(string), Value: &value})
		}
	}
	return all
}

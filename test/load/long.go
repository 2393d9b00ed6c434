package load

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"time"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/telemetry/chat"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
)

const (
	// A long run's exporter sends from minFlush to maxFlush spans at a time.
	minFlush, maxFlush = 2, 6
	longServices       = 6
	stepTime           = 3 * time.Second
)

// A longRun plays a chat as the GenAI conventions report it: each model call repeats all the messages before it.
type longRun struct {
	Session
	random   *rand.Rand
	from     eventtest.From
	model    string
	messages []chat.Message

	traceID, rootID []byte
	start, clock    time.Time
	// history is the messages so far, as a JSON array without its closing bracket.
	history   []byte
	requested map[string]chat.FunctionCall
	ended     bool
}

func newLongRun(run chat.Run, seed uint64, now time.Time) *longRun {
	random := rand.New(rand.NewPCG(seed, 0))
	r := &longRun{
		random: random, model: run.Model, messages: run.Messages,
		from:    eventtest.From{Service: Word(300+random.IntN(longServices)) + "-coder", Scope: "coder"},
		traceID: binary.LittleEndian.AppendUint64(randomID(random), random.Uint64()), rootID: randomID(random),
		start:   now.Add(-time.Duration(len(run.Messages)) * stepTime),
		history: []byte("["), requested: map[string]chat.FunctionCall{},
	}
	r.clock = r.start
	r.ID = freshID(random, "1a2b3c4d-1a2b-1a2b-1a2b-1a2b3c4d5e6f")
	r.Counts = Counts{Sessions: 1}
	return r
}

func randomID(random *rand.Rand) []byte {
	return binary.LittleEndian.AppendUint64(nil, random.Uint64())
}

// spansOf counts what a chat will send.
func spansOf(run chat.Run) int {
	spans := 1
	for _, m := range run.Messages {
		if m.Role == "assistant" || m.Role == "tool" {
			spans++
		}
	}
	return spans
}

func (r *longRun) finished() bool { return r.ended }

func (r *longRun) export() Request {
	var spans []*trace.Span
	for flush := minFlush + r.random.IntN(maxFlush-minFlush+1); len(spans) < flush && len(r.messages) > 0; {
		if span := r.play(r.messages[0]); span != nil {
			spans = append(spans, span)
		}
		r.messages = r.messages[1:]
	}
	if len(r.messages) == 0 {
		root := r.span("invoke_agent", "coder", "gen_ai.agent.name", "coder")
		root.SpanId, root.ParentSpanId, root.StartTimeUnixNano = r.rootID, nil, uint64(r.start.UnixNano())
		spans, r.ended = append(spans, root), true
	}
	r.Events += len(spans)
	request := Request{Signal: otlp.Traces, Body: r.from.Spans(spans...).Body, Events: len(spans)}
	if r.ended {
		request.Finished = []Session{r.Session}
	}
	return request
}

// play adds a message to the history, and gives the span that made it, if one did.
func (r *longRun) play(m chat.Message) (span *trace.Span) {
	encoded := encodeMessage(m)
	switch m.Role {
	case "assistant":
		const bytesPerToken = 4
		in, out := len(r.history)/bytesPerToken+1, len(encoded)/bytesPerToken
		r.Add(Counts{ModelCalls: 1, InputTokens: in, OutputTokens: out})
		span = r.span("chat", r.model, "gen_ai.request.model", r.model,
			"gen_ai.usage.input_tokens", in, "gen_ai.usage.output_tokens", out,
			"gen_ai.input.messages", string(r.history)+"]", "gen_ai.output.messages", "["+string(encoded)+"]")
		for _, call := range m.ToolCalls {
			r.requested[call.ID] = call.Function
		}
	case "tool":
		call := r.requested[m.ToolCallID]
		r.ToolCalls++
		span = r.span("execute_tool", call.Name, "gen_ai.tool.name", call.Name, "gen_ai.tool.call.id", m.ToolCallID,
			"gen_ai.tool.call.arguments", call.Arguments, "gen_ai.tool.call.result", m.Content)
	}
	if len(r.history) > 1 {
		r.history = append(r.history, ',')
	}
	r.history = append(r.history, encoded...)
	return span
}

func (r *longRun) span(operation, name string, attrs ...any) *trace.Span {
	begun := r.clock
	r.clock = begun.Add(1 + time.Duration(r.random.Int64N(int64(stepTime))))
	return &trace.Span{
		TraceId: r.traceID, SpanId: randomID(r.random), ParentSpanId: r.rootID, Name: operation + " " + name,
		StartTimeUnixNano: uint64(begun.UnixNano()), EndTimeUnixNano: uint64(r.clock.UnixNano()),
		Attributes: eventtest.Attrs(append([]any{
			"gen_ai.operation.name", operation, "gen_ai.conversation.id", r.ID,
		}, attrs...)...),
	}
}

// encodeMessage writes a message as the conventions' JSON schema has it.
func encodeMessage(m chat.Message) []byte {
	type part struct {
		Type      string `json:"type"`
		Content   string `json:"content,omitempty"`
		ID        string `json:"id,omitempty"`
		Name      string `json:"name,omitempty"`
		Arguments any    `json:"arguments,omitempty"`
		Response  string `json:"response,omitempty"`
	}
	var parts []part
	if m.Role == "tool" {
		parts = append(parts, part{Type: "tool_call_response", ID: m.ToolCallID, Response: m.Content})
	} else if m.Content != "" {
		parts = append(parts, part{Type: "text", Content: m.Content})
	}
	for _, call := range m.ToolCalls {
		var arguments any = call.Function.Arguments
		if raw := json.RawMessage(call.Function.Arguments); json.Valid(raw) {
			arguments = raw
		}
		parts = append(parts, part{Type: "tool_call", ID: call.ID, Name: call.Function.Name, Arguments: arguments})
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // these types always encode
		Role  string `json:"role"`
		Parts []part `json:"parts"`
	}{m.Role, parts})
	return bytes.TrimSpace(encoded.Bytes())
}

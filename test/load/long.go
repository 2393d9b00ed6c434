package load

import (
	"encoding/binary"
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
	stepTime           = 3 * time.Second
)

// A longRun plays a chat as one trace, in which each model call repeats all the messages before it.
type longRun struct {
	Session
	random   *rand.Rand
	from     eventtest.From
	dialect  dialect
	model    string
	messages []chat.Message

	traceID, rootID []byte
	start, clock    time.Time
	tokens          int // of the messages so far
	requested       map[string]chat.FunctionCall
	ended           bool
}

func newLongRun(run chat.Run, in dialect, seed uint64, now time.Time) *longRun {
	random := rand.New(rand.NewPCG(seed, 0))
	r := &longRun{
		random: random, dialect: in, model: run.Model, messages: run.Messages,
		from:    eventtest.From{Service: "coding-agent", Scope: "coder"},
		traceID: binary.LittleEndian.AppendUint64(randomID(random), random.Uint64()), rootID: randomID(random),
		start:     now.Add(-time.Duration(len(run.Messages)) * stepTime),
		requested: map[string]chat.FunctionCall{},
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
		root := r.span("coder", r.dialect.agent(r.ID, "coder"))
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
	const bytesPerToken = 4
	tokens := 1 + len(m.Content)/bytesPerToken
	switch m.Role {
	case "assistant":
		r.Add(Counts{ModelCalls: 1, InputTokens: r.tokens, OutputTokens: tokens})
		span = r.span("chat "+r.model, r.dialect.reply(r.model, m, r.tokens, tokens))
		for _, call := range m.ToolCalls {
			r.requested[call.ID] = call.Function
		}
	case "tool":
		call := r.requested[m.ToolCallID]
		r.ToolCalls++
		span = r.span(call.Name, r.dialect.tool(call, m))
	}
	r.dialect.add(m)
	r.tokens += tokens
	return span
}

func (r *longRun) span(name string, attrs []any) *trace.Span {
	begun := r.clock
	r.clock = begun.Add(1 + time.Duration(r.random.Int64N(int64(stepTime))))
	return &trace.Span{
		TraceId: r.traceID, SpanId: randomID(r.random), ParentSpanId: r.rootID, Name: name,
		StartTimeUnixNano: uint64(begun.UnixNano()), EndTimeUnixNano: uint64(r.clock.UnixNano()),
		Attributes: eventtest.Attrs(attrs...),
	}
}

package demo

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

type object = map[string]any

// run writes one trace in OpenTelemetry's GenAI conventions. Its clock moves on with every step.
type run struct {
	random   *rand.Rand
	session  string
	resource object
	traceID  []byte
	clock    time.Time
	spans    []*traces.Span
}

func newRun(s slot, random *rand.Rand, resource object) *run {
	traceID := binary.BigEndian.AppendUint64(nil, random.Uint64())
	traceID = binary.BigEndian.AppendUint64(traceID, random.Uint64())
	return &run{random: random, session: sessionOf(s.number), resource: resource, traceID: traceID, clock: s.start}
}

// span adds one that starts now, and takes about so long.
func (r *run) span(parent *traces.Span, operation, subject string, takes time.Duration, attrs object) *traces.Span {
	attrs["gen_ai.operation.name"] = operation
	attrs["gen_ai.conversation.id"] = r.session
	span := &traces.Span{
		TraceId: r.traceID, SpanId: binary.BigEndian.AppendUint64(nil, r.random.Uint64()),
		ParentSpanId: parent.GetSpanId(),
		Name:         operation + " " + subject, Attributes: attributes(attrs),
		StartTimeUnixNano: uint64(r.clock.UnixNano()),
	}
	r.clock = r.clock.Add(time.Duration(float64(takes) * (0.6 + 0.8*r.random.Float64())))
	span.EndTimeUnixNano = uint64(r.clock.UnixNano())
	r.spans = append(r.spans, span)
	return span
}

// score judges the whole run.
func (r *run) score(name string, value any, comment string) {
	root := r.spans[0]
	root.Events = append(root.Events, &traces.Span_Event{
		Name: "gen_ai.evaluation.result", TimeUnixNano: root.EndTimeUnixNano,
		Attributes: attributes(object{
			"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": value,
			"gen_ai.evaluation.explanation": comment,
		}),
	})
}

func (r *run) request() (otlp.Request, error) {
	body, err := proto.Marshal(&traces.TracesData{ResourceSpans: []*traces.ResourceSpans{{
		Resource:   &resource.Resource{Attributes: attributes(r.resource)},
		ScopeSpans: []*traces.ScopeSpans{{Scope: &common.InstrumentationScope{Name: "synapsee.demo"}, Spans: r.spans}},
	}}})
	return otlp.Request{Signal: otlp.Traces, Body: body}, err
}

// role is what an agent is in every run. Its tools are descriptions by name.
type role struct {
	name, model, prompt string
	tools               map[string]string
}

// agent is one run of a role, which ends with its reply.
type agent struct {
	*run
	role
	self    *traces.Span
	history []object
}

// start begins an agent's run, within that of another or with nil at the top.
func (r *run) start(parent *traces.Span, as role, request string) *agent {
	history := []object{said("user", request)}
	self := r.span(parent, "invoke_agent", as.name, 0,
		object{"gen_ai.agent.name": as.name, "gen_ai.input.messages": history})
	return &agent{run: r, role: as, self: self, history: history}
}

func said(role, text string) object { return message(role, object{"type": "text", "content": text}) }

func message(role string, part object) object { return object{"role": role, "parts": []object{part}} }

// generate is a model call, which counts a token for every four characters.
func (a *agent) generate(output object) {
	var tools []object
	for _, name := range slices.Sorted(maps.Keys(a.tools)) {
		tools = append(tools, object{"type": "function", "name": name, "description": a.tools[name]})
	}
	input := len(a.prompt+asJSON(tools)+asJSON(a.history)) / 4
	a.span(a.self, "chat", a.model, 900*time.Millisecond, object{
		"gen_ai.request.model":       a.model,
		"gen_ai.system_instructions": []object{{"type": "text", "content": a.prompt}},
		"gen_ai.tool.definitions":    tools,
		"gen_ai.input.messages":      a.history,
		"gen_ai.output.messages":     []object{output},
		"gen_ai.usage.input_tokens":  input,
		"gen_ai.usage.output_tokens": len(asJSON(output)) / 4,
	})
	a.history = append(a.history, output)
}

// ask has the model ask for a tool. The function that it gives takes what the tool returned.
func (a *agent) ask(tool string, arguments object, takes time.Duration) (*traces.Span, func(result string)) {
	id := fmt.Sprint("call_", len(a.spans))
	a.generate(message("assistant", object{"type": "tool_call", "id": id, "name": tool, "arguments": arguments}))
	span := a.span(a.self, "execute_tool", tool, takes,
		object{"gen_ai.tool.name": tool, "gen_ai.tool.call.id": id, "gen_ai.tool.call.arguments": arguments})
	return span, func(result string) {
		span.Attributes = append(span.Attributes, attributes(object{"gen_ai.tool.call.result": result})...)
		span.EndTimeUnixNano = uint64(a.clock.UnixNano())
		a.history = append(a.history,
			message("tool", object{"type": "tool_call_response", "id": id, "response": result}))
	}
}

func (a *agent) call(tool string, arguments object, result any) {
	_, returns := a.ask(tool, arguments, 250*time.Millisecond)
	returns(asJSON(result))
}

func (a *agent) callInVain(tool string, arguments object, takes time.Duration, failure string) {
	span, returns := a.ask(tool, arguments, takes)
	span.Status = &traces.Status{Code: traces.Status_STATUS_CODE_ERROR, Message: failure}
	returns("Error: " + failure)
}

// delegate gives the reply of another agent, which work plays.
func (a *agent) delegate(to role, brief string, work func(*agent) (reply string)) string {
	span, returns := a.ask("ask_"+to.name, object{"request": brief}, 0)
	other := a.start(span, to, brief)
	reply := work(other)
	other.reply(reply)
	returns(reply)
	return reply
}

func (a *agent) reply(text string) {
	output := said("assistant", text)
	a.generate(output)
	a.self.Attributes = append(a.self.Attributes, attributes(object{"gen_ai.output.messages": []object{output}})...)
	a.self.EndTimeUnixNano = uint64(a.clock.UnixNano())
}

// asJSON leaves a string as it is.
func asJSON(value any) string {
	text, isText := value.(string)
	if isText {
		return text
	}
	encoded, _ := json.Marshal(value) // the stories hold only what JSON can
	return string(encoded)
}

func attributes(values object) (all []*common.KeyValue) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var value common.AnyValue
		switch given := values[key].(type) {
		case bool:
			value.Value = &common.AnyValue_BoolValue{BoolValue: given}
		case int:
			value.Value = &common.AnyValue_IntValue{IntValue: int64(given)}
		case float64:
			value.Value = &common.AnyValue_DoubleValue{DoubleValue: given}
		default:
			value.Value = &common.AnyValue_StringValue{StringValue: asJSON(given)}
		}
		all = append(all, &common.KeyValue{Key: key, Value: &value})
	}
	return all
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

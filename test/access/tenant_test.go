package access_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

const (
	sessionID = "same-session"
	// payloadMark is in every prompt, reply, argument, result, error and log body.
	payloadMark = "sealedtext"
)

var roles = []access.Role{access.Ingest, access.Usage, access.Read, access.Write, access.Admin}

// tenant is a workspace with a key of each role. All tenants have the same ids, and their own name in all else.
type tenant struct {
	t       *testing.T
	name    string
	stack   *stack.Stack
	keys    map[access.Role]apitypes.NewKey
	fetched map[string]any
}

func newTenant(t *testing.T, s *stack.Stack, name string) *tenant {
	w := &tenant{t: t, name: name, stack: s, keys: map[access.Role]apitypes.NewKey{}, fetched: map[string]any{}}
	for _, role := range roles {
		w.keys[role] = s.NewKey(t, name, role)
	}
	return w
}

func (w *tenant) client(role access.Role) *stack.Client {
	return &stack.Client{T: w.t, API: w.stack.API, OTLPHTTP: w.stack.OTLPHTTP, Key: w.keys[role].Secret}
}

// fetch asks a route once, as the admin, and gives the field of its answer at a gjson path: for ids that the server makes.
func (w *tenant) fetch(method, path string, body any, field string) any {
	w.t.Helper()
	asked := fmt.Sprint(method, path, body, field)
	if w.fetched[asked] == nil {
		var answer json.RawMessage
		w.client(access.Admin).Call(method, "/api/v1"+path, body, &answer)
		if w.fetched[asked] = gjson.GetBytes(answer, field).Value(); w.fetched[asked] == nil {
			w.t.Fatalf("%s %s has no %s: %s", method, path, field, answer)
		}
	}
	return w.fetched[asked]
}

// send gives the workspace some of everything: runs, calls, logs, metrics, an unparsed span, a refusal and a dead letter.
func (w *tenant) send() {
	sender := w.client(access.Ingest)
	sender.Send(telemetry(w.name)...)
	sender.Do(http.MethodPost, sender.OTLPHTTP+"/v1/traces", "application/json", []byte(`{"resourceSpans":"`+payloadMark+w.name+`"}`))

	engines := must.Get(localstack.ReadManifest(w.stack.DataDir))
	producer := must.Get(kafka.Config{Brokers: []string{engines.KafkaBroker}, User: engines.KafkaUser, Password: engines.KafkaPassword, SASL: "plain"}.NewClient())
	defer producer.Close()
	broken := &kgo.Record{Topic: "otlp_spans", Value: []byte("\x0a\xff\xff" + payloadMark + w.name), Headers: source.Envelope{Workspace: w.name, Encoding: source.Proto}.Headers()}
	if err := producer.ProduceSync(w.t.Context(), broken).FirstErr(); err != nil {
		w.t.Fatal(err)
	}
}

func telemetry(name string) []otlp.Request {
	text := payloadMark + " " + name
	messages := func(role string) string {
		return fmt.Sprintf(`[{"role":%q,"parts":[{"type":"text","content":%q}]}]`, role, text)
	}
	agent := func(agent string) []any {
		return []any{"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", name + agent, "gen_ai.conversation.id", sessionID, "user.id", name + "-user"}
	}
	tool := []any{"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", name + "-tool", "gen_ai.tool.call.arguments", `{"a":"` + text + `"}`, "gen_ai.tool.call.result", text}
	// A sender cannot choose its workspace by any of these.
	app := eventtest.From{Service: name + "-app", Scope: "app", Resource: []any{"synapsee.workspace", "default", "synapsee-workspace", "default", "workspace", "default"}}
	claude := eventtest.From{Service: "claude-code", Scope: "com.anthropic.claude_code.events"}
	said := func(at int, event string, attrs ...any) otlp.Request {
		return claude.Logs(eventtest.Log(at, "claude_code."+event, append(attrs, "event.name", event, "session.id", sessionID, "prompt.id", "p1")...))
	}
	point := &metrics.NumberDataPoint{TimeUnixNano: eventtest.At(5), Value: &metrics.NumberDataPoint_AsInt{AsInt: 3}, Attributes: eventtest.Attrs("session.id", sessionID)}
	sum := &metrics.Sum{AggregationTemporality: metrics.AggregationTemporality_AGGREGATION_TEMPORALITY_DELTA, IsMonotonic: true, DataPoints: []*metrics.NumberDataPoint{point}}
	return []otlp.Request{
		app.Spans(
			eventtest.Span(1, 1, 0, "invoke_agent", 0, 100, agent("-lead")...),
			eventtest.Span(1, 2, 1, "chat", 1, 10, "gen_ai.operation.name", "chat", "gen_ai.request.model", name+"-model", "gen_ai.usage.input_tokens", 70,
				"gen_ai.system_instructions", text, "gen_ai.input.messages", messages("user"), "gen_ai.output.messages", messages("assistant"),
				"gen_ai.tool.definitions", `[{"type":"function","name":"`+name+`-idle","description":"`+text+`"}]`),
			eventtest.Span(1, 3, 1, "invoke_agent", 20, 90, agent("-helper")...),
			eventtest.Failed(eventtest.Span(1, 4, 3, "execute_tool", 30, 40, tool...), text),
			eventtest.Failed(eventtest.Span(1, 5, 3, "execute_tool", 41, 50, tool...), text),
			eventtest.Failed(eventtest.Span(1, 6, 3, "execute_tool", 51, 60, tool...), text),
			eventtest.Failed(eventtest.Span(1, 7, 1, "unknown to parsers", 91, 95, "note", text), text),
		),
		app.Logs(eventtest.In(1, 2, eventtest.Log(5, text)), eventtest.Log(6, text)),
		said(200, "user_prompt", "prompt", text),
		said(210, "api_error", "model", name+"-model", "error", text),
		said(220, "tool_result", "tool_name", "Bash", "tool_use_id", "t1", "success", "false", "error", text, "tool_input", `{"command":"`+text+`"}`),
		eventtest.Request(otlp.Metrics, &metrics.MetricsData{ResourceMetrics: []*metrics.ResourceMetrics{{ScopeMetrics: []*metrics.ScopeMetrics{{
			Metrics: []*metrics.Metric{{Name: name + ".count", Data: &metrics.Metric_Sum{Sum: sum}}},
		}}}}}),
	}
}

// Package data_test deletes data and lets it expire on the real stack, and then tries to bring it back.
package data_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) {
	localstack.RunChild()
	stack.Main(m)
}

// rig is a workspace of its own, with a way into the engines.
type rig struct {
	*stack.Client
	retention.Deleter
	producer *kgo.Client
}

var topics = map[otlp.Signal]string{otlp.Traces: "otlp_spans", otlp.Logs: "otlp_logs", otlp.Metrics: "otlp_metrics"}

func newRig(t *testing.T, s *stack.Stack) *rig {
	r := &rig{Client: s.Client(t)}
	local, err := localstack.ReadManifest(s.DataDir)
	r.check(err)
	cfg := kafka.Config{Brokers: []string{local.KafkaBroker}, User: local.KafkaUser, Password: local.KafkaPassword, SASL: "plain"}
	r.Store, err = store.Open(store.Config{URL: local.ClickHouseURL})
	r.check(err)
	r.Graph, err = graph.Open(graph.Config{URL: local.FalkorDBURL, Launch: new(localstack.Sandboxes).Launch})
	r.check(err)
	r.Kafka, err = kafka.NewAdmin(cfg, []string{"otlp_spans", "otlp_logs", "otlp_metrics"})
	r.check(err)
	r.producer, err = cfg.NewClient()
	r.check(err)
	t.Cleanup(func() { r.Store.Close(); r.Graph.Close(); r.Kafka.Close(); r.producer.Close() })
	return r
}

func sharedRig(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, stack.Shared(t))
}

func (r *rig) check(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.T.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.T.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// send returns once the requests can be read.
func (r *rig) send(requests ...otlp.Request) {
	r.T.Helper()
	r.Send(requests...)
	r.check(r.Kafka.CatchUp(r.T.Context()))
}

// sendAt is send for requests that Kafka received at another time.
func (r *rig) sendAt(received time.Time, requests ...otlp.Request) {
	r.T.Helper()
	for _, request := range requests {
		r.check(kafkatest.Produce(r.T.Context(), r.producer, &kgo.Record{
			Topic: topics[request.Signal], Value: request.Body,
			Headers: []kgo.RecordHeader{
				{Key: source.HeaderWorkspace, Value: []byte(r.Workspace)},
				{Key: kafka.HeaderReceived, Value: fmt.Append(nil, received.UnixMilli())},
			},
		}))
	}
	r.check(r.Kafka.CatchUp(r.T.Context()))
}

func (r *rig) delete(path string) (deleted apitypes.Deleted) {
	r.T.Helper()
	r.Call(http.MethodDelete, "/api/v1"+path, nil, &deleted)
	return deleted
}

func (r *rig) session(id string) (detail apitypes.SessionDetail) {
	r.T.Helper()
	r.Get("/api/v1/sessions/"+url.PathEscape(id), &detail)
	return detail
}

func (r *rig) status(path string) int {
	status, _ := r.Do(http.MethodGet, r.API+"/api/v1"+path, "", nil)
	return status
}

// rows counts the workspace's rows in a table, which SQL may follow.
func (r *rig) rows(table string, more ...any) int {
	r.T.Helper()
	counts, err := store.Column[uint64](r.T.Context(), r.Store, "SELECT count() FROM "+table+" WHERE workspace = ? "+fmt.Sprint(more...), r.Workspace)
	r.check(err)
	return int(counts[0])
}

// calls lists the tool calls in the graph.
func (r *rig) calls() []string {
	r.T.Helper()
	return slices.Sorted(slices.Values(r.Cypher(`MATCH (t:Tool)<-[:USES]-(c:ToolCall)-[:IN_TRACE]->(r:Trace)-[:IN_SESSION]->(s:Session)
		WITH t, c, r, s RETURN s.id, t.name`)))
}

// found lists the sessions in which search finds a word.
func (r *rig) found(word string) (sessions []string) {
	r.T.Helper()
	var hits struct {
		Items []struct {
			Session string `json:"session_id"`
		}
	}
	r.Get("/api/v1/search?q="+word, &hits)
	for _, hit := range hits.Items {
		sessions = append(sessions, hit.Session)
	}
	slices.Sort(sessions)
	return slices.Compact(sessions)
}

const visibleNodes = `MATCH (n) WHERE NOT n:_Graph RETURN labels(n), n.name`

// holdsNothing checks both stores.
func (r *rig) holdsNothing(when string) {
	r.T.Helper()
	r.equal("sessions "+when, r.Client.Sessions(), map[string]apitypes.Figures{})
	r.equal("the graph "+when, r.Cypher(visibleNodes), []string{})
	for _, table := range []string{"events", "steps", "units", "calls"} {
		r.equal("rows of "+table+" "+when, r.rows(table), 0)
	}
}

// turn is the nth turn of a session, in which a tool is called that is named after n. Its text holds the word "secret".
type turn func(session, user string, n int) []otlp.Request

// runtimes has one whose units are traces, and one whose unit is the session.
var runtimes = map[string]turn{"traces": tracedTurn, "logs": loggedTurn}

// tracedTurn gives first the tool's span, which names no session.
func tracedTurn(session, user string, n int) []otlp.Request {
	from := eventtest.From{Service: "shop", Scope: "genai"}
	return []otlp.Request{
		from.Spans(eventtest.Span(n, 2, 1, "execute_tool", 1000*n+1, 1000*n+2, "gen_ai.operation.name", "execute_tool",
			"gen_ai.tool.name", fmt.Sprint("tool", n), "gen_ai.tool.call.arguments", `{"say":"secret"}`)),
		from.Spans(
			eventtest.Span(n, 3, 1, "chat", 1000*n+3, 1000*n+4, "gen_ai.operation.name", "chat", "gen_ai.request.model", "m", "gen_ai.usage.input_tokens", 100),
			eventtest.Span(n, 1, 0, "invoke_agent", 1000*n, 1000*n+9, "gen_ai.operation.name", "invoke_agent",
				"gen_ai.agent.name", "clerk", "gen_ai.conversation.id", session, "user.email", user)),
	}
}

func loggedTurn(session, user string, n int) []otlp.Request {
	from := eventtest.From{Service: "claude-code", Scope: "com.anthropic.claude_code.events"}
	log := func(at int, name string, attrs ...any) otlp.Request {
		return from.Logs(eventtest.Log(1000*n+at, "claude_code."+name,
			append(attrs, "event.name", name, "session.id", session, "user.email", user, "prompt.id", fmt.Sprint("prompt", n))...))
	}
	return []otlp.Request{
		log(0, "user_prompt", "prompt", "a secret"),
		log(1, "api_request", "model", "m", "input_tokens", 100, "request_id", fmt.Sprint("request", n), "query_source", "repl_main_thread"),
		log(2, "tool_result", "tool_name", fmt.Sprint("tool", n), "tool_use_id", fmt.Sprint("call", n), "success", "true"),
	}
}

func eachRuntime(t *testing.T, test func(*rig, turn)) {
	t.Parallel()
	for name, turn := range runtimes {
		t.Run(name, func(t *testing.T) { test(sharedRig(t), turn) })
	}
}

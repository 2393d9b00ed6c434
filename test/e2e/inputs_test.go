package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/run/pricing"
	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

var (
	adk = From{Service: "desk", Scope: "gcp.vertex.agent"}
	web = From{Service: "desk", Scope: "http"}
)

func agent(traceN, id, parent int, name, sessionID string) *trace.Span {
	return Span(traceN, id, parent, "invoke_agent "+name, id, 1000-id, "gen_ai.conversation.id", sessionID)
}

func tool(traceN, id, parent int, name string, attrs ...any) *trace.Span {
	return Span(traceN, id, parent, "execute_tool "+name, id, id+1, append([]any{"gen_ai.tool.type", "FunctionTool"}, attrs...)...)
}

func spanBody(c *stack.Client, traceN, id int) []byte {
	c.T.Helper()
	status, body := c.Do(http.MethodGet, fmt.Sprintf("%s/api/v1/traces/%s/spans/%016x", c.API, TraceID(traceN), id), "", nil)
	if status != http.StatusOK {
		c.T.Fatalf("span %d: %d %s", id, status, body)
	}
	return body
}

func TestABadBodyGetsA400ThatNamesTheCause(t *testing.T) {
	c := stack.Shared(t).Client(t)
	whole := adk.Spans(agent(1, 1, 0, "a", "s")).Body
	cause := map[string]string{"application/x-protobuf": "cut short", "application/json": "line 1, column 19"}
	for contentType, body := range map[string][]byte{"application/x-protobuf": whole[:len(whole)-3], "application/json": []byte(`{"resourceSpans": 7}`)} {
		if status, answer := c.Do(http.MethodPost, c.OTLPHTTP+"/v1/traces", contentType, body); status != http.StatusBadRequest || !bytes.Contains(answer, []byte(cause[contentType])) {
			t.Errorf("%s: %d %q", contentType, status, answer)
		}
	}
}

func TestARecordThatCannotBeDecodedIsSetAsideAndItsNeighboursGoOn(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--source", "shop,workspace=north")
	manifest, err := localstack.ReadManifest(s.DataDir)
	if err != nil {
		t.Fatal(err)
	}
	broker := kafka.Config{Brokers: []string{manifest.KafkaBroker}, User: manifest.KafkaUser, Password: manifest.KafkaPassword}
	client, err := broker.NewClient(kgo.ConsumeTopics(kafka.TopicDead))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var records []*kgo.Record
	for _, body := range [][]byte{adk.Spans(agent(1, 1, 0, "a", "before")).Body, []byte("not OTLP"), adk.Spans(agent(2, 1, 0, "a", "after")).Body} {
		records = append(records, &kgo.Record{Topic: "shop.spans", Value: body}) // as a Collector writes them: no key, no headers
	}
	if err := kafkatest.Produce(t.Context(), client, records...); err != nil {
		t.Fatal(err)
	}
	c := s.Client(t)
	c.Workspace = "north"
	if status, answer := c.Do(http.MethodPost, c.OTLPHTTP+"/shop/v1/traces", "application/x-protobuf", adk.Spans(agent(3, 1, 0, "a", "posted")).Body); status != http.StatusOK {
		t.Fatalf("the source's endpoint answered %d %q", status, answer)
	}
	c.AwaitIdle()

	var status struct {
		DeadLetters int `json:"dead_letters"`
	}
	if c.Get("/api/v1/status", &status); len(c.Sessions()) != 3 || status.DeadLetters != 1 {
		t.Fatalf("got the sessions %v and %d dead letters", c.Sessions(), status.DeadLetters)
	}
	dead := client.PollFetches(t.Context()).Records()[0]
	if headers := fmt.Sprintf("%s", dead.Headers); string(dead.Value) != "not OTLP" || !strings.Contains(headers, "reason") || !strings.Contains(headers, "shop.spans") {
		t.Errorf("the dead letter is %q with %s", dead.Value, headers)
	}
}

func TestWhatWasGuessedIsRetractedWhenTheParentComes(t *testing.T) {
	c := stack.Shared(t).Client(t)
	c.Send(adk.Spans(tool(1, 2, 1, "lookup")))
	c.AwaitIdle()
	spans := traceSpans(c, TraceID(1))
	if _, shows := c.Sessions()[TraceID(1).String()]; !shows || !slices.ContainsFunc(spans, func(s span) bool { return s.Placeholder && s.ID == "0000000000000001" }) {
		t.Fatalf("a lone tool call gave %v and %v", c.Sessions(), spans)
	}
	late := agent(1, 1, 0, "clerk", "s")
	late.EndTimeUnixNano += uint64(time.Hour)
	c.Send(adk.Spans(late))
	c.AwaitIdle()

	var successor struct{ ID string }
	c.Get("/api/v1/sessions/"+TraceID(1).String(), &successor)
	got := []any{len(c.Sessions()), successor.ID, c.Cypher(`MATCH (n) WHERE n:Agent OR n:Session RETURN coalesce(n.id, n.name) AS name ORDER BY name`), len(traceSpans(c, TraceID(1)))}
	if diff := cmp.Diff([]any{1, "s", []string{"clerk", "s"}, 2}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCyclesAndWildClocksAreKeptAndMarked(t *testing.T) {
	c := stack.Shared(t).Client(t)
	backwards, early, late, endless := tool(1, 3, 1, "backwards"), tool(1, 4, 1, "early"), tool(1, 5, 1, "late"), tool(1, 6, 1, "endless")
	backwards.EndTimeUnixNano = backwards.StartTimeUnixNano - 5e9
	early.StartTimeUnixNano, early.EndTimeUnixNano = 0, 1
	late.StartTimeUnixNano = uint64(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	late.EndTimeUnixNano, endless.EndTimeUnixNano = late.StartTimeUnixNano+1e6, math.MaxUint64
	c.Send(adk.Spans(agent(1, 1, 2, "a", "s"), agent(1, 2, 1, "b", "s"), backwards, early, late, endless))
	c.AwaitIdle()

	durations := map[string]float64{}
	for _, s := range traceSpans(c, TraceID(1)) {
		durations[s.Name] = s.DurationMS
	}
	if got := c.Sessions()["s"]; got.Events != 6 || len(got.Tools) != 4 || len(durations) != 6 || durations["execute_tool backwards"] != 0 || durations["execute_tool late"] != 1 {
		t.Errorf("got %+v with the durations %v", got, durations)
	}
	for id, mark := range map[int]string{1: `"cycle_cut":true`, 3: `"ends_before_start":true`} {
		if body := spanBody(c, 1, id); !bytes.Contains(body, []byte(mark)) {
			t.Errorf("span %d lacks %s: %s", id, mark, body)
		}
	}
}

func TestAnyNameComesBackAsItWasSent(t *testing.T) {
	c := stack.Shared(t).Client(t)
	// The reference encoder refuses invalid UTF-8, so the bytes are put in afterwards.
	const odd = "名前 \x00\x1b[31m\u00a0\u200d'\"\\ $x ? {a:b} /../%2F"
	request := adk.Spans(agent(1, 1, 0, odd+"@@@", odd), tool(1, 2, 1, odd+"@@@"))
	request.Body = bytes.ReplaceAll(request.Body, []byte("@@@"), []byte("\xed\xa0\x80"))
	c.Send(request)
	c.AwaitIdle()

	const name = odd + "\uFFFD"
	var got apitypes.Figures
	c.Get("/api/v1/sessions/"+url.PathEscape(odd), &got)
	if diff := cmp.Diff([]any{[]string{name}, []apitypes.ToolUse{{Agent: name, Tool: name, Calls: 1}}}, []any{got.Agents, got.Tools}); diff != "" {
		t.Error(diff)
	}
	inGraph := c.Cypher(`MATCH (s:Session)<-[:PARTICIPATES_IN]-(a:Agent)<-[:MADE_BY]-()-[:USES]->(t:Tool) RETURN s.id, a.name, t.name`)
	if diff := cmp.Diff([]string{odd + " " + name + " " + name}, inGraph); diff != "" {
		t.Error(diff)
	}
}

func TestHugeSpansAndRequestsAreKeptWhole(t *testing.T) {
	c := stack.Shared(t).Client(t)
	random := rand.NewChaCha8([32]byte{1})
	image := func(size int) string {
		noise := make([]byte, size/2)
		_, _ = random.Read(noise)
		return hex.EncodeToString(noise)
	}
	large := image(20 << 20)
	spans := []*trace.Span{agent(1, 1, 0, "a", "s"), tool(1, 2, 1, "screenshot", "image", large)}
	for id := 3; id < 13; id++ {
		spans = append(spans, tool(1, id, 1, "screenshot", "image", image(3<<20)))
	}
	c.Send(adk.Spans(spans...))
	c.AwaitIdle()
	if got := c.Sessions()["s"]; got.Events != 12 || !bytes.Contains(spanBody(c, 1, 2), []byte(large)) {
		t.Errorf("%d of 12 events came back, or the largest is not whole", got.Events)
	}
}

func TestOrdinarySpansAndLogsShowInPlaceAndMakeNoAgents(t *testing.T) {
	c := stack.Shared(t).Client(t)
	c.Send(adk.Spans(agent(1, 1, 0, "a", "s"), tool(1, 2, 1, "lookup")), web.Spans(Span(1, 3, 2, "SELECT orders", 2, 3), Span(2, 1, 0, "GET /health", 0, 1)),
		web.Logs(In(1, 3, Log(2, "slow query")), Log(5, "cart saved", "session.id", "s"), Log(6, "of no run")))
	c.AwaitIdle()
	if sessions := c.Sessions(); len(sessions) != 1 || sessions["s"].Events != 5 || len(sessions["s"].Agents) != 1 {
		t.Errorf("got %+v", sessions)
	}
	if spans := traceSpans(c, TraceID(1)); len(spans) != 3 || spans[2].Parent != "0000000000000002" || !bytes.Contains(spanBody(c, 1, 3), []byte("slow query")) {
		t.Errorf("the trace is %+v", spans)
	}
	if _, logs := c.Do(http.MethodGet, c.API+"/api/v1/sessions/s/logs", "", nil); !bytes.Contains(logs, []byte("cart saved")) || !bytes.Contains(logs, []byte("slow query")) {
		t.Errorf("the session's logs are %s", logs)
	}
}

func TestAgentsOfTwoServicesInOneTraceAreOneComposition(t *testing.T) {
	c := stack.Shared(t).Client(t)
	billing := From{Service: "billing", Scope: adk.Scope}
	c.Send(billing.Spans(agent(1, 4, 3, "clerk", "its own")), web.Spans(Span(1, 3, 2, "POST /refund", 3, 900)), adk.Spans(agent(1, 1, 0, "clerk", "s"), tool(1, 2, 1, "ask_billing")))
	c.AwaitIdle()
	got := c.Cypher(`MATCH (s:Session)-[:FORMS]->(:Composition)<-[:MEMBER_OF]-(a:Agent) RETURN s.id, a.service, a.name ORDER BY a.service`)
	if diff := cmp.Diff([]string{"s billing clerk", "s desk clerk"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSendPostsAFolder(t *testing.T) {
	c, recording := stack.Shared(t).Client(t), parsertest.Named(t, "claudecode/json")
	if output, ok := stack.Run(t, "send", "--server", c.API, "--workspace", c.Workspace, recording.Dir); !ok {
		t.Fatal(output)
	}
	c.AwaitIdle()
	recording.Truth(t).Check(t, c.Sessions())
}

func TestALongPromptHasItsOwnPriceAndAnUnknownModelNone(t *testing.T) {
	c := stack.Shared(t).Client(t)
	call := func(id int, model string, tokens int) *trace.Span {
		return Span(1, id, 1, "call_llm", id, id+1, "gen_ai.request.model", model, "gen_ai.usage.input_tokens", tokens)
	}
	c.Send(adk.Spans(agent(1, 1, 0, "a", "s"), call(2, "gemini-2.5-pro", 200_000), call(3, "gemini-2.5-pro", 400_000), call(4, "home-made", 10)))
	c.AwaitIdle()
	var summary pricing.Cost
	var report struct{ Total pricing.Cost }
	c.Get("/api/v1/sessions/s", &summary)
	c.Get("/api/v1/usage?month="+Epoch.Format("2006-01"), &report)
	want := pricing.Cost{USD: new(0.2*1.25 + 0.4*2.5), Unpriced: 1}
	if diff := cmp.Diff([]pricing.Cost{want, want}, []pricing.Cost{summary, report.Total}); diff != "" {
		t.Error(diff)
	}
}

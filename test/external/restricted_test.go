//go:build heavy

package external

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/apachekafka"
	"github.com/synapsee/synapsee/test/certs"
	"github.com/synapsee/synapsee/test/stack"
)

// restricted is a company's Kafka: it wants a client certificate and a login, and allows only what its ACLs do.
type restricted struct {
	ca       *certs.Files
	broker   *apachekafka.Broker
	admin    *kadm.Client
	stores   *localstack.Stack
	tokenURL string
}

func unsignedToken(subject string) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, subject, time.Now().Add(time.Hour).Unix())
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "."
}

func TestARestrictedKafka(t *testing.T) {
	k := &restricted{ca: certs.New(t)}
	k.broker = apachekafka.Start(t, apachekafka.Options{
		TLS: k.ca, ClientCA: k.ca.CA, ACLs: true, User: user, Password: password,
	})
	k.admin = kadm.NewClient(must.Get(k.broker.Direct.NewClient()))
	defer k.admin.Close()
	k.stores = must.Get(localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), ClickHouse: true, FalkorDB: true}))
	defer k.stores.Close()
	issuer := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		if secret != password || r.FormValue("scope") != "kafka" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client"}`)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"access_token": unsignedToken(id), "expires_in": 3600})
	}))
	issuer.TLS = k.ca.Server
	issuer.StartTLS()
	defer issuer.Close()
	k.tokenURL = issuer.URL

	t.Run("refusals say why", k.testRefusals)
	t.Run("large events through 1 MB topics", k.testLargeEvents)
}

func (k *restricted) kafkaFlags(more ...string) []string {
	return append([]string{
		"--kafka-brokers", k.broker.Addr, "--kafka-tls-ca", k.ca.CA, "--kafka-tls-cert", k.ca.KeyAndCert,
		"--kafka-sasl=oauthbearer", "--kafka-user", user, "--kafka-password", password,
		"--kafka-oauth-token-url", k.tokenURL, "--kafka-oauth-tls-ca", k.ca.CA, "--kafka-oauth-params", "scope=kafka",
	}, more...)
}

// allow gives a user the ACLs that docs/deploy.md calls necessary, and more on the topics.
func (k *restricted) allow(t *testing.T, name string, more ...kadm.ACLOperation) {
	prefixes := []string{"synapsee.", "otlp_", "langgraph.", "adk.", "claude-code.", "codex.", "gemini-cli.", "langfuse."}
	for _, acl := range []*kadm.ACLBuilder{
		kadm.NewACLs().Topics(prefixes...).Operations(append(more, kadm.OpRead, kadm.OpWrite)...),
		kadm.NewACLs().Groups("synapsee.").Operations(kadm.OpRead),
	} {
		for _, created := range must.Get(k.admin.CreateACLs(t.Context(), acl.Allow("User:"+name).ResourcePatternType(kadm.ACLPatternPrefixed))) {
			must.Succeed(created.Err)
		}
	}
}

func (k *restricted) testRefusals(t *testing.T) {
	k.allow(t, user)
	k.allow(t, "creator", kadm.OpCreate)
	withToken := func(token string, more ...string) []string {
		file := filepath.Join(t.TempDir(), "token")
		must.Succeed(os.WriteFile(file, []byte(token+"\n"), 0o600))
		return k.kafkaFlags(append(more, "--kafka-oauth-token-url=", "--kafka-oauth-token-file", file)...)
	}
	for _, test := range []struct {
		cause string
		flags []string
	}{
		{"tls: ", k.kafkaFlags("--kafka-tls-cert=")},
		{"tls: ", k.kafkaFlags("--kafka-tls-cert", certs.New(t).KeyAndCert)},
		{"invalid_client", k.kafkaFlags("--kafka-password=wrong")},
		{"invalid_token", withToken("not.a.token")},
		{"synapsee.raw: TOPIC_AUTHORIZATION_FAILED", withToken(unsignedToken("stranger"))},
		{"create Kafka topic adk.logs: TOPIC_AUTHORIZATION_FAILED", k.kafkaFlags()},
		{"only 1 broker(s) are registered", withToken(unsignedToken("creator"), "--kafka-replication=3")},
	} {
		output, ok := stack.Run(t, append([]string{"migrate", "--engine-wait=0", "--log-level=debug"}, test.flags...)...)
		if ok || !strings.Contains(output, test.cause) || strings.Contains(output, password) {
			t.Errorf("should fail with %q, and show no secret:\n%s", test.cause, output)
		}
	}
}

func (k *restricted) testLargeEvents(t *testing.T) {
	k.allow(t, user)
	topics := append(must.Get(source.NewSet(source.Config{})).TopicNames(), kafka.TopicRaw, kafka.TopicParsed, kafka.TopicChanged, kafka.TopicDead)
	must.Succeed(must.Get(k.admin.CreateTopics(t.Context(), 2, 1, nil, topics...)).Error())
	flags := k.kafkaFlags("--clickhouse-url", k.stores.ClickHouseURL, "--falkordb-url", k.stores.FalkorDBURL)
	s := stack.Up(t, flags...)
	c := s.Client(t)

	// The process dies with records on their way, and a second decoder joins and leaves while more come.
	texts := []string{noise(1, 30<<20), noise(2, 3<<20), noise(3, 5<<20), noise(4, 1<<20)}
	sendLargeSpan(c, 1, texts[0])
	s.Restart(t, syscall.SIGKILL)
	c = &stack.Client{T: t, API: s.API, OTLPHTTP: s.OTLPHTTP, Workspace: c.Workspace}
	listen := stack.FreeAddress(t)
	second := stack.Start(t, nil, slices.Concat([]string{"decoder", "--listen", listen, "--clickhouse-url", k.stores.ClickHouseURL}, k.kafkaFlags())...)
	sendLargeSpan(c, 2, texts[1])
	second.AwaitReady(t, "http://"+listen)
	sendLargeSpan(c, 3, texts[2])
	sendLargeSpan(c, 3, texts[2])
	second.Stop(syscall.SIGKILL)
	sendLargeSpan(c, 4, texts[3])
	c.AwaitIdle()
	expectWhole(c, k.stores.ClickHouseURL, texts...)

	// The facts of one trace are more than a record may hold, also when they are replayed.
	wide := &stack.Client{T: t, API: s.API, OTLPHTTP: s.OTLPHTTP, Workspace: "wide"}
	spans := []*trace.Span{eventtest.Span(9, 1, 0, "root", 0, 9, "gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "a")}
	const calls = 8000
	for i := range calls {
		spans = append(spans, eventtest.Span(9, i+2, 1, "tool", 1, 2, "gen_ai.operation.name", "execute_tool",
			"gen_ai.tool.name", strings.Repeat("search", 30)))
	}
	wide.Send(eventtest.From{Service: "wide"}.Spans(spans...))
	wide.AwaitIdle()
	if output, ok := stack.Run(t, append([]string{"replay", "--workspace", wide.Workspace}, flags...)...); !ok {
		t.Fatal(output)
	}
	wide.AwaitIdle()
	if got := wide.Sessions()[eventtest.TraceID(9).String()].Tools; len(got) != 1 || got[0].Calls != calls {
		t.Errorf("the tools are %+v, want %d calls", got, calls)
	}
	if !k.hasParts(t, kafka.TopicParsed) {
		t.Error("no record of the parsed topic needed parts")
	}

	// A large record that is no OTLP becomes one dead letter, and does so again when it is retried.
	producer := must.Get(k.broker.Direct.NewClient())
	defer producer.Close()
	broken := strings.Repeat("not OTLP ", 1<<19) // which fits only as it is compressed
	must.Succeed(kafkatest.Produce(t.Context(), producer, &kgo.Record{
		Topic: "otlp_spans", Value: []byte(broken), Headers: source.Envelope{Workspace: c.Workspace, Encoding: source.Proto}.Headers(),
	}))
	for range 2 {
		c.AwaitIdle()
		var letters page.List[apitypes.DeadLetter]
		c.Get("/api/v1/dead-letters", &letters)
		if len(letters.Items) != 1 || letters.Items[0].Bytes != len(broken) {
			t.Fatalf("the dead letters are %+v", letters.Items)
		}
		c.Call(http.MethodPost, "/api/v1/dead-letters/retry", nil, &apitypes.Retried{})
	}
}

func (k *restricted) hasParts(t *testing.T, topic string) bool {
	var left int64
	must.Get(k.admin.ListEndOffsets(t.Context(), topic)).Each(func(end kadm.ListedOffset) { left += end.Offset })
	reader := must.Get(k.broker.Direct.NewClient(kgo.ConsumeTopics(topic)))
	defer reader.Close()
	for left > 0 {
		records := reader.PollFetches(t.Context()).Records()
		if slices.ContainsFunc(records, kafka.IsPart) {
			return true
		}
		left -= int64(len(records))
	}
	return false
}

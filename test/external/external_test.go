//go:build heavy

// Package external runs Synapsee on engines as an operator would give them: Apache Kafka, TLS and passwords.
package external

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
	"github.com/synapsee/synapsee/test/apachekafka"
	"github.com/synapsee/synapsee/test/certs"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/proxy"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) {
	localstack.RunChild()
	stack.Main(m)
}

// engines are reached over TLS, the stores through proxies that end it.
type engines struct {
	ca     *certs.Files
	broker *apachekafka.Broker
	admin  *kadm.Client
	stores *localstack.Stack
	// The stores' URLs.
	https, native, rediss string
}

const user, password = "synapsee", "right-Kafka-secret"

func TestExternalEngines(t *testing.T) {
	e := &engines{ca: certs.New(t)}
	e.broker = apachekafka.Start(t, apachekafka.Options{TLS: e.ca, User: user, Password: password})
	e.admin = kadm.NewClient(must.Get(e.broker.Direct.NewClient()))
	defer e.admin.Close()
	e.stores = must.Get(localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), ClickHouse: true, ClickHouseNative: true, FalkorDB: true}))
	defer e.stores.Close()
	behindTLS := func(scheme, plain, target string) string {
		u := must.Get(url.Parse(plain))
		if target == "" {
			target = u.Host
		}
		u.Scheme, u.Host = scheme, proxy.Start(t, target, e.ca.Server).Addr
		return u.String()
	}
	e.https, e.rediss = behindTLS("https", e.stores.ClickHouseURL, ""), behindTLS("rediss", e.stores.FalkorDBURL, "")
	e.native = behindTLS("clickhouse", e.stores.ClickHouseURL, e.stores.ClickHouseNativeAddr) + "?secure=true"

	t.Run("a 20 MB span, on topics that someone else made", e.testLargeSpan)
	t.Run("each mechanism and protocol", e.testMechanisms)
	t.Run("backup and restore", e.testRestore)
	t.Run("failures keep secrets", e.testFailures)
}

func (e *engines) kafkaFlags(mechanism string) []string {
	return []string{
		"--kafka-brokers", e.broker.Addr, "--kafka-tls-ca", e.ca.CA, "--kafka-sasl", mechanism, "--kafka-user", user, "--kafka-password", password,
		"--kafka-partitions=1",
	}
}

func (e *engines) storeFlags(clickHouse string) []string {
	return []string{"--clickhouse-url", clickHouse, "--clickhouse-tls-ca", e.ca.CA}
}

func (e *engines) graphFlags() []string {
	return []string{"--falkordb-url", e.rediss, "--falkordb-tls-ca", e.ca.CA}
}

func (e *engines) flags(mechanism, clickHouse string) []string {
	return slices.Concat(e.kafkaFlags(mechanism), e.storeFlags(clickHouse), e.graphFlags())
}

func (e *engines) expectNoSecret(t *testing.T, output string, more ...string) {
	t.Helper()
	secrets := append(more, password)
	for _, address := range []string{e.https, e.rediss} {
		secret, _ := must.Get(url.Parse(address)).User.Password()
		secrets = append(secrets, secret)
	}
	for _, secret := range secrets {
		if strings.Contains(output, secret) {
			t.Errorf("a secret shows in:\n%s", output)
		}
	}
}

func (e *engines) testLargeSpan(t *testing.T) {
	// With the broker's limit of 1 MB. Synapsee makes the remaining topics.
	for _, topic := range []string{"otlp_spans", kafka.TopicRaw} {
		must.Get(e.admin.CreateTopic(t.Context(), 2, 1, nil, topic))
	}
	c := stack.Up(t, e.flags("plain", e.https)...).Client(t)
	text := noise(1, 20<<20)
	sendLargeSpan(c, 1, text)
	c.AwaitIdle()
	expectWhole(c, e.stores.ClickHouseURL, text)
}

// noise is text that stays large when it is compressed.
func noise(seed uint64, size int) string {
	var text strings.Builder
	for x := seed; text.Len() < size; x = x*6364136223846793005 + 1442695040888963407 {
		fmt.Fprintf(&text, "%x ", x)
	}
	return text.String()
}

func largeSpan(trace int, text string) otlp.Request {
	return eventtest.From{Service: "large"}.Spans(eventtest.Span(trace, 1, 0, "large", 0, 1,
		"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "a", "text", text))
}

// sendLargeSpan retries, as an exporter does.
func sendLargeSpan(c *stack.Client, trace int, text string) {
	request := largeSpan(trace, text)
	export := load.HTTP(c.OTLPHTTP, http.Header{workspace.Header: {c.Workspace}})
	stack.Eventually(c.T, 2*time.Minute, func() error {
		return export(c.T.Context(), load.Request{Signal: request.Signal, Body: request.Body})
	})
}

// expectWhole checks that the workspace has a session for each large span, and all of its text.
func expectWhole(c *stack.Client, clickHouse string, texts ...string) {
	c.T.Helper()
	tables := must.Get(store.Open(store.Config{URL: clickHouse}))
	defer tables.Close()
	var reader bundle.Reader
	missing := slices.Clone(texts)
	err := tables.EachBundleWhere(c.T.Context(), "WHERE workspace = ?", []any{c.Workspace}, func(b *pb.Bundle) error {
		return reader.Each(b, func(e *event.Event) {
			missing = slices.DeleteFunc(missing, func(text string) bool { return e.Attrs.String("text") == text })
		})
	})
	if sessions := len(c.Sessions()); err != nil || len(missing) > 0 || sessions != len(texts) {
		c.T.Errorf("%d of %d spans are not stored whole, in %d sessions, with the error %v",
			len(missing), len(texts), sessions, err)
	}
}

// expect checks that both stores have exactly the recordings' sessions.
func expect(c *stack.Client, recordings ...string) {
	c.T.Helper()
	var want []string
	for _, name := range recordings {
		want = append(want, parsertest.Named(c.T, name).Truth(c.T).Sessions...)
	}
	slices.Sort(want)
	stack.Eventually(c.T, time.Minute, func() error {
		c.AwaitIdle()
		got := [][]string{slices.Sorted(maps.Keys(c.Sessions())), c.Cypher("MATCH (s:Session) RETURN s.id ORDER BY s.id")}
		if diff := cmp.Diff([][]string{want, want}, got); diff != "" {
			return fmt.Errorf("sessions in ClickHouse and in the graph (-want +got):\n%s", diff)
		}
		return nil
	})
}

const first, second = "langgraph/supervisor-openinference", "claudecode/subagents"

func (e *engines) testMechanisms(t *testing.T) {
	for mechanism, clickHouse := range map[string]string{"scram-sha-256": e.https, "scram-sha-512": e.native} {
		flags := e.flags(mechanism, clickHouse)
		s, recording := stack.Up(t, flags...), parsertest.Named(t, second)
		c := s.Client(t)
		c.Send(recording.Requests(t)...)
		output, ok := stack.Run(t, append([]string{"replay", "--workspace", c.Workspace}, flags...)...)
		if !ok {
			t.Fatal(output)
		}
		expect(c, second)
		recording.Truth(t).Check(t, c.Sessions())
		s.Stop(syscall.SIGTERM)
		e.expectNoSecret(t, s.Output()+output)
	}
}

// testRestore follows docs/operations.md.
func (e *engines) testRestore(t *testing.T) {
	server := must.Get(store.Open(store.Config{URL: strings.TrimSuffix(e.stores.ClickHouseURL, "synapsee") + "system"}))
	defer server.Close()
	run := func(statement string) {
		if err := server.Conn().Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	s := stack.Up(t, e.flags("plain", e.https)...)
	c := s.Client(t)
	c.Send(parsertest.Named(t, first).Requests(t)...)
	c.AwaitIdle()
	run("BACKUP DATABASE synapsee TO File('nightly')")
	c.Send(parsertest.Named(t, second).Requests(t)...)
	c.AwaitIdle()
	s.Stop(syscall.SIGTERM)
	run("DROP DATABASE synapsee SYNC")
	run("RESTORE DATABASE synapsee FROM File('nightly')")

	// With nothing left but the backup: a new Kafka, and an empty FalkorDB.
	alone := stack.Up(t, e.storeFlags(e.https)...)
	expect(&stack.Client{T: t, API: alone.API, Workspace: c.Workspace}, first)
	alone.Stop(syscall.SIGTERM)

	// With the old Kafka, which still has what came after the backup.
	stack.Eventually(t, time.Minute, func() error {
		return must.Get(e.admin.DeleteGroups(t.Context(), kafka.GroupRawWriter, kafka.GroupIngestor)).Error()
	})
	again := stack.Up(t, append(e.flags("plain", e.https), "--falkordb-prefix", "restored")...)
	expect(&stack.Client{T: t, API: again.API, Workspace: c.Workspace}, first, second)
}

func (e *engines) testFailures(t *testing.T) {
	const wrong = "wrong-Secret"
	withPassword := func(address, secret string) string {
		u := must.Get(url.Parse(address))
		return fmt.Sprintf("%s://%s:%s@%s%s?%s", u.Scheme, u.User.Username(), secret, u.Host, u.Path, u.RawQuery)
	}
	closed := func(address string) string {
		return strings.Replace(address, must.Get(url.Parse(address)).Host, stack.FreeAddress(t), 1)
	}
	otherCA, notPEM := certs.New(t).CA, filepath.Join(t.TempDir(), "key.txt")
	if err := os.WriteFile(notPEM, []byte(wrong), 0o600); err != nil {
		t.Fatal(err)
	}
	toKafka := func(mechanism string, more ...string) []string { return append(e.kafkaFlags(mechanism), more...) }
	toStore := func(address string, more ...string) []string { return append(e.storeFlags(address), more...) }
	toGraph := func(more ...string) []string { return append(e.graphFlags(), more...) }
	inQuery := strings.Replace(e.https, must.Get(url.Parse(e.https)).User.String()+"@", "", 1) + "?username=synapsee&password=" + wrong
	for name, test := range map[string]struct {
		cause string
		flags []string
	}{
		"Kafka, PLAIN":              {"SASL_AUTHENTICATION_FAILED", toKafka("plain", "--kafka-password", wrong)},
		"Kafka, SCRAM":              {"SASL_AUTHENTICATION_FAILED", toKafka("scram-sha-512", "--kafka-password", wrong)},
		"Kafka, another CA":         {"unknown authority", toKafka("plain", "--kafka-tls-ca", otherCA)},
		"Kafka, no PEM":             {"holds no PEM", toKafka("plain", "--kafka-tls-ca", notPEM)},
		"Kafka, no TLS":             {"TLS", toKafka("plain", "--kafka-tls-ca=")},
		"Kafka, no SASL":            {"SASL", toKafka("plain", "--kafka-user=", "--kafka-password=")},
		"ClickHouse, password":      {"uthentication failed", toStore(withPassword(e.https, wrong))},
		"ClickHouse, in the query":  {"refused", toStore(closed(inQuery))},
		"ClickHouse, bare slash":    {"percent-encode", toStore(withPassword(e.https, "1/"+wrong))},
		"ClickHouse, bare percent":  {"percent-encode", toStore(withPassword(e.https, wrong+"%"))},
		"ClickHouse, another CA":    {"unknown authority", toStore(e.https, "--clickhouse-tls-ca", otherCA)},
		"ClickHouse, system's CAs":  {"unknown authority", toStore(e.native, "--clickhouse-tls-ca=")},
		"ClickHouse, CA but no TLS": {"does not ask for TLS", toStore(e.stores.ClickHouseURL)},
		"ClickHouse, closed":        {"refused", toStore(closed(e.https))},
		"ClickHouse, native closed": {"refused", toStore(closed(e.native))},
		"FalkorDB, password":        {"WRONGPASS", toGraph("--falkordb-url", withPassword(e.rediss, wrong))},
		"FalkorDB, bare hash":       {"percent-encode", toGraph("--falkordb-url", withPassword(e.rediss, "1#"+wrong))},
		"FalkorDB, another CA":      {"unknown authority", toGraph("--falkordb-tls-ca", otherCA)},
		"FalkorDB, closed":          {"refused", toGraph("--falkordb-url", closed(e.rediss))},
	} {
		output, ok := stack.Run(t, append([]string{"migrate", "--engine-wait=0", "--log-level=debug"}, test.flags...)...)
		if ok || !strings.Contains(output, test.cause) {
			t.Errorf("%s should fail with %q:\n%s", name, test.cause, output)
		}
		e.expectNoSecret(t, output, wrong)
	}
}

package records_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/test/stack"
)

// apart is every service but the analyzer, each as a process of its own.
type apart struct {
	*stack.Client
	env    []string
	tables *store.Store
}

func startApart(t *testing.T) apart {
	cfg := localstack.Config{DataDir: t.TempDir(), Kafka: true, ClickHouse: true, FalkorDB: true}
	engines := must.Get(localstack.Start(t.Context(), cfg))
	t.Cleanup(func() { engines.Close() })
	a := apart{tables: must.Get(store.Open(store.Config{URL: engines.ClickHouseURL})), env: []string{
		"SYNAPSEE_KAFKA_BROKERS=" + engines.KafkaBroker,
		"SYNAPSEE_KAFKA_USER=" + engines.KafkaUser, "SYNAPSEE_KAFKA_PASSWORD=" + engines.KafkaPassword,
		"SYNAPSEE_CLICKHOUSE_URL=" + engines.ClickHouseURL, "SYNAPSEE_FALKORDB_URL=" + engines.FalkorDBURL,
	}}
	t.Cleanup(func() { a.tables.Close() })
	_, api := a.start(t, "api", "--analyze-after=1s", "--alert-every=1s")
	for _, stage := range []string{"decoder", "parser", "ingestor"} {
		a.start(t, stage)
	}
	gateway := stack.FreeAddress(t)
	stack.Start(t, a.env, "gateway", "--otlp-http", gateway, "--otlp-grpc=127.0.0.1:0").AwaitReady(t, "http://"+gateway)
	a.Client = &stack.Client{T: t, API: api, OTLPHTTP: "http://" + gateway}
	return a
}

func (a apart) start(t *testing.T, args ...string) (p *stack.Process, url string) {
	address := stack.FreeAddress(t)
	p = stack.Start(t, a.env, append(args, "--listen", address)...)
	p.AwaitReady(t, "http://"+address)
	return p, "http://" + address
}

func (a apart) awaitAnalyzers(instances int, state string) {
	a.T.Helper()
	stack.Eventually(a.T, 2*time.Minute, func() error {
		var status apitypes.Status
		a.Get("/api/v1/status", &status)
		if !status.Idle || status.Analyzer.Instances != instances || status.Analyzer.State != state {
			return fmt.Errorf("idle: %t, %+v", status.Idle, status.Analyzer)
		}
		return nil
	})
}

func TestTwoAnalyzersShareTheWorkAndOneIsKilledInMidBatch(t *testing.T) {
	const workspaces, sessionsEach, killedAt = 6, 20, 30
	a := startApart(t)
	// A merge would hide a record that was stored twice.
	if err := a.tables.Conn().Exec(t.Context(), "SYSTEM STOP MERGES records"); err != nil {
		t.Fatal(err)
	}
	a.Send(recordstest.Request("before any analyzer", 1, 3))
	a.awaitAnalyzers(0, apitypes.AnalyzerNotRunning)
	if out, _ := stack.Run(t, "status", "--server", a.API); !strings.Contains(out, "No analyzer is running") {
		t.Errorf("status says: %s", out)
	}

	// Each analyzer has a TypeSafe of its own, which shows what it works on and holds one of them in mid-batch.
	var armed atomic.Bool
	var doomedCalls, survivorCalls atomic.Int64
	stuck, killed := make(chan struct{}), make(chan struct{})
	start := func(onCall func()) *stack.Process {
		assessor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if armed.Load() {
				onCall()
			}
			w.WriteHeader(http.StatusBadRequest) // which is not tried again, and fails no record
		}))
		t.Cleanup(assessor.Close)
		p, _ := a.start(t, "analyzer", "--analyze-after=1s", "--analyze-share=1",
			"--typesafe-key=key", "--typesafe-url="+assessor.URL)
		return p
	}
	start(func() { survivorCalls.Add(1) })
	a.awaitAnalyzers(1, apitypes.AnalyzerIdle)
	doomed := start(func() {
		if doomedCalls.Add(1) == killedAt {
			close(stuck)
			<-killed
		}
	})
	a.awaitAnalyzers(2, apitypes.AnalyzerIdle)
	time.Sleep(4 * time.Second) // partitions move in a second round, which status does not show
	armed.Store(true)

	want := map[string]int{"default/before any analyzer": 1}
	for w := range workspaces {
		c := *a.Client
		c.Workspace = fmt.Sprint("w", w)
		for s := range sessionsEach {
			c.Send(recordstest.Request(fmt.Sprint("s", s), 1+s, 3))
			want[fmt.Sprintf("w%d/s%d", w, s)] = 1
		}
	}
	select {
	case <-stuck:
	case <-time.After(2 * time.Minute):
		t.Fatalf("the second analyzer made only %d calls", doomedCalls.Load())
	}
	doomed.Stop(syscall.SIGKILL)
	close(killed)
	a.awaitAnalyzers(1, apitypes.AnalyzerIdle)

	got := map[string]int{}
	const query = "SELECT concat(workspace, '/', session) FROM records"
	for _, session := range must.Get(store.Column[string](t.Context(), a.tables, query)) {
		got[session]++
	}
	if !maps.Equal(got, want) {
		t.Errorf("records by session: %v", got)
	}
	// The survivor did not do again what the other had stored, but did what it had in hand.
	const all = workspaces * sessionsEach
	if calls := survivorCalls.Load(); calls >= all || calls+killedAt <= all {
		t.Errorf("the survivor analysed %d sessions of %d", calls, all)
	}
}

func TestARecordMadeOnRequestRaisesAnAlert(t *testing.T) {
	var bodies atomic.Int64
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { bodies.Add(1) }))
	defer hook.Close()
	c := stack.Up(t, "--analyze-after=0", "--alert-every=200ms").Client(t)
	var alert apitypes.CreatedAlert
	rule := apitypes.NewAlert{AlertRule: apitypes.AlertRule{Name: "new", Problems: "low"}, URL: hook.URL}
	c.Call(http.MethodPost, "/api/v1/alerts", rule, &alert)
	c.Send(recordstest.Request("s", 1, 3))
	c.AwaitIdle()
	c.Call(http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: "s"}, nil)
	stack.Eventually(t, time.Minute, func() error {
		var sent struct{ Items []apitypes.Delivery }
		c.Get("/api/v1/alerts/"+alert.ID+"/deliveries", &sent)
		isNew := func(d apitypes.Delivery) bool { return d.Event.Type == "problem.new" }
		if bodies.Load() == 0 || !slices.ContainsFunc(sent.Items, isNew) {
			return fmt.Errorf("%d messages; deliveries: %+v", bodies.Load(), sent.Items)
		}
		return nil
	})
}

package gateway

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

// wantRetry checks that both protocols tell a sender to come back.
func (r *rig) wantRetry(httpStatus int, code codes.Code, cause string) {
	r.t.Helper()
	a := r.post("/v1/traces", bodyOf(span("refused")))
	if a.status != httpStatus || a.header.Get("Retry-After") == "" || !strings.Contains(a.message(), cause) {
		r.t.Errorf("HTTP: got %d %v %q", a.status, a.header, a.message())
	}
	_, err := coltracepb.NewTraceServiceClient(r.dial()).Export(r.t.Context(), exportOf(span("refused")))
	if s := status.Convert(err); s.Code() != code || len(s.Details()) != 1 || !strings.Contains(s.Message(), cause) {
		r.t.Errorf("gRPC: got %v with %v", err, s.Details())
	}
}

func (r *rig) postUntil(httpStatus int, name string) {
	r.t.Helper()
	kafkatest.Eventually(r.t, "the answer is "+http.StatusText(httpStatus), func() bool {
		return r.post("/v1/traces", bodyOf(span(name))).status == httpStatus
	})
}

func TestKafkaOutage(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	r.postUntil(http.StatusOK, "before")
	r.broker.Close()
	r.wantRetry(http.StatusServiceUnavailable, codes.Unavailable, "Kafka")
	equal(t, "/readyz", r.do(http.MethodGet, "/readyz", nil).status, http.StatusServiceUnavailable)
	r.broker.Restart()
	r.postUntil(http.StatusOK, "after")
	spans, _ := r.stored("otlp_spans")
	equal(t, "spans", spans, []*tracepb.Span{span("before"), span("after")})
}

func TestAWriteThatKafkaDoesNotAnswerIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	answered := make(chan struct{})
	r.broker.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		r.broker.DropControl()
		r.broker.SleepControl(func() { <-answered })
		return nil, nil, false
	})
	equal(t, "status", r.post("/v1/traces", bodyOf(span("a"))).status, http.StatusServiceUnavailable)
	close(answered)
	r.postUntil(http.StatusOK, "a")
}

func TestBacklogOfALaterStage(t *testing.T) {
	t.Parallel()
	r := start(t, Config{MaxBacklog: 5000})
	client := r.broker.Client()
	records := make([]*kgo.Record, 5001)
	for i := range records {
		records[i] = &kgo.Record{Topic: kafka.TopicParsed}
	}
	must.Get(0, kafkatest.Produce(t.Context(), client, records...))
	r.postUntil(http.StatusServiceUnavailable, "a")
	r.wantRetry(http.StatusServiceUnavailable, codes.Unavailable, "the ingestor is 5001 records behind")

	var done kadm.Offsets
	done.AddOffset(kafka.TopicParsed, 0, 1, -1)
	must.Get(0, kadm.NewClient(client).CommitAllOffsets(t.Context(), kafka.GroupIngestor, done))
	r.postUntil(http.StatusOK, "b")
}

func TestMemoryBudget(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	others := r.memory.lease()
	others.reserve(maxInFlightBytes)
	r.wantRetry(http.StatusServiceUnavailable, codes.Unavailable, "in flight")
	others.release()
	equal(t, "status", r.post("/v1/traces", bodyOf(span("a"))).status, http.StatusOK)
}

func TestRateLimitIsPerWorkspace(t *testing.T) {
	t.Parallel()
	r := start(t, Config{RateLimit: 1})
	equal(t, "first", r.post("/v1/traces", bodyOf(slices.Repeat([]*tracepb.Span{span("a")}, 1000)...)).status, http.StatusOK)
	r.wantRetry(http.StatusTooManyRequests, codes.ResourceExhausted, "over its limit")
	equal(t, "another workspace", r.post("/v1/traces", bodyOf(span("b")), workspace.Header, "acme").status, http.StatusOK)
}

func TestRateLimiterLetsDebtRunOut(t *testing.T) {
	limiter, now := newRateLimiter(100), time.Now()
	limiter.charge("a", 500, now)
	equal(t, "within the burst", limiter.wait("a", now), 0)
	limiter.charge("a", 300, now)
	limiter.prune(now)
	equal(t, "in debt", limiter.wait("a", now.Add(time.Second)), 2*time.Second)
	limiter.prune(now.Add(9 * time.Second))
	equal(t, "workspaces remembered", len(limiter.buckets), 0)
	limiter.charge("b", 2000, now)
	equal(t, "after one request larger than the burst", limiter.wait("b", now), 15*time.Second)
	equal(t, "once that is paid", limiter.wait("b", now.Add(15*time.Second)), 0)
	limiter.charge("b", 600, now.Add(time.Hour))
	equal(t, "after a long rest", limiter.wait("b", now.Add(time.Hour)), time.Second)
}

func TestConcurrentRequestsDoNotShareBuffers(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	var want, got []string
	var senders sync.WaitGroup
	for i := range 64 {
		name := strings.Repeat(strconv.Itoa(i)+" ", 200*i)
		want = append(want, name)
		senders.Go(func() {
			a := r.post("/v1/traces", gzipped(jsonOf(name, goodTraceID)), "Content-Type", typeJSON, "Content-Encoding", "gzip")
			equal(t, "status", a.status, http.StatusOK)
		})
	}
	senders.Wait()
	spans, _ := r.stored("otlp_spans")
	for _, s := range spans {
		got = append(got, s.Name)
	}
	slices.Sort(want)
	slices.Sort(got)
	equal(t, "names", got, want)
}

func TestATopicThatVanishesIsMadeAgain(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	r.postUntil(http.StatusOK, "before")
	must.Get(0, r.broker.DeleteTopic("otlp_spans"))
	r.postUntil(http.StatusOK, "after")
	spans, _ := r.stored("otlp_spans")
	equal(t, "spans", spans, []*tracepb.Span{span("after")})
}

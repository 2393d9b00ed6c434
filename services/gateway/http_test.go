package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

func TestEveryFormIsStoredAsProtobuf(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	asJSON := jsonOf("a", goodTraceID)
	for i, c := range []struct {
		body           []byte
		media, coding  string
		wantType, want string
	}{
		{bodyOf(span("a")), typeProto, "", typeProto, ""},
		{gzipped(bodyOf(span("a"))), typeProto, "gzip", typeProto, ""},
		{asJSON, "Application/JSON; charset=utf-8", "identity", typeJSON, "{}"},
		{gzipped(asJSON), typeJSON, "GZIP", typeJSON, "{}"},
		{nil, typeProto, "", typeProto, ""},
		{nil, typeJSON, "gzip", typeJSON, "{}"},
		{[]byte("{}"), typeJSON, "", typeJSON, "{}"},
	} {
		a := r.post("/v1/traces", c.body, "Content-Type", c.media, "Content-Encoding", c.coding)
		if a.status != http.StatusOK || a.header.Get("Content-Type") != c.wantType || string(a.body) != c.want {
			t.Errorf("case %d: got %d %v %q", i, a.status, a.header, a.body)
		}
	}
	spans, envelopes := r.stored("otlp_spans")
	equal(t, "spans", spans, slices.Repeat([]*tracepb.Span{span("a")}, 4))
	equal(t, "envelopes", envelopes, slices.Repeat([]source.Envelope{{Workspace: "default", Encoding: source.Proto, Checked: true}}, 4))
}

func TestThePathPicksTheTopic(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	logs := must.Get(os.ReadFile("../../parsers/claudecode/testdata/errors/002.logs.pb"))
	metrics := must.Get(os.ReadFile("../../parsers/claudecode/testdata/errors/003.metrics.pb"))
	for _, c := range []struct {
		path, topic string
		body        []byte
	}{
		{"/v1/logs", "otlp_logs", logs},
		{"/claude-code/v1/metrics", "claude-code.metrics", metrics},
		{"/langgraph//v1/traces", "langgraph.spans", bodyOf(span("a"))},
		{"/api/public/otel/v1/traces", "langfuse.spans", bodyOf(span("c"))},
		{"/billing/v1/traces", "billing.spans", bodyOf(span("b"))},
	} {
		equal(t, c.path, r.post(c.path, c.body, workspace.Header, "acme").status, http.StatusOK)
		record := r.broker.Records(c.topic)[0]
		equal(t, c.topic, record.Value, c.body)
		equal(t, "headers", record.Headers, source.Envelope{Workspace: "acme", Encoding: source.Proto, Checked: true}.Headers())
	}
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		equal(t, path, r.do(http.MethodGet, path, nil).status, http.StatusOK)
	}
	equal(t, "GET", r.do(http.MethodGet, "/v1/traces", nil).status, http.StatusMethodNotAllowed)
}

func TestLangfusesCheckOfItsKeysNamesTheWorkspace(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	a := r.do(http.MethodGet, "/api/public/projects", nil, workspace.Header, "acme")
	equal(t, "projects", string(a.body),
		`{"data":[{"id":"acme","metadata":{},"name":"acme","organization":{"id":"synapsee","name":"Synapsee"}}]}`+"\n")
	a = r.do(http.MethodGet, "/api/public/projects", nil, workspace.Header, "no/name")
	equal(t, "a refused sender", a.status, http.StatusBadRequest)
}

func TestRefusalsNameTheCause(t *testing.T) {
	t.Parallel()
	r := start(t, Config{}, func(d *Deps) {
		d.Authorize = func(ctx context.Context, key, name string) (string, error) {
			if err := map[string]error{"wrong": workspace.ErrUnauthenticated, "unlucky": errors.New("store away")}[key]; err != nil {
				return "", err
			}
			return keyless(ctx, key, name)
		}
	})
	good, huge := bodyOf(span("a")), make([]byte, otlp.MaxRequestBytes+1)
	for _, c := range []struct {
		path    string
		body    []byte
		headers []string
		status  int
		want    string
	}{
		{"/v1/traces", []byte("garbage"), nil, 400, "malformed"},
		{"/v1/traces", jsonOf("a", goodTraceID), nil, 400, "looks like JSON"},
		{"/v1/traces", good, []string{"Content-Type", typeJSON}, 400, "expected '{'"},
		{"/v1/logs", good, nil, 400, "another signal"},
		{"/v1/traces", good, []string{"Content-Encoding", "gzip"}, 400, "not valid gzip"},
		{"/v1/traces", gzipped(good)[:30], []string{"Content-Encoding", "gzip"}, 400, "not valid gzip"},
		{"/v1/traces", good, []string{workspace.Header, "a b\xff"}, 400, "invalid workspace name"},
		{"/v1/traces", good, []string{"Authorization", "wrong"}, 401, "key"},
		{"/billing/v1/traces", good, nil, 403, "does not take telemetry from workspace default"},
		{"/nowhere/v1/traces", good, nil, 404, `no source is named "nowhere"`},
		{"/api/v1/traces", good, nil, 404, "OTLP is served at"},
		{"/v1/traces", huge, nil, 413, "64 MiB"},
		{"/v1/traces", gzipped(huge), []string{"Content-Encoding", "gzip"}, 413, "64 MiB"},
		{"/v1/traces", good, []string{"Content-Type", "text/plain"}, 415, "Content-Type"},
		{"/v1/traces", good, []string{"Content-Encoding", "br"}, 415, "Content-Encoding"},
		{"/v1/traces", good, []string{"Authorization", "unlucky"}, 503, "cannot be checked"},
	} {
		if a := r.post(c.path, c.body, c.headers...); a.status != c.status || !strings.Contains(a.message(), c.want) {
			t.Errorf("%s %v: got %d %q, want %d %q", c.path, c.headers, a.status, a.message(), c.status, c.want)
		}
	}
	spans, _ := r.stored("otlp_spans")
	equal(t, "spans stored", len(spans), 0)
}

func TestPartialSuccessIsToldToTheSenderAndTheDecoder(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	var some, none coltracepb.ExportTraceServiceResponse
	r.post("/v1/traces", bodyOf(&tracepb.Span{}, span("kept"), &tracepb.Span{})).decode(&some)
	r.post("/v1/traces", jsonOf("a", "abcd"), "Content-Type", typeJSON).decode(&none)
	equal(t, "rejected", []int64{some.PartialSuccess.RejectedSpans, none.PartialSuccess.RejectedSpans}, []int64{2, 1})
	reason := some.PartialSuccess.ErrorMessage
	equal(t, "the reason names the id", strings.Contains(reason, "trace id"), true)

	spans, envelopes := r.stored("otlp_spans")
	equal(t, "spans", spans, []*tracepb.Span{span("kept")})
	equal(t, "envelopes", envelopes, []source.Envelope{
		{Workspace: "default", Encoding: source.Proto, Checked: true, Refused: 2, Reason: reason},
		{Workspace: "default", Encoding: source.Proto, Checked: true, Refused: 1, Reason: reason},
	})
}

func TestManyBadRequestsAreCountedInFewRecords(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	const requests = 200
	for range requests {
		r.post("/v1/traces", []byte("garbage"))
	}
	var envelopes []source.Envelope
	kafkatest.Eventually(t, "every refusal is counted", func() bool {
		_, envelopes = r.stored("otlp_spans")
		refused := 0
		for _, e := range envelopes {
			refused += e.Refused
		}
		return refused == requests
	})
	equal(t, "fewer records than requests", len(envelopes) < requests, true)
}

func TestLargeRequestsAreSplitAndKeptWhole(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	want := append(slices.Repeat([]*tracepb.Span{span(strings.Repeat("a", 1_000_000))}, 8), span(strings.Repeat("b", 31<<20)))
	chunked := io.MultiReader(bytes.NewReader(bodyOf(want...)))
	equal(t, "status", r.do(http.MethodPost, "/v1/traces", chunked).status, http.StatusOK)
	spans, envelopes := r.stored("otlp_spans")
	equal(t, "spans", spans, want)
	equal(t, "records", len(envelopes), 3)
}

// If it did not, its sender would be told to retry for ever.
func TestTheLargestRequestFitsTheBudgetHoweverItsBufferGrows(t *testing.T) {
	t.Parallel()
	body := make([]byte, otlp.MaxRequestBytes)
	for _, expected := range []int{-1, len(body) - 1, len(body)} {
		memory := (&budget{limit: maxInFlightBytes}).lease()
		read, err := readAll(bytes.NewReader(body), expected, memory)
		if asProtoAndSplit := 2 * len(body); err != nil || len(read) != len(body) || !memory.reserve(asProtoAndSplit) {
			t.Errorf("expecting %d: read %d, reserved %d, error %v", expected, len(read), memory.reserved, err)
		}
	}
}

// BenchmarkExport includes the broker, which runs in the same process.
func BenchmarkExport(b *testing.B) {
	handler := start(b, Config{}).Handler(nil)
	body := must.Get(os.ReadFile("../../parsers/langgraph/testdata/supervisor-openinference/002.traces.pb"))
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		w, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/traces", bytes.NewReader(body))
		request.Header.Set("Content-Type", typeProto)
		if handler.ServeHTTP(w, request); w.Code != http.StatusOK {
			b.Fatal(w.Body)
		}
	}
}

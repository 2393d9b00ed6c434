package gateway

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

// rig is a running gateway on a broker of its own.
type rig struct {
	*Gateway
	t                  testing.TB
	broker             *kafkatest.Broker
	httpAddr, grpcAddr string
	client             *http.Client
	scheme             string
}

func start(t testing.TB, cfg Config, adjust ...func(*Deps)) *rig {
	r := &rig{t: t, broker: kafkatest.Start(t), client: &http.Client{Transport: &http.Transport{}}, scheme: "http://"}
	deps := Deps{
		Kafka: r.broker.Config, Authorize: keyless, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Sources: must.Get(source.NewSet(source.Config{Sources: []source.Source{{Name: "billing", Workspace: "acme"}}})),
	}
	for _, change := range adjust {
		change(&deps)
	}
	r.Gateway = must.Get(New(cfg, deps))
	httpListener, grpcListener := must.Get(net.Listen("tcp", "127.0.0.1:0")), must.Get(net.Listen("tcp", "127.0.0.1:0"))
	r.httpAddr, r.grpcAddr = httpListener.Addr().String(), grpcListener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx, httpListener, grpcListener) }()
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
		r.Close()
		kafkatest.Eventually(t, "all memory is handed back", func() bool { return r.memory.used.Load() == 0 })
	})
	kafkatest.Eventually(t, "the gateway is ready", func() bool { return r.Ready(ctx) == nil })
	return r
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

// post sends protobuf, unless headers, which are pairs of name and value, say otherwise.
func (r *rig) post(path string, body []byte, headers ...string) answer {
	return r.do(http.MethodPost, path, bytes.NewReader(body), headers...)
}

func (r *rig) do(method, path string, body io.Reader, headers ...string) answer {
	request := must.Get(http.NewRequest(method, r.scheme+r.httpAddr+path, body))
	request.Header.Set("Content-Type", typeProto)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, must.Get(io.ReadAll(response.Body))}
}

func (a answer) decode(m proto.Message) {
	if a.header.Get("Content-Type") == typeJSON {
		must.Get(0, protojson.Unmarshal(a.body, m))
	} else {
		must.Get(0, proto.Unmarshal(a.body, m))
	}
}

func (a answer) message() string {
	var s statuspb.Status
	a.decode(&s)
	return s.GetMessage()
}

func (r *rig) dial(options ...grpc.DialOption) *grpc.ClientConn {
	options = append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, options...)
	conn := must.Get(grpc.NewClient("passthrough:///"+r.grpcAddr, options...))
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

// stored returns the spans on a topic, and the envelope of each record.
func (r *rig) stored(topicName string) (spans []*tracepb.Span, envelopes []source.Envelope) {
	topic, _ := r.deps.Sources.Lookup(topicName)
	for _, record := range r.broker.Records(topicName) {
		envelopes = append(envelopes, must.Get(topic.Envelope(record.Headers)))
		var data tracepb.TracesData
		must.Get(0, proto.Unmarshal(record.Value, &data))
		for _, resource := range data.ResourceSpans {
			spans = append(spans, resource.ScopeSpans[0].Spans...)
		}
	}
	return spans, envelopes
}

func span(name string) *tracepb.Span {
	return &tracepb.Span{TraceId: bytes.Repeat([]byte{1}, 16), SpanId: bytes.Repeat([]byte{2}, 8), Name: name}
}

func exportOf(spans ...*tracepb.Span) *coltracepb.ExportTraceServiceRequest {
	return &coltracepb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Spans: spans}}}}}
}

func bodyOf(spans ...*tracepb.Span) []byte { return must.Get(proto.Marshal(exportOf(spans...))) }

func jsonOf(name, traceID string) []byte {
	return []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"` + traceID + `","spanId":"0202020202020202","name":"` + name + `"}]}]}]}`)
}

const goodTraceID = "01010101010101010101010101010101"

func gzipped(body []byte) []byte {
	var buf bytes.Buffer
	w := must.Get(gzip.NewWriterLevel(&buf, gzip.BestSpeed))
	must.Get(w.Write(body))
	must.Get(0, w.Close())
	return buf.Bytes()
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

// keyless lets every sender name its own workspace.
func keyless(_ context.Context, _, workspaceHeader string) (string, error) {
	return workspace.FromHeader(workspaceHeader)
}

package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	collogspb "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	colmetricspb "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

func TestGRPC(t *testing.T) {
	t.Parallel()
	r := start(t, Config{})
	conn := r.dial()
	traces := coltracepb.NewTraceServiceClient(conn)
	ctx := metadata.AppendToOutgoingContext(t.Context(), sourceKey, "adk", workspace.Header, "acme")

	large := span(strings.Repeat("a", 6<<20))
	equal(t, "response", must.Get(traces.Export(ctx, exportOf(large))), &coltracepb.ExportTraceServiceResponse{})
	partial := must.Get(traces.Export(ctx, exportOf(span("b"), &tracepb.Span{}), grpc.UseCompressor("gzip")))
	equal(t, "rejected", partial.PartialSuccess.RejectedSpans, 1)
	spans, envelopes := r.stored("adk.spans")
	equal(t, "spans", spans, []*tracepb.Span{large, span("b")})
	equal(t, "workspace", envelopes[0].Workspace, "acme")

	must.Get(collogspb.NewLogsServiceClient(conn).Export(ctx, &collogspb.ExportLogsServiceRequest{}))
	must.Get(colmetricspb.NewMetricsServiceClient(conn).Export(ctx, &colmetricspb.ExportMetricsServiceRequest{}))

	err := conn.Invoke(ctx, "/"+grpcServices[otlp.Logs]+"/Export", exportOf(span("a")), &collogspb.ExportLogsServiceResponse{})
	equal(t, "spans as logs", status.Code(err), codes.InvalidArgument)
	_, err = traces.Export(metadata.AppendToOutgoingContext(t.Context(), sourceKey, "nowhere"), exportOf(span("a")))
	equal(t, "unknown source", status.Code(err), codes.NotFound)
	_, err = traces.Export(ctx, exportOf(span(strings.Repeat("a", otlp.MaxRequestBytes))), grpc.UseCompressor("gzip"))
	equal(t, "too large", status.Code(err), codes.ResourceExhausted)
	equal(t, "invitations to retry", len(status.Convert(err).Details()), 0)
}

func TestBothListenersSpeakTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
	donor.Close()
	file := filepath.Join(t.TempDir(), "tls.pem")
	key := must.Get(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))
	must.Get(0, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())

	r := start(t, Config{}, func(d *Deps) { d.TLS = ops.TLSConfig{CertFile: file, KeyFile: file} })
	r.client, r.scheme = donor.Client(), "https://"
	equal(t, "status", r.post("/v1/traces", bodyOf(span("a"))).status, http.StatusOK)
	conn := r.dial(grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots})))
	must.Get(coltracepb.NewTraceServiceClient(conn).Export(t.Context(), exportOf(span("b"))))
	spans, _ := r.stored("otlp_spans")
	equal(t, "spans", spans, []*tracepb.Span{span("a"), span("b")})
}

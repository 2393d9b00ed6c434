package access_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/proxy"
	"github.com/synapsee/synapsee/test/stack"
)

var oneSpan = json.RawMessage(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"a","traceId":"0123456789abcdef0123456789abcdef","spanId":"0123456789abcdef"}]}]}]}`)

func exportOverGRPC(t *testing.T, address string, security credentials.TransportCredentials, headers ...string) codes.Code {
	conn := must.Get(grpc.NewClient(address, grpc.WithTransportCredentials(security)))
	defer conn.Close()
	var request collector.ExportTraceServiceRequest
	must.Get(0, proto.Unmarshal(telemetry("grpc")[0].Body, &request))
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(t.Context(), headers...))
	defer cancel()
	_, err := collector.NewTraceServiceClient(conn).Export(ctx, &request)
	return status.Code(err)
}

func TestTheKeyNamesTheSendersWorkspace(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--admin-key", initialKey, "--source", "payroll,workspace=acme", "--source", "shop,workspace=globex")
	acme, globex := newTenant(t, s, "acme"), newTenant(t, s, "globex")
	key := func(role access.Role) string { return acme.keys[role].Secret }
	for _, c := range []struct {
		headers []string
		http    int
		grpc    codes.Code
	}{
		{nil, 401, codes.Unauthenticated},
		{[]string{workspace.Header, "globex"}, 401, codes.Unauthenticated},
		{bearer(key(access.Ingest) + "X"), 401, codes.Unauthenticated},
		{bearer(key(access.Usage)), 403, codes.PermissionDenied},
		{bearer(key(access.Read)), 403, codes.PermissionDenied},
		{bearer(key(access.Admin), workspace.Header, "globex"), 403, codes.PermissionDenied},
		{bearer(key(access.Ingest), workspace.Header, "acme"), 200, codes.OK},
		{bearer(key(access.Write)), 200, codes.OK},
		{[]string{"Authorization", "bearer%20" + key(access.Admin)}, 200, codes.OK},
	} {
		for _, server := range []string{s.OTLPHTTP, s.API} {
			lacks(t, "an answer", do(t, plain, http.MethodPost, server+"/v1/traces", oneSpan, c.headers...).is(c.http).body, "synk_")
		}
		if got := exportOverGRPC(t, s.OTLPGRPC, insecure.NewCredentials(), c.headers...); got != c.grpc {
			t.Errorf("gRPC with %v: got %v, want %v", c.headers, got, c.grpc)
		}
	}

	sender := bearer(globex.keys[access.Ingest].Secret)
	do(t, plain, http.MethodPost, s.OTLPHTTP+"/payroll/v1/traces", oneSpan, bearer(key(access.Ingest))...).is(200)
	do(t, plain, http.MethodPost, s.OTLPHTTP+"/shop/v1/traces", oneSpan, sender...).is(200)
	lacks(t, "a refusal", do(t, plain, http.MethodPost, s.OTLPHTTP+"/payroll/v1/traces", oneSpan, sender...).is(403).body, "acme")
	if got := exportOverGRPC(t, s.OTLPGRPC, insecure.NewCredentials(), append(sender, "synapsee-source", "payroll")...); got != codes.PermissionDenied {
		t.Errorf("gRPC to another workspace's source: %v", got)
	}
	acme.client(access.Usage).AwaitIdle()
	// What globex sent to acme's source counts as refused under its own plain source.
	for w, want := range map[*tenant]string{acme: `["otlp_spans","payroll.spans"]`, globex: `["otlp_spans","shop.spans"]`} {
		answer := do(t, plain, http.MethodGet, s.API+"/api/v1/status", nil, bearer(w.keys[access.Usage].Secret)...)
		if got := gjson.Get(answer.body, "sources.#.topic").Raw; got != want {
			t.Errorf("%s sees the sources %s, want %s", w.name, got, want)
		}
	}
	if a, g := len(acme.client(access.Usage).Sessions()), len(globex.client(access.Usage).Sessions()); a != 1 || g != 0 {
		t.Errorf("acme has %d sessions and globex %d, want 1 and 0", a, g)
	}
	lacks(t, "/metrics", do(t, plain, http.MethodGet, s.OTLPHTTP+"/metrics", nil).is(200, "private.traces").body, "acme", "payroll", "globex")
}

func TestIngestOutlastsClickHouse(t *testing.T) {
	t.Parallel()
	d := deploy(t, stack.Shared(t))
	direct := d.clickHouse.String()
	link := proxy.Start(t, d.clickHouse.Host, nil)
	d.clickHouse.Host = link.Addr
	sender := createKey(t, "--clickhouse-url", direct, "--role", "ingest", "--workspace", "outage")
	gateway, gatewayProcess := d.gateway()
	api, apiProcess := d.api(stack.FreeAddress(t))
	send := func(headers ...string) answer {
		return do(t, plain, http.MethodPost, gateway+"/v1/traces", oneSpan, headers...)
	}

	target := link.Point("")
	late := createKey(t, "--clickhouse-url", direct, "--role", "ingest", "--workspace", "outage")
	send(bearer(late.Secret)...).is(503) // which senders retry
	send(bearer(sender.Secret)...).is(200)
	send().is(401)
	send(bearer("wrong")...).is(401)
	do(t, plain, http.MethodGet, gateway+"/readyz", nil).is(200)
	do(t, plain, http.MethodGet, api+"/network", nil).is(401)
	cookie := do(t, plain, http.MethodGet, api+"/network", nil, "Cookie", "synapsee=madeup").is(503)
	ready := do(t, plain, http.MethodGet, api[:len(api)-len("/api/v1")]+"/readyz", nil).is(503)

	link.Point(target)
	soon(t, 200, func() answer { return send(bearer(late.Secret)...) })
	runKeys(t, "revoke", sender.ID, "--clickhouse-url", direct)
	soon(t, 401, func() answer { return send(bearer(sender.Secret)...) })
	password, _ := d.clickHouse.User.Password()
	lacks(t, "a log or an error", gatewayProcess.Output()+apiProcess.Output()+cookie.body+ready.body, "synk_", password, d.stack.Manifest(t).KafkaPassword)
}

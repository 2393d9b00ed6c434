package access_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/certs"
	"github.com/synapsee/synapsee/test/stack"
)

func TestEveryListenerSpeaksOnlyTLS(t *testing.T) {
	t.Parallel()
	files, security := certs.New(t), &tls.Config{}
	must.Get(0, ops.TrustOnly(security, "", files.CA))
	browser := newBrowser()
	browser.Transport = &http.Transport{TLSClientConfig: security.Clone()}
	defer browser.CloseIdleConnections()
	env := []string{"SYNAPSEE_TLS_CERT=" + files.KeyAndCert, "SYNAPSEE_TLS_KEY=" + files.KeyAndCert, "SYNAPSEE_ADMIN_KEY=" + initialKey}

	check := func(command string) {
		at := map[string]string{"LISTEN": stack.FreeAddress(t), "OTLP_HTTP": stack.FreeAddress(t), "OTLP_GRPC": stack.FreeAddress(t)}
		own := env[:len(env):len(env)]
		for name, address := range at {
			own = append(own, "SYNAPSEE_"+name+"="+address)
		}
		stack.Start(t, own, command)
		listeners := map[string][]string{"up": {at["LISTEN"], at["OTLP_HTTP"]}, "gateway": {at["OTLP_HTTP"]}}[command]
		takesOTLP := listeners != nil
		if !takesOTLP {
			listeners = []string{at["LISTEN"]}
		}
		for _, address := range listeners {
			stack.Eventually(t, 2*time.Minute, func() error {
				response, err := browser.Get("https://" + address + "/readyz")
				if err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusOK {
					err = fmt.Errorf("%s: %s", command, response.Status)
				}
				return err
			})
			do(t, plain, http.MethodGet, "http://"+address+"/healthz", nil).is(400, "HTTPS")
			if takesOTLP {
				do(t, browser, http.MethodPost, "https://"+address+"/v1/traces", oneSpan, bearer(initialKey)...).is(200)
			}
		}
		if takesOTLP {
			with := exportOverGRPC(t, at["OTLP_GRPC"], credentials.NewTLS(security), bearer(initialKey)...)
			if without := exportOverGRPC(t, at["OTLP_GRPC"], insecure.NewCredentials(), bearer(initialKey)...); with != codes.OK || without != codes.Unavailable {
				t.Errorf("%s: gRPC gave %v with TLS and %v without", command, with, without)
			}
		}
		if api := "https://" + at["LISTEN"] + "/api/v1"; command == "up" || command == "api" {
			if cookie := must.Get(http.ParseSetCookie(do(t, browser, http.MethodPost, api+"/auth/sign-in", nil, bearer(initialKey)...).is(200).header.Get("Set-Cookie"))); !cookie.Secure {
				t.Errorf("the cookie is %v", cookie)
			}
			do(t, browser, http.MethodGet, api+"/sessions", nil).is(200)
			if do(t, browser, http.MethodGet, api+"/auth", nil, "Host", "synapsee.example").header.Get("Strict-Transport-Security") == "" {
				t.Error("no Strict-Transport-Security")
			}
		}
	}

	dir := t.TempDir()
	env = append(env, "SYNAPSEE_DATA_DIR="+dir)
	check("up")
	engines := must.Get(localstack.ReadManifest(dir))
	env = append(env,
		"SYNAPSEE_KAFKA_BROKERS="+engines.KafkaBroker, "SYNAPSEE_KAFKA_USER="+engines.KafkaUser, "SYNAPSEE_KAFKA_PASSWORD="+engines.KafkaPassword,
		"SYNAPSEE_CLICKHOUSE_URL="+engines.ClickHouseURL, "SYNAPSEE_FALKORDB_URL="+engines.FalkorDBURL)
	for _, command := range []string{"gateway", "api", "decoder", "parser", "ingestor", "analyzer"} {
		check(command)
	}
}

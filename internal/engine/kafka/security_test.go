package kafka_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
)

// mockLogins makes a broker take any login, and gives each one's mechanism and message.
func mockLogins(broker *kafkatest.Broker, answer string) <-chan [2]string {
	logins := make(chan [2]string, 100)
	var mechanism string
	broker.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		mechanism = request.(*kmsg.SASLHandshakeRequest).Mechanism
		return request.ResponseKind(), nil, true
	})
	broker.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		logins <- [2]string{mechanism, string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)}
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		response.SASLAuthBytes = []byte(answer)
		return response, nil, true
	})
	return logins
}

func TestIAMSignsWithStaticKeys(t *testing.T) {
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "FROMENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "env-secret")
	t.Setenv("AWS_SESSION_TOKEN", "session")
	broker := kafkatest.Start(t)
	logins := mockLogins(broker, `{"version":"2020_10_22"}`)
	for _, test := range []struct{ user, password, key, secret, token string }{
		{"FROMFLAG", "flag-secret", "FROMFLAG", "flag-secret", ""},
		{"", "", "FROMENV", "env-secret", "session"},
	} {
		cfg := broker.Config
		cfg.SASL, cfg.User, cfg.Password = "aws-msk-iam", test.user, test.password
		must(t, newAdmin(t, cfg).Ping(t.Context()))
		login := <-logins
		var fields map[string]string
		must(t, json.Unmarshal([]byte(login[1]), &fields))
		scope := fields["x-amz-date"][:8] + "/eu-west-1/kafka-cluster/aws4_request"
		equal(t, "the login",
			[]string{login[0], fields["x-amz-credential"], fields["x-amz-security-token"], fields["x-amz-signature"]},
			[]string{"AWS_MSK_IAM", test.key + "/" + scope, test.token, signatureV4(fields, scope, test.secret)})
	}
}

func signatureV4(fields map[string]string, scope, secret string) string {
	query := url.Values{"Action": {"kafka-cluster:Connect"}}
	for _, name := range []string{"Algorithm", "Credential", "Date", "Expires", "Security-Token", "SignedHeaders"} {
		if value := fields["x-amz-"+strings.ToLower(name)]; value != "" {
			query.Set("X-Amz-"+name, value)
		}
	}
	request := fmt.Appendf(nil, "GET\n/\n%s\nhost:%s\n\nhost\n%x", query.Encode(), fields["host"], sha256.Sum256(nil))
	signed := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", fields["x-amz-date"], scope, sha256.Sum256(request))
	key := []byte("AWS4" + secret)
	for _, text := range append(strings.Split(scope, "/"), signed) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key)
}

func TestOAuthTokensAreRenewed(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "token")
	var issued atomic.Int64
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"t%d","expires_in":%s}`, issued.Add(1), r.FormValue("life"))
	}))
	defer issuer.Close()
	for name, test := range map[string]struct {
		oauth  kafka.OAuthConfig
		second string
	}{
		"a file":         {kafka.OAuthConfig{TokenFile: file}, "t2"},
		"a long life":    {kafka.OAuthConfig{TokenURL: issuer.URL, Params: map[string]string{"life": "3600"}}, "t1"},
		"about to end":   {kafka.OAuthConfig{TokenURL: issuer.URL, Params: map[string]string{"life": "30"}}, "t2"},
		"no stated life": {kafka.OAuthConfig{TokenURL: issuer.URL, Params: map[string]string{"life": "0"}}, "t2"},
	} {
		issued.Store(0)
		broker := kafkatest.Start(t)
		logins := mockLogins(broker, "")
		broker.Config.SASL, broker.Config.User, broker.Config.OAuth = "oauthbearer", "client", test.oauth
		broker.Config.OAuth.Extensions = map[string]string{"logicalCluster": "c"}
		client := broker.Client()
		// Each of the two ways to the broker has a connection of its own.
		must(t, os.WriteFile(file, []byte("t1\n"), 0o600))
		_, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client.SeedBrokers()[0])
		must(t, err)
		must(t, os.WriteFile(file, []byte("t2\n"), 0o600))
		_, err = kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client.Broker(0))
		must(t, err)
		for _, token := range []string{"t1", test.second} {
			equal(t, name, <-logins, [2]string{"OAUTHBEARER", "n,,\x01auth=Bearer " + token + "\x01logicalCluster=c\x01\x01"})
		}
	}
}

func TestLoginsThatCannotWorkAreRefusedAtTheStart(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	for cause, cfg := range map[string]kafka.Config{
		"needs an access key":            {SASL: "aws-msk-iam"},
		"needs one of":                   {SASL: "oauthbearer"},
		"needs --kafka-sasl oauthbearer": {OAuth: kafka.OAuthConfig{TokenFile: "token"}},
		"must start with https://":       {SASL: "oauthbearer", User: "u", OAuth: kafka.OAuthConfig{TokenURL: "http://idp.invalid"}},
		"needs --kafka-tls-cert":         {KeyFile: "key.pem"},
		"no such file":                   {CertFile: "missing.pem"},
	} {
		cfg.Brokers = []string{"127.0.0.1:1"}
		if _, err := cfg.NewClient(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

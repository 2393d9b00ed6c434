package auth

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

type object = map[string]any

func groupID(n int) string { return fmt.Sprintf("00000000-0000-0000-0000-%012d", n) }

// startEntra serves a tenant and its Graph, as Microsoft documents them, for a user who is in too many groups.
func startEntra(t *testing.T, graphStatus int, member ...string) *httptest.Server {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	encode := base64.RawURLEncoding.EncodeToString
	mux := http.NewServeMux()
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	serve := func(pattern string, answer object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	claims, _ := json.Marshal(object{
		"iss": server.URL, "aud": "synapsee", "sub": "ann", "nonce": "n", "exp": time.Now().Add(time.Hour).Unix(),
		"_claim_names":   object{"groups": "src1"},
		"_claim_sources": object{"src1": object{"endpoint": server.URL + "/retired"}},
	})
	signed := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	serve("GET /.well-known/openid-configuration", object{
		"issuer": server.URL, "token_endpoint": server.URL + "/token", "jwks_uri": server.URL + "/keys",
		"msgraph_host": server.Listener.Addr().String(),
	})
	serve("GET /keys", object{"keys": []object{{"kty": "RSA", "n": encode(key.N.Bytes()), "e": "AQAB"}}})
	serve("POST /token", object{"access_token": "for-graph", "id_token": signed + "." + encode(signature)})
	mux.HandleFunc("POST /v1.0/me/checkMemberGroups", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ GroupIDs []string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		if len(asked.GroupIDs) > 20 || slices.Contains(asked.GroupIDs, "by-name") ||
			r.Header.Get("Authorization") != "Bearer for-graph" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(graphStatus)
		held := slices.DeleteFunc(asked.GroupIDs, func(id string) bool { return !slices.Contains(member, id) })
		_ = json.NewEncoder(w).Encode(object{"value": held})
	})
	return server
}

func TestEntraUsersInTooManyGroups(t *testing.T) {
	byName := []GroupRule{{Group: "by-name"}}
	rules := slices.Clone(byName)
	for n := range 45 {
		rules = append(rules, GroupRule{Group: groupID(n)})
	}
	for name, c := range map[string]struct {
		rules   []GroupRule
		status  int
		member  []string
		refusal string
	}{
		"a member":        {rules, http.StatusOK, []string{groupID(3), groupID(44)}, ""},
		"no member":       {rules, http.StatusOK, nil, "no --oidc-group names"},
		"no permission":   {rules, http.StatusForbidden, nil, "User.Read"},
		"groups by names": {byName, http.StatusOK, nil, "object ids"},
	} {
		t.Run(name, func(t *testing.T) {
			server := startEntra(t, c.status, c.member...)
			cfg := OIDCConfig{Issuer: server.URL, ClientID: "synapsee", GroupsClaim: "groups", Groups: c.rules}
			p, err := newProvider(cfg, server.URL)
			if err != nil {
				t.Fatal(err)
			}
			p.client = server.Client()
			v, err := p.redeem(t.Context(), "code", attempt{Nonce: "n"})
			if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Errorf("the error is %v, want %q", err, c.refusal)
			}
			if !slices.Equal(v.groups, c.member) {
				t.Errorf("the groups are %q, want %q", v.groups, c.member)
			}
		})
	}
}

package access_test

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/certs"
)

const clientID, clientSecret, accessToken = "synapsee", "the-clients/secret", "the-access-token"

type object = map[string]any

// provider is the code flow of OpenID Connect Core 3.1, with Discovery and with PKCE (RFC 7636) required.
// Whoever comes to it is signed in at once.
type provider struct {
	*httptest.Server
	caFile, redirect string
	key              *rsa.PrivateKey

	mu sync.Mutex
	// claims go into the next ID tokens, over the standard ones. forger, if set, signs them.
	claims object
	// userInfo is what that endpoint adds to the subject.
	userInfo object
	forger   *rsa.PrivateKey
	grants   map[string]url.Values // by code, the request that it answered
}

func startProvider(t *testing.T, redirect string) *provider {
	p := &provider{redirect: redirect, key: must.Get(rsa.GenerateKey(rand.Reader, 2048)), grants: map[string]url.Values{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, 200, object{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys", "userinfo_endpoint": p.URL + "/userinfo",
			"response_types_supported": []string{"code"}, "subject_types_supported": []string{"public"}, "id_token_signing_alg_values_supported": []string{"RS256"},
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, 200, object{"keys": []object{{"kty": "RSA", "kid": "1", "use": "sig", "alg": "RS256", "n": encode(p.key.N.Bytes()), "e": "AQAB"}}})
	})
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.token)
	mux.HandleFunc("GET /userinfo", p.describe)
	files := certs.New(t)
	p.Server, p.caFile = httptest.NewUnstartedServer(mux), files.CA
	p.TLS = files.Server
	p.StartTLS()
	t.Cleanup(p.Close)
	return p
}

func (p *provider) vouchFor(claims object, forger *rsa.PrivateKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.claims, p.forger = claims, forger
}

func (p *provider) tellOf(userInfo object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.userInfo = userInfo
}

func (p *provider) describe(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+accessToken {
		reply(w, 401, object{"error": "invalid_token"})
		return
	}
	claims := object{"sub": "user-1"}
	maps.Copy(claims, p.userInfo)
	reply(w, 200, claims)
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if q.Get("client_id") != clientID || q.Get("redirect_uri") != p.redirect || q.Get("response_type") != "code" ||
		!slices.Contains(strings.Fields(q.Get("scope")), "openid") || q.Get("code_challenge_method") != "S256" || q.Get("state") == "" || q.Get("nonce") == "" {
		reply(w, 400, object{"error": "invalid_request"})
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	code := rand.Text()
	p.grants[code] = q
	http.Redirect(w, r, p.redirect+"?"+url.Values{"code": {code}, "state": {q.Get("state")}, "iss": {p.URL}}.Encode(), http.StatusFound)
}

func (p *provider) token(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id, secret, _ := r.BasicAuth(); id != clientID || secret != url.QueryEscape(clientSecret) {
		reply(w, 401, object{"error": "invalid_client", "error_description": "got " + r.PostFormValue("client_secret")})
		return
	}
	asked := p.grants[r.PostFormValue("code")]
	delete(p.grants, r.PostFormValue("code"))
	proof := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
	if r.PostFormValue("grant_type") != "authorization_code" || r.PostFormValue("redirect_uri") != p.redirect || asked.Get("code_challenge") != encode(proof[:]) {
		reply(w, 400, object{"error": "invalid_grant"})
		return
	}
	claims := object{"iss": p.URL, "sub": "user-1", "aud": clientID, "iat": time.Now().Unix(), "exp": time.Now().Unix() + 300, "nonce": asked.Get("nonce")}
	maps.Copy(claims, p.claims)
	signed := encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + encode(must.Get(json.Marshal(claims)))
	digest := sha256.Sum256([]byte(signed))
	signature := must.Get(rsa.SignPKCS1v15(nil, cmp.Or(p.forger, p.key), crypto.SHA256, digest[:]))
	reply(w, 200, object{"access_token": accessToken, "token_type": "Bearer", "expires_in": 300, "id_token": signed + "." + encode(signature)})
}

func encode(b []byte) string { return base64.RawURLEncoding.EncodeToString(b) }

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

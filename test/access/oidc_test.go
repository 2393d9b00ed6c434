package access_test

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func TestOIDC(t *testing.T) {
	t.Parallel()
	d, address := deploy(t, stack.Shared(t)), stack.FreeAddress(t)
	p := startProvider(t, "http://"+address+auth.CallbackPath)
	flags := []string{
		"--public-url", "http://" + address + "/", "--oidc-issuer", p.URL, "--oidc-tls-ca", p.caFile, "--oidc-client-id", clientID, "--oidc-client-secret", clientSecret,
		"--oidc-group", "cn=dev,ou=groups=acme:read;leads=acme:admin", "--oidc-group", "leads=globex:usage", "--oidc-group", "platform=*:write",
	}
	api, process := d.api(address, flags...)
	other, _ := d.api(stack.FreeAddress(t), flags...)

	// No key was ever made, and the gateway knows nothing of OIDC.
	gateway, _ := d.gateway()
	do(t, plain, http.MethodPost, gateway+"/v1/traces", oneSpan).is(401)
	do(t, plain, http.MethodGet, api+"/sessions", nil).is(401)
	do(t, plain, http.MethodGet, api+"/auth", nil).is(200, `"methods":["key","oidc"]`)

	// begin starts at one process, and gives the provider's way back, which leads to the other.
	begin := func(browser *http.Client, next string) string {
		browser.Transport = p.Client().Transport
		atProvider := do(t, browser, http.MethodGet, other+"/auth/oidc?next="+url.QueryEscape(next), nil).is(303).header.Get("Location")
		return do(t, browser, http.MethodGet, atProvider, nil).is(302).header.Get("Location")
	}
	signIn := func(claims object, next string) (*http.Client, answer) {
		p.vouchFor(claims, nil)
		browser := newBrowser()
		return browser, do(t, browser, http.MethodGet, begin(browser, next), nil)
	}

	lead, back := signIn(object{"groups": []string{"cn=dev,ou=groups", "leads", "chess"}, "email": "lead@example.com", "email_verified": true}, "/sessions?q=1")
	if page := back.is(303).header.Get("Location"); page != "/sessions?q=1" {
		t.Errorf("ended on %s", page)
	}
	do(t, lead, http.MethodGet, other+"/auth", nil).
		is(200, `"workspace":"acme","role":"admin","name":"lead@example.com"`, `[{"workspace":"acme","role":"admin"},{"workspace":"globex","role":"usage"}]`)
	do(t, lead, http.MethodGet, api+"/caller", nil, workspace.Header, "globex").is(200, `"workspace":"globex","role":"usage"`)
	do(t, lead, http.MethodGet, api+"/keys", nil, workspace.Header, "globex").is(403)
	do(t, lead, http.MethodGet, api+"/sessions", nil, workspace.Header, "initech").is(403)
	do(t, lead, http.MethodGet, api+"/sessions", nil, workspace.Header, "*").is(400)
	do(t, lead, http.MethodPost, api+"/keys", object{"name": "ci", "role": "ingest"}).is(200, `"workspace":"acme"`)
	do(t, lead, http.MethodGet, api+"/audit", nil).is(200, `"actor":"lead@example.com","actor_id":"user-1"`)
	do(t, lead, http.MethodPost, api+"/auth/sign-out", nil).is(204)
	do(t, lead, http.MethodGet, api+"/sessions", nil).is(401)

	for _, next := range []string{"https://page.example", "//page.example", `/\page.example`, "/\t/page.example", ""} {
		operator, back := signIn(object{"groups": "platform", "email": "lead@example.com"}, next)
		if page := back.is(303).header.Get("Location"); page != "/" {
			t.Errorf("next=%q ended on %s", next, page)
		}
		do(t, operator, http.MethodGet, api+"/caller", nil, workspace.Header, "initech").is(200, `"role":"write","name":"user-1"`, `"any_workspace":true`)
	}

	refused := func(browser *http.Client, back answer, status int, cause string) {
		t.Helper()
		lacks(t, "an error", back.is(status, cause).body, clientSecret)
		do(t, browser, http.MethodGet, api+"/sessions", nil).is(401)
	}
	for claim, value := range (object{"nonce": "another", "aud": "another", "iss": "https://another.example", "exp": 1_000_000_000, "sub": "", "azp": "another"}) {
		browser, back := signIn(object{"groups": "leads", claim: value}, "")
		refused(browser, back, 502, "ID token")
	}

	p.tellOf(object{"groups": []string{"platform"}, "email": "ops@example.com", "email_verified": "true"})
	operator, _ := signIn(nil, "")
	do(t, operator, http.MethodGet, api+"/caller", nil).is(200, `"role":"write","name":"ops@example.com"`)
	p.tellOf(object{"groups": []string{"platform"}, "sub": "user-2"})
	browser, back := signIn(nil, "")
	refused(browser, back, 502, "UserInfo")

	browser, back = signIn(object{"groups": []string{"chess"}}, "")
	refused(browser, back, 403, "--oidc-group")

	p.vouchFor(object{"groups": "leads"}, must.Get(rsa.GenerateKey(rand.Reader, 2048)))
	refused(browser, do(t, browser, http.MethodGet, begin(browser, ""), nil), 502, "signature")

	p.vouchFor(object{"groups": "leads"}, nil)
	elsewhere := must.Get(url.Parse(begin(newBrowser(), "")))
	refused(browser, do(t, browser, http.MethodGet, elsewhere.String(), nil), 403, "did not begin")
	own := must.Get(url.Parse(begin(browser, ""))).Query()
	refused(browser, do(t, browser, http.MethodGet, elsewhere.String(), nil), 403, "did not begin")
	own.Set("code", elsewhere.Query().Get("code")) // which PKCE ties to the other browser
	refused(browser, do(t, browser, http.MethodGet, p.redirect+"?"+own.Encode(), nil), 502, "refused the code")
	refused(browser, do(t, browser, http.MethodGet, strings.Replace(begin(browser, ""), "code=", "error=access_denied&x=", 1), nil), 403, "access_denied")

	// A browser is taken back to its page, where the dashboard reads the cause.
	denied := strings.Replace(begin(browser, "/inbox"), "code=", "error=access_denied&x=", 1)
	if page := do(t, browser, http.MethodGet, denied, nil, "Accept", "text/html").is(303).header.Get("Location"); page != "/inbox" {
		t.Errorf("a failure ended on %s", page)
	}
	do(t, browser, http.MethodGet, api+"/auth", nil).is(200, `"failure":"the provider answered \"access_denied\""`)
	lacks(t, "a second look", do(t, browser, http.MethodGet, api+"/auth", nil).body, "failure")
	lacks(t, "the log", process.Output(), clientSecret)
}

package access_test

import (
	"net/http"
	"net/http/cookiejar"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func newBrowser() *http.Client {
	return &http.Client{Jar: must.Get(cookiejar.New(nil)), CheckRedirect: stay}
}

func TestCookiesHoldAcrossProcesses(t *testing.T) {
	t.Parallel()
	d := deploy(t, stack.Shared(t))
	one, process := d.api(stack.FreeAddress(t), "--admin-key", initialKey)
	other, _ := d.api(stack.FreeAddress(t), "--sign-in-lifetime", "2s")
	newKey := func(role string) (id, secret string) {
		made := do(t, plain, http.MethodPost, one+"/keys", map[string]string{"name": "a " + role, "role": role}, bearer(initialKey)...).is(200).body
		return gjson.Get(made, "id").Str, gjson.Get(made, "key").Str
	}
	signIn := func(api, key string, headers ...string) *http.Cookie {
		return must.Get(http.ParseSetCookie(do(t, plain, http.MethodPost, api+"/auth/sign-in", nil, bearer(key, headers...)...).is(200, `"caller"`).header.Get("Set-Cookie")))
	}
	ask := func(cookie *http.Cookie, method, address string, headers ...string) answer {
		return do(t, plain, method, address, nil, append(headers, "Cookie", cookie.Name+"="+cookie.Value)...)
	}

	page := do(t, plain, http.MethodGet, one+"/auth", nil).is(200, `{"methods":["key"],"workspaces":[]}`)
	for _, name := range []string{"Content-Security-Policy", "X-Content-Type-Options", "X-Frame-Options", "Referrer-Policy", "Cache-Control"} {
		if page.header.Get(name) == "" {
			t.Errorf("no header %s", name)
		}
	}
	_, sender := newKey("ingest")
	do(t, plain, http.MethodPost, one+"/auth/sign-in", nil, bearer(sender)...).is(403)
	do(t, plain, http.MethodPost, one+"/auth/sign-in", nil, bearer("wrong")...).is(401)

	id, key := newKey("admin")
	cookie := signIn(one, key)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	if behindTLS := signIn(one, key, "X-Forwarded-Proto", "https"); !behindTLS.Secure || behindTLS.Name != "__Host-synapsee" {
		t.Errorf("behind TLS the cookie is %v", behindTLS)
	}
	ask(cookie, http.MethodGet, other+"/auth").is(200, `"name":"a admin"`, `"workspaces":[{"workspace":"default","role":"admin"}]`)
	ask(cookie, http.MethodGet, other+"/sessions", workspace.Header, "acme").is(403)
	ask(cookie, http.MethodGet, other+"/auth", workspace.Header, "acme").is(200, `"workspace":"default"`)
	ask(cookie, http.MethodPost, other+"/auth/sign-in").is(401) // a cookie cannot renew itself
	do(t, plain, http.MethodGet, one+"/sessions", nil, bearer(cookie.Value)...).is(401)

	for _, foreign := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://page.example"}} {
		ask(cookie, http.MethodDelete, one+"/keys/"+id, foreign...).is(403, "origin")
		ask(cookie, http.MethodPost, one+"/auth/sign-out", foreign...).is(403, "origin")
	}

	copied, brief := signIn(one, key), signIn(other, key)
	ask(copied, http.MethodGet, other+"/sessions").is(200)
	if dropped := must.Get(http.ParseSetCookie(ask(copied, http.MethodPost, one+"/auth/sign-out").is(204).header.Get("Set-Cookie"))); dropped.MaxAge >= 0 {
		t.Errorf("signing out sets %v", dropped)
	}
	ask(copied, http.MethodGet, one+"/sessions").is(401)
	soon(t, 401, func() answer { return ask(copied, http.MethodGet, other+"/sessions") })
	soon(t, 401, func() answer { return ask(brief, http.MethodGet, one+"/sessions") })

	ask(cookie, http.MethodDelete, one+"/keys/"+id, "Sec-Fetch-Site", "same-origin", "X-Forwarded-For", "192.0.2.7").is(200)
	ask(cookie, http.MethodGet, one+"/sessions").is(401, "revoked")
	soon(t, 401, func() answer { return ask(cookie, http.MethodGet, other+"/sessions") })
	do(t, plain, http.MethodGet, one+"/audit?action=key.revoke", nil, bearer(initialKey)...).is(200, `"actor":"a admin"`, `"forwarded_for":"192.0.2.7"`)
	lacks(t, "the log", process.Output(), key, initialKey, cookie.Value)
}

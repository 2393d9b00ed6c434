package access_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

const initialKey = "0123456789abcdef-initial-key"

func runKeys(t *testing.T, args ...string) string {
	t.Helper()
	output, ok := stack.Run(t, append([]string{"keys"}, args...)...)
	if !ok {
		t.Fatalf("synapsee keys %s: %s", args[0], output)
	}
	return output
}

func createKey(t *testing.T, args ...string) (key apitypes.NewKey) {
	t.Helper()
	if output := runKeys(t, append([]string{"create", "--json"}, args...)...); json.Unmarshal([]byte(output), &key) != nil {
		t.Fatalf("no key in %s", output)
	}
	return key
}

func fails(t *testing.T, cause string, args ...string) string {
	t.Helper()
	output, ok := stack.Run(t, args...)
	if ok || !strings.Contains(output, cause) || strings.Count(output, "\n") != 1 {
		t.Errorf("synapsee %s printed %q, want a failure with one line that says %q", args[0], output, cause)
	}
	return output
}

func TestKeysFromTheFirstToTheLast(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	sessions := func(headers ...string) answer {
		return do(t, plain, http.MethodGet, s.API+"/api/v1/sessions", nil, headers...)
	}
	sessions().is(200)
	sessions(bearer("meant for another backend")...).is(200)
	sessions(bearer("synk_FROMANOTHERSERVER")...).is(401) // rather than the wrong workspace
	do(t, plain, http.MethodGet, s.API+"/api/v1/auth", nil).is(200, `"methods":[]`, `"role":"admin"`)
	for _, address := range []string{s.API + "/", s.API + "/api/v1/sessions", s.API + "/metrics", s.API + "/v1/traces", s.OTLPHTTP + "/v1/traces"} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			do(t, plain, method, address, struct{}{}, "Host", "rebound.example").is(403, "keys create")
			do(t, plain, method, address, struct{}{}, "Host", "localhost.example").is(403)
			do(t, plain, method, address, struct{}{}, "Origin", "https://page.example").is(403, "origin")
			do(t, plain, method, address, struct{}{}, "Origin", "http://localhost:1").is(403, "origin")
			do(t, plain, method, address, struct{}{}, "Origin", "null").is(403, "origin")
		}
	}
	sessions("Host", "localhost:9", "Origin", "http://localhost:9").is(200) // through a tunnel
	sessions("Host", "[::1]:9").is(200)

	admin := createKey(t, "--data-dir", s.DataDir, "--role", "admin", "--workspace", "acme", "--name", "first")
	soon(t, 401, func() answer { return sessions() })
	do(t, plain, http.MethodPost, s.OTLPHTTP+"/v1/traces", struct{}{}).is(401)
	sessions(bearer(admin.Secret, "Host", "synapsee.example")...).is(200)

	remote := []string{"--server", s.API, "--key", admin.Secret}
	reader := regexp.MustCompile(`(?m)^synk_\w+$`).FindString(runKeys(t, append(remote, "create", "--role", "read")...))
	sessions(bearer(reader)...).is(200)
	fails(t, "needs the role admin", "keys", "create", "--role", "admin", "--server", s.API, "--key", reader)
	fails(t, "names another", append([]string{"keys", "create", "--role", "admin", "--workspace", "other"}, remote...)...)
	fails(t, "one line", append([]string{"keys", "create", "--role", "read", "--name", "a\x1b[2J"}, remote...)...)
	lacks(t, "an error", fails(t, "no key has that id", append([]string{"keys", "revoke", "synk_NOSUCHKEYATALL"}, remote...)...), "NOSUCH")
	runKeys(t, append(remote, "revoke", reader)...)
	sessions(bearer(reader)...).is(401, "revoked")

	log := do(t, plain, http.MethodGet, s.API+"/api/v1/audit?limit=2", nil, bearer(admin.Secret)...).is(200).body
	entry := `","` + auth.KeyID(reader) + `","first","` + admin.ID + `","127.0.0.1"]`
	if got, want := gjson.Get(log, "items.#.[action,target,actor,actor_id,address]").Raw, `[["key.revoke`+entry+`,["key.create`+entry+`]`; got != want {
		t.Errorf("the audit log has %s, want %s", got, want)
	}
	do(t, plain, http.MethodGet, s.API+"/api/v1/audit?cursor="+gjson.Get(log, "next_cursor").Str, nil, bearer(admin.Secret)...).
		is(200, `"detail":"first (admin)","actor":"synapsee keys`, `"next_cursor":""`)
	lacks(t, "the log", s.Output(), admin.Secret, reader)

	s.Stop(syscall.SIGTERM)
	engines := must.Get(localstack.ReadManifest(s.DataDir))
	runKeys(t, "revoke", admin.ID, "--data-dir", s.DataDir)
	if diff := cmp.Diff(engines, must.Get(localstack.ReadManifest(s.DataDir))); diff != "" {
		t.Errorf("the stopped stack lost its addresses:\n%s", diff)
	}
	s.Restart(t, syscall.SIGTERM)
	sessions().is(401)
	sessions(bearer(admin.Secret)...).is(401)
	list := runKeys(t, "list", "--data-dir", s.DataDir)
	if lacks(t, "the list", list, "synk_"); strings.Count(list, "acme") != 2 {
		t.Errorf("the list is\n%s", list)
	}
}

func TestWithoutKeysServicesKeepToLoopback(t *testing.T) {
	t.Parallel()
	d := deploy(t, stack.Shared(t))
	local := func() string { return stack.FreeAddress(t) }
	wide := func() string { return strings.TrimPrefix(local(), "127.0.0.1") }
	graph := "--falkordb-url=" + d.stack.Manifest(t).FalkorDBURL
	for _, args := range [][]string{
		{"api", graph, "--listen", wide()},
		{"gateway", "--otlp-http", wide(), "--otlp-grpc", local()},
		{"gateway", "--otlp-http", local(), "--otlp-grpc", wide()},
		{"up", graph, "--data-dir", t.TempDir(), "--listen", local(), "--otlp-http", local(), "--otlp-grpc", wide()},
	} {
		fails(t, "synapsee keys create", append(args, d.flags()...)...)
	}
	d.gateway("--admin-key", initialKey, "--otlp-grpc", wide())
}

func TestTheInitialKeyIsStoredOnce(t *testing.T) {
	t.Parallel()
	d := deploy(t, stack.Shared(t))
	if output, ok := stack.Run(t, "api", "--admin-key", "hunter2"); ok || !strings.Contains(output, "at least 24") || strings.Contains(output, "hunter2") {
		t.Errorf("a short key gave %s", output)
	}
	start := func() string {
		api, _ := d.api(stack.FreeAddress(t), "--admin-key", initialKey+"\n", "--admin-workspace", "acme")
		return api
	}
	start()
	api := start()
	for _, path := range []string{"/keys", "/audit"} {
		if list := do(t, plain, http.MethodGet, api+path, nil, bearer(initialKey)...).is(200).body; gjson.Get(list, "items.#").Int() != 1 {
			t.Errorf("%s after two starts: %s", path, list)
		}
	}
	do(t, plain, http.MethodDelete, api+"/keys/"+auth.KeyID(initialKey), nil, bearer(initialKey)...).is(200, `"workspace":"acme"`)
	do(t, plain, http.MethodGet, start()+"/keys", nil, bearer(initialKey)...).is(401, "revoked")
}

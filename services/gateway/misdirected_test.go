package gateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
)

func TestMisdirectedRequestsAreNotedWithTheirSender(t *testing.T) {
	t.Parallel()
	r := start(t, Config{}, func(d *Deps) {
		d.Authorize = func(ctx context.Context, key, name string) (string, error) {
			if key != "" {
				return "", workspace.ErrUnauthenticated
			}
			return keyless(ctx, key, name)
		}
	})
	body := eventtest.From{Service: "shop"}.Spans(eventtest.Span(1, 1, 0, "a", 0, 1)).Body
	advice := map[string]string{
		"/":                    "in the path of its signal",
		"/v1/trace":            "in the path of its signal",
		"/v1/traces/v1/traces": "with no path",
		"/api/v1/traces":       "with no path",
		"/nowhere/v1/traces":   "leave that name out",
		"/billing/v1/traces":   "send to another source",
	}
	pathOf := map[string]string{}
	for path := range advice {
		name := "to" + strings.ReplaceAll(path, "/", "-") + "x"
		pathOf[name] = path
		r.post(path, gzipped(body), workspace.Header, name, "Content-Encoding", "gzip", "User-Agent", "OTel-Python/1.4 (x)")
	}
	equal(t, "a stranger's answer", r.post("/v1/trace", body, "Authorization", "wrong").status, http.StatusNotFound)

	spans, envelopes := r.stored("otlp_spans")
	equal(t, "spans and notes", []int{len(spans), len(envelopes)}, []int{0, len(advice)})
	for _, e := range envelopes {
		const sender = `(sent by the service "shop" with "OTel-Python/1.4" at 127.0.0.1)`
		if path := pathOf[e.Workspace]; e.Refused != 1 || !strings.Contains(e.Reason, advice[path]) ||
			!strings.HasSuffix(e.Reason, sender) {
			t.Errorf("%s is noted as %+v", path, e)
		}
	}
}

func TestTheAPIsOwnPostsAreNotMisdirected(t *testing.T) {
	for _, path := range []string{"/api/v1/scores", "/api/v1/sessions/logs", "/api/v1/nothing"} {
		equal(t, path, isMisdirected(httptest.NewRequest(http.MethodPost, path, nil)), false)
	}
}

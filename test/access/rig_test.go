// Package access_test shows, on the real binary, that nobody sees or changes what is not theirs.
package access_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

type answer struct {
	t      *testing.T
	asked  string
	status int
	header http.Header
	body   string
}

var plain = &http.Client{CheckRedirect: stay}

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// do sends body, unless it is nil, as JSON. headers are names and values in turn. Of a stream it reads the start.
func do(t *testing.T, client *http.Client, method, address string, body any, headers ...string) answer {
	t.Helper()
	var content io.Reader
	if body != nil {
		content, headers = bytes.NewReader(must.Get(json.Marshal(body))), append(headers, "Content-Type", "application/json")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	request := must.Get(http.NewRequestWithContext(ctx, method, address, content))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	if stream {
		time.AfterFunc(500*time.Millisecond, cancel)
	}
	text, err := io.ReadAll(response.Body)
	if err != nil && !stream {
		t.Fatal(err)
	}
	return answer{t, method + " " + address, response.StatusCode, response.Header, string(text)}
}

// is expects a status, and a body that holds each text.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	ok := a.status == status
	for _, text := range texts {
		ok = ok && strings.Contains(a.body, text)
	}
	if !ok {
		a.t.Errorf("%s: got %d %.500s, want %d with %q", a.asked, a.status, a.body, status, texts)
	}
	return a
}

func bearer(key string, more ...string) []string {
	return append([]string{"Authorization", "Bearer " + key}, more...)
}

func lacks(t *testing.T, what, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if at := strings.Index(text, secret); at >= 0 {
			t.Errorf("%s shows %q: %.300s", what, secret, text[max(0, at-150):])
		}
	}
}

// deployment is separate services on a stack's engines, with a database, and so with keys, of their own.
type deployment struct {
	t          *testing.T
	stack      *stack.Stack
	clickHouse *url.URL
}

func deploy(t *testing.T, s *stack.Stack) *deployment {
	d := &deployment{t: t, stack: s}
	d.clickHouse = must.Get(url.Parse(s.Manifest(t).ClickHouseURL))
	d.clickHouse.Path = "/" + t.Name()
	return d
}

func (d *deployment) flags() []string {
	return append(d.stack.KafkaFlags(d.t), "--clickhouse-url", d.clickHouse.String())
}

func (d *deployment) api(address string, args ...string) (string, *stack.Process) {
	d.t.Helper()
	args = append([]string{"api", "--listen", address, "--falkordb-url", d.stack.Manifest(d.t).FalkorDBURL, "--log-level", "debug"}, args...)
	process := stack.Start(d.t, nil, append(args, d.flags()...)...)
	process.AwaitReady(d.t, "http://"+address)
	return "http://" + address + "/api/v1", process
}

func (d *deployment) gateway(args ...string) (string, *stack.Process) {
	d.t.Helper()
	address := stack.FreeAddress(d.t)
	args = append([]string{"gateway", "--otlp-http", address, "--otlp-grpc", stack.FreeAddress(d.t), "--log-level", "debug"}, args...)
	process := stack.Start(d.t, nil, append(args, d.flags()...)...)
	process.AwaitReady(d.t, "http://"+address)
	return "http://" + address, process
}

// soon waits for a change to reach a process.
func soon(t *testing.T, status int, ask func() answer) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); ask().status != status && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	ask().is(status)
}

package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
	"github.com/synapsee/synapsee/services/api"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// fixture is an API on the real engines, as one caller sees it.
type fixture struct {
	testing.TB
	deps      api.Deps
	kafka     kafka.Config
	handler   http.Handler
	workspace string
	role      access.Role
}

const roleHeader = "Test-Role"

func newFixture(t testing.TB) fixture {
	t.Helper()
	broker := stacktest.Kafka(t)
	f := fixture{TB: t, workspace: workspace.Default, role: access.Admin}
	f.kafka = kafka.Config{Brokers: []string{broker.Addr}, User: broker.User, Password: broker.Password, SASL: "plain", Partitions: 1}
	f.deps.Sources, f.deps.Masker = must.Get(source.NewSet(source.Config{})), must.Get(mask.New(mask.Config{}))
	f.deps.Store, f.deps.Graph = storetest.Open(t), graphtest.Open(t, graphtest.Config(t))
	f.deps.Kafka = must.Get(kafka.NewAdmin(f.kafka, f.deps.Sources.TopicNames()))
	t.Cleanup(f.deps.Kafka.Close)
	if err := f.deps.Kafka.EnsureTopics(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.deps.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	f.deps.Authenticate = func(r *http.Request) (access.Caller, error) {
		if r.Header.Get(roleHeader) == "" {
			return access.Caller{}, workspace.ErrUnauthenticated
		}
		caller, err := access.Keyless(r)
		caller.Role = access.Role(r.Header.Get(roleHeader))
		caller.AnyWorkspace = caller.Role == access.Admin
		return caller, err
	}
	return f.restarted()
}

// restarted is another process on the same engines.
func (f fixture) restarted() fixture {
	f.handler = must.Get(api.New(api.Config{}, f.deps)).Handler()
	return f
}

func (f fixture) in(t *testing.T, workspace string) fixture {
	f.TB, f.workspace = t, strings.ReplaceAll(workspace, "/", ".")
	return f
}

func (f fixture) as(role access.Role) fixture {
	f.role = role
	return f
}

// load stores recordings, by names such as adk/transfer.
func (f fixture) load(cases ...string) {
	f.Helper()
	for _, name := range cases {
		f.add(parsertest.Named(f, name).Bundles(f, f.workspace)...)
	}
}

// add does to both stores what the pipeline would.
func (f fixture) add(bundles ...*pb.Bundle) {
	f.Helper()
	var units []graph.Unit
	for _, resolved := range storetest.Fill(f, f.deps.Store, bundles...) {
		units = append(units, graph.Unit{Resolved: resolved})
	}
	if err := f.deps.Graph.Write(f.Context(), f.workspace, units); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) summarize(summaries ...store.UnitSummary) {
	f.Helper()
	for i := range summaries {
		summaries[i].Workspace = f.workspace
	}
	if err := f.deps.Store.InsertSummaries(f.Context(), summaries); err != nil {
		f.Fatal(err)
	}
}

// request has a body, unless that is nil, as JSON.
func (f fixture) request(method, path string, body any) *http.Request {
	var content io.Reader
	if body != nil {
		content = bytes.NewReader(must.Get(json.Marshal(body)))
	}
	request := httptest.NewRequestWithContext(f.Context(), method, "/api/v1"+path, content)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(workspace.Header, f.workspace)
	request.Header.Set(roleHeader, string(f.role))
	return request
}

// do checks every JSON answer against the OpenAPI document.
func (f fixture) do(method, path string, body any) *httptest.ResponseRecorder {
	f.Helper()
	request, answer := f.request(method, path, body), httptest.NewRecorder()
	f.handler.ServeHTTP(answer, request)
	if answer.Code == http.StatusOK && answer.Header().Get("Content-Type") == "application/json" {
		f.validate(request, answer.Body.Bytes())
	}
	return answer
}

var document = sync.OnceValue(api.Document)

func (f fixture) validate(request *http.Request, body []byte) {
	f.Helper()
	_, path, _ := strings.Cut(request.Pattern, " ")
	item := document().Paths[path]
	operation := map[string]*huma.Operation{"GET": item.Get, "POST": item.Post, "PUT": item.Put, "PATCH": item.Patch, "DELETE": item.Delete}[request.Method]
	var result huma.ValidateResult
	huma.Validate(document().Components.Schemas, operation.Responses["200"].Content["application/json"].Schema,
		huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, decode[any](f, body), &result)
	for _, err := range result.Errors {
		f.Errorf("%s departs from the OpenAPI document: %.300v", request.URL, err)
	}
}

func decode[T any](f fixture, body []byte) (value T) {
	f.Helper()
	if err := json.Unmarshal(body, &value); err != nil {
		f.Fatalf("%v in %.300s", err, body)
	}
	return value
}

// call expects success.
func call[T any](f fixture, method, path string, body any) T {
	f.Helper()
	answer := f.do(method, path, body)
	if answer.Code/100 != 2 {
		f.Fatalf("%s %s: %d %s", method, path, answer.Code, answer.Body)
	}
	return decode[T](f, answer.Body.Bytes())
}

func get[T any](f fixture, path string) T {
	f.Helper()
	return call[T](f, http.MethodGet, path, nil)
}

// refused expects a problem that names a cause.
func (f fixture) refused(method, path string, body any, status int, cause string) {
	f.Helper()
	answer := f.do(method, path, body)
	if answer.Code != status || answer.Header().Get("Content-Type") != "application/problem+json" || !strings.Contains(answer.Body.String(), cause) {
		f.Errorf("%s %s: got %d %s %.400s, want a problem %d with %q", method, path, answer.Code, answer.Header().Get("Content-Type"), answer.Body, status, cause)
	}
}

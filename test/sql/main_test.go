// Package sql_test queries the views of a real stack, and tries to read past them.
package sql_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

const ownPrices = "model,input,output\nours,0.0375,7\ngpt-4.1,9,11\n"

// rig is a stack with the operator's own prices, and a way into its ClickHouse.
type rig struct {
	*stack.Stack
	store  *store.Store
	url    string
	prices string
	// grafana is the name and the password of a user for the workspace own.
	grafana []string
}

func TestSQL(t *testing.T) {
	r := rig{prices: filepath.Join(t.TempDir(), "prices.csv")}
	must.Succeed(os.WriteFile(r.prices, []byte(ownPrices), 0o600))
	r.Stack = stack.Up(t, "--prices", r.prices)
	r.url = must.Get(localstack.ReadManifest(r.DataDir)).ClickHouseURL
	r.grafana = r.addGrafanaUser(t)
	r.addFlawedUsers(t)
	r.Restart(t, syscall.SIGTERM)
	r.store = must.Get(store.Open(store.Config{URL: r.url}))
	defer r.store.Close()

	t.Run("the views agree with the API", r.testAgreement)
	t.Run("real outcomes follow the setting", r.testOutcomes)
	t.Run("what is gone does not show", r.testGone)
	t.Run("a query stays in its workspace", r.testIsolation)
	t.Run("answers and limits", r.testAnswers)
	t.Run("the command saves and runs queries", r.testCommand)
	t.Run("it is off unless ClickHouse confines it", r.testOff)
}

// try gives the route's status and its answer.
func try(c *stack.Client, query string) (int, string) {
	c.T.Helper()
	body := must.Get(json.Marshal(apitypes.SQLQuery{Query: query}))
	status, answer := c.Do(http.MethodPost, c.API+"/api/v1/sql", "application/json", body)
	return status, string(answer)
}

// rows runs a query that must work, and reads each row into a struct or a map by its columns' names.
func rows[Row any](c *stack.Client, query string) (all []Row) {
	c.T.Helper()
	var result apitypes.SQLResult
	c.Call(http.MethodPost, "/api/v1/sql", apitypes.SQLQuery{Query: query}, &result)
	for _, values := range result.Rows {
		named := map[string]json.RawMessage{}
		for i, value := range values {
			named[result.Columns[i]] = value
		}
		var row Row
		must.Succeed(json.Unmarshal(must.Get(json.Marshal(named)), &row))
		all = append(all, row)
	}
	return all
}

// expect compares a query's rows with their JSON.
func expect(c *stack.Client, query, want string) {
	c.T.Helper()
	var result struct{ Rows json.RawMessage }
	c.Call(http.MethodPost, "/api/v1/sql", apitypes.SQLQuery{Query: query}, &result)
	if string(result.Rows) != want {
		c.T.Errorf("%s\n got %s\nwant %s", query, result.Rows, want)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 1e-7)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// run is one run in a trace of its own, with a call of a model and a call of a tool that fails.
// All are called name. more takes the place of the model's input tokens.
func run(n int, session, name string, more ...any) otlp.Request {
	const operation = "gen_ai.operation.name"
	if len(more) == 0 {
		more = []any{"gen_ai.usage.input_tokens", 1001}
	}
	model := append([]any{operation, "chat", "gen_ai.request.model", name, "gen_ai.usage.output_tokens", 100}, more...)
	return eventtest.From{Service: name}.Spans(
		eventtest.Span(n, 1, 0, "run", 0, 50,
			operation, "invoke_agent", "gen_ai.agent.name", name, "gen_ai.conversation.id", session),
		eventtest.Span(n, 2, 1, "chat", 1, 10, model...),
		eventtest.Failed(eventtest.Span(n, 3, 1, "tool", 11, 20, operation, "execute_tool", "gen_ai.tool.name", name), name),
	)
}

func score(c *stack.Client, session, name string, value any) {
	c.T.Helper()
	item := map[string]any{"session_id": session, "name": name, "value": value, "comment": fmt.Sprint(value)}
	c.Call(http.MethodPost, "/api/v1/scores", map[string]any{"items": []any{item}}, nil)
}

func analyse(c *stack.Client, session string) {
	c.T.Helper()
	c.Call(http.MethodPost, "/api/v1/records", map[string]any{"session_id": session}, nil)
}

// command runs synapsee sql, and gives what it printed on each stream.
func command(c *stack.Client, stdin string, args ...string) (stdout, stderr string, err error) {
	cmd := exec.CommandContext(c.T.Context(), stack.Binary(c.T), append([]string{"sql"}, args...)...)
	var out, failure strings.Builder
	cmd.Env = []string{"SYNAPSEE_SERVER=" + c.API, "SYNAPSEE_WORKSPACE=" + c.Workspace}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &failure
	err = cmd.Run()
	return out.String(), failure.String(), err
}

// addUsers writes a file of ClickHouse's folder users.d, which counts from the next start.
func (r rig) addUsers(name, content string) {
	must.Succeed(os.WriteFile(filepath.Join(r.DataDir, "clickhouse", "users.d", name+".xml"), []byte(content), 0o600))
}

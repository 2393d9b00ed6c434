package mcp_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/test/stack"
)

// TestChecks follows a check from a repository's file to an alert and a coding agent's task.
func TestChecks(t *testing.T) {
	t.Parallel()
	c, told := stack.Shared(t).Client(t), make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer receiver.Close()
	cli(t, c, true, "alerts", "add", "ops", "--webhook-url", receiver.URL, "--problems", "high")
	large := problemstest.Run{Session: "large", Calls: 1, Arguments: `{"amount":740}`}.Request()
	c.Send(large, problemstest.Run{Session: "odd", Calls: 1}.Request())
	c.AwaitIdle()

	dir := t.TempDir()
	file, broken := filepath.Join(dir, "checks.yaml"), filepath.Join(dir, "broken.yaml")
	write(t, dir, "checks.yaml", "- {id: large, title: Large amounts, severity: high, when: call.arguments.amount > 500}\n"+
		"- {rule: loop, severity: off}\n")
	write(t, dir, "broken.yaml", "- {id: fine, when: call.failed}\n- {id: typo, when: call.faled}\n")
	write(t, dir, "run.traces.pb", string(large.Body))
	cli(t, c, true, "analyze", filepath.Join(dir, "run.traces.pb"), "--checks", file).has("Large amounts (high, checks)")
	cli(t, c, false, "analyze", "large", "--checks", file).has("--checks is for OTLP files")
	cli(t, c, false, "checks", "apply", broken).has("broken.yaml:2: when:1:5")
	cli(t, c, true, "checks", "try", "--file", file).has("matches 1 of 2", "cannot be evaluated in 1")
	cli(t, c, true, "checks", "apply", file, "--dry-run").has("check large: would be added")
	cli(t, c, true, "checks").has("No checks")
	cli(t, c, true, "checks", "apply", file).has("check large: added", "rule loop: added")
	cli(t, c, true, "checks", "backfill").has("again: 2, with a match in 1 and an error of a check in 1")
	select {
	case message := <-told:
		reply{t, message}.has("problem.new", "Large amounts")
	case <-time.After(time.Minute):
		t.Error("no alert came")
	}

	a := connect(t, dir, flagsOf(c)...)
	a.call("tasks", args{"action": "pending"}).has("Large amounts")
	a.call("checks", args{"action": "list"}).has("id=large", "sessions=2 matched=1 errors=1", "no such key: amount")
	a.call("get_record", args{"session_id": "odd"}).has("could not be evaluated: check=large")
	a.call("checks", args{"action": "try", "when": "call.tool == 'get_hours'"}).has("matches 2 of 2", "session_id=odd")
	a.refused("checks", args{"action": "save", "id": "any", "when": "call.tol"}).has("when:1:5")
	a.call("checks", args{"action": "save", "id": "any", "when": "true"})
	a.call("checks", args{"action": "backfill"}).has("with a match in 2")
	a.call("checks", args{"action": "set_rule", "id": "crash", "severity": "low", "service": "shop"}).has("low for shop")
	a.call("checks", args{"action": "list_rules"}).has("rule=loop area=error_recovery settings=off")

	write(t, dir, "exported.yaml", cli(t, c, true, "checks", "export").text)
	cli(t, c, true, "checks", "apply", filepath.Join(dir, "exported.yaml"), "--prune").lacks("added", "removed", ": changed")
	cli(t, c, true, "checks", "apply", file, "--prune").has("large: unchanged", "any: removed", "crash for shop: removed")
	a.call("checks", args{"action": "delete", "id": "large"})
	cli(t, c, false, "checks", "remove", "large").has("no such check")
}

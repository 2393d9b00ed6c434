package mcp_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/test/stack"
)

// cli runs a command that must succeed, or fail.
func cli(t *testing.T, c *stack.Client, succeeds bool, arguments ...string) reply {
	t.Helper()
	output, ok := stack.Run(t, append(arguments, flagsOf(c)...)...)
	if t.Logf("synapsee %q\n%s", arguments, output); ok != succeeds {
		t.Fatalf("success: %v", ok)
	}
	return reply{t, output}
}

// TestProblems follows one problem through the MCP server, the commands and an alert.
func TestProblems(t *testing.T) {
	t.Parallel()
	c, told := stack.Shared(t).Client(t), make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer receiver.Close()
	alert := cli(t, c, true, "alerts", "add", "ops", "--webhook-url", receiver.URL, "--problems", "low").has("whsec_").find(`Set (\S+)\.`)
	c.Send(problemstest.Run{Session: "lean", Build: "1"}.Request(), problemstest.Run{Session: "bloated", Build: "2", Bloated: true}.Request())
	c.AwaitIdle()
	dir := t.TempDir()
	write(t, dir, "shop.py", "def vouchers():\n    pass\n")
	a := connect(t, dir, flagsOf(c)...)
	a.call("analyse", args{"session_id": "lean"})
	a.call("analyse", args{"session_id": "bloated"})

	id := a.call("tasks", args{"action": "pending"}).has("status=pending").lacks("No pending").find(`task_id=problem-(\w+)`)
	select {
	case body := <-told:
		reply{t, body}.has(`"problem.new"`, c.API+"/problems/"+id)
	case <-time.After(time.Minute):
		t.Error("the alert told of nothing")
	}
	a.call("get_context", args{"query": "vouchers"}).has("## Related findings", id)
	connect(t, dir, flagsOf(c, "--service", "another")...).call("tasks", args{"action": "pending"}).has("No pending")
	a.call("compare", args{"by": "build", "before": "1", "after": "2"}).has("verdict=inconclusive", "Too few runs")
	a.refused("tasks", args{"action": "update", "task_id": "problem-" + id, "title": "Another"}).has("takes a status")
	a.call("tasks", args{"action": "update", "task_id": "problem-" + id, "status": "done", "build": "2"}).has("is fixed")

	cli(t, c, true, "problems").has(id, "fixed")
	cli(t, c, true, "problems", id).has(problemstest.Bloat)
	cli(t, c, true, "problems", id, "--mark", "dismissed").has("is dismissed")
	cli(t, c, true, "trends", "--by", "agent").has("clerk")
	cli(t, c, true, "compare", "lean", "bloated").has("REGRESSED")
	cli(t, c, false, "compare", "lean", "bloated", "--fail-on-regression", "--json").has(`"verdict":"regressed"`)
	cli(t, c, true, "compare", "--by", "build", "1", "2", "--fail-on-regression").has("INCONCLUSIVE")
	cli(t, c, false, "compare", "--by", "build", "1", "2", "--fail-on-inconclusive")
	cli(t, c, true, "alerts", "test", alert).has("Delivered")
	cli(t, c, true, "alerts", "deliveries", alert).has("problem.new", "delivered")
	cli(t, c, true, "alerts", "list").has(alert, "low")
	cli(t, c, true, "alerts", "remove", alert)
}

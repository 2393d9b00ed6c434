//go:build heavy

package mcp_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// TestTheLoop is docs/tutorial.md, on a copy of the example. All that it knows of the fix comes from the MCP server.
func TestTheLoop(t *testing.T) {
	root, dir, c := parsertest.Root(t), t.TempDir(), stack.Shared(t).Client(t)
	check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	a := connect(t, dir, flagsOf(c)...)
	run := func(build string) (session string, tokens int) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute) // the first run installs Python's packages
		defer cancel()
		agent := exec.CommandContext(ctx, filepath.Join(root, "test/live/env"), "sh", "-c", `cd "$0" && PYTHONPATH= exec python -m examples.helpdesk "$1"`, dir, build)
		// Without the user's own telemetry settings, nothing is sent anywhere but to the stack.
		agent.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
			return strings.HasPrefix(variable, "OTEL_") || strings.HasPrefix(variable, "LANGSMITH_") || strings.HasPrefix(variable, "LANGCHAIN_")
		}),
			"OTEL_EXPORTER_OTLP_ENDPOINT="+c.OTLPHTTP, "OTEL_EXPORTER_OTLP_HEADERS=synapsee-workspace="+c.Workspace)
		output, err := agent.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		printed := reply{t, string(output)}.has("Order A-17 has shipped.")
		tokens, err = strconv.Atoi(printed.find(`(\d+) input tokens`))
		check(t, err)
		c.AwaitIdle()
		return printed.find(`session (\S+):`), tokens
	}

	first, before := run("1.0")
	promised := a.call("analyse", args{"session_id": first}).has("Findings: 1,", "area=prompt_redundancy", "outcome completed").find(`(\d+) in this run`)
	task := a.call("session_init", args{"agent_id": "tutor"}).has("Winter sale").find(`task_id=(problem-\w+)`)
	a.call("tasks", args{"action": "update", "task_id": task, "status": "in_progress"}).has("acknowledged")
	remove := a.call("tasks", args{"action": "get", "task_id": task}).find("(?s)```text\n(.*?\n)```")

	heading, _, _ := strings.Cut(remove, "\n")
	file := a.call("search", args{"query": heading}).find(`(examples/helpdesk/\S+\.md)`)
	prompt, err := os.ReadFile(filepath.Join(dir, file))
	if check(t, err); strings.Count(string(prompt), remove) != 1 {
		t.Fatalf("the brief's text is not in %s exactly once:\n%s", file, remove)
	}
	write(t, dir, file, strings.Replace(string(prompt), remove, "", 1))
	a.call("tasks", args{"action": "update", "task_id": task, "status": "completed", "outcome": "Removed the winter sale."}).has("is fixed", "Waiting for 1")

	second, after := run("1.1")
	a.call("analyse", args{"session_id": second}).has("No findings", "outcome completed")
	// The model counted these tokens from the requests that it got.
	a.call("compare", args{"before": first, "after": second}).has("verdict=improved", "after: runs=1 completed=1", "\nfixed severity",
		fmt.Sprintf("input tokens per run: %d -> %d", before, after), fmt.Sprintf("estimated %s input tokens a run, measured %d ", promised, before-after)).
		lacks("\nnew ", "\nremaining ", "unknown")
	if after > before*2/3 {
		t.Errorf("the trim took %d tokens only to %d", before, after)
	}
	a.call("problems", nil).has("status=verified", "sessions=1", "builds=1.0")
	a.call("tasks", args{"action": "pending"}).has("No pending tasks.")
	cli(t, c, true, "compare", first, second, "--fail-on-regression").has("IMPROVED")
}

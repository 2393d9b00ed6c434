package mcp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/stack"
)

const origin, ann, bob = "git@example.com:acme/desk.git", "ann@example.com", "bob@example.com"

func TestWorkingSession(t *testing.T) {
	server := stack.Shared(t).Client(t)
	dir := repository(t, origin, ann)
	a := connect(t, filepath.Join(dir, "desk"), flagsOf(server)...)
	me := args{"agent_id": "coder"}

	a.call("session_init", me).has("name: support-desk", "language: Python", "framework: LangGraph", "scale: micro", "## Guidance", "branch: trunk", "Add the billing agent").lacks("Unknown")
	a.call("session_init", me).has("Unchanged").lacks("##")

	task := a.call("tasks", args{"action": "create", "title": "Retry refunds", "priority": "high"}).find(`task_id=(\S+)`)
	rule := a.call("rules", args{"action": "add", "content": "Money is kept in cents", "scope": "desk/"}).find(`rule_id=(\S+)`)
	a.call("rules", args{"action": "add", "content": "Pages load no fonts", "scope": "web"})
	memory := a.call("memory", args{"action": "save", "episode_type": "failure", "content": "Refunding twice double-charged", "tags": []string{"billing"}}).find(`memory_id=(\S+)`)
	write(t, dir, "desk/new.py", "x = 1\n")
	a.call("session_init", me).has("Retry refunds", "Money is kept in cents", "?? desk/new.py").lacks("## Project", "## Guidance")
	a.call("session_init", nil).has("## Project")
	a.call("session_init", nil).has("## Project")

	a.call("get_context", args{"query": "issue_refund"}).has("Money is kept in cents", "double-charged").lacks("fonts", "Unknown")
	a.call("memory", args{"action": "recall", "content": "refund", "tags": []string{"billing"}}).has(memory)
	a.call("memory", args{"action": "recall", "episode_type": "decision"}).has("No memory")

	// A crash loses nothing that was saved.
	a.call("tasks", args{"action": "update", "task_id": task, "status": "in_progress"})
	a.call("tasks", args{"action": "save_state", "agent_id": "coder", "state": args{"step": 3}})
	check(t, a.process.Process.Kill())
	a = connect(t, dir, flagsOf(server)...)
	a.call("session_init", me).has(`{"step":3}`, "status=in_progress")
	a.call("session_init", args{"agent_id": "reviewer"}).lacks("step")

	// A colleague's clone shares the project, but not what is personal. Other projects and workspaces share nothing.
	colleague := connect(t, repository(t, "https://example.com/acme/desk", bob), flagsOf(server)...)
	colleague.call("session_init", me).has("Retry refunds", "Money is kept in cents").lacks("step")
	connect(t, repository(t, "git@example.com:acme/other.git", ann), flagsOf(server)...).call("session_init", me).lacks("Retry refunds", "cents", "step")
	connect(t, dir, flagsOf(stack.Shared(t).Client(t))...).call("session_init", me).lacks("Retry refunds", "cents", "step")

	a.call("tasks", args{"action": "update", "task_id": task, "status": "done", "outcome": "Retried once"})
	a.call("tasks", args{"action": "pending"}).has("No pending tasks")
	a.call("tasks", args{"action": "get", "task_id": task}).has("status=completed", "Retry refunds", "Retried once")
	a.call("rules", args{"action": "remove", "rule_id": rule})
	a.call("rules", args{"action": "list"}).has("fonts").lacks("cents")
	a.call("memory", args{"action": "forget", "memory_id": memory})
	a.call("memory", args{"action": "recall"}).has("No memory")

	a.call("end_session", args{"agent_id": "coder", "summary": "Refunds now retry"})
	a.call("session_init", me).has("## Project", "Refunds now retry").lacks("step")
	a.call("session_init", args{"agent_id": "reviewer"}).has("Refunds now retry")
	colleague.call("session_init", nil).lacks("Refunds now retry")

	a.refused("tasks", args{"action": "update", "task_id": "task-none", "status": "done"}).has("not found")
	a.refused("tasks", args{"action": "create"}).has("needs title")
	a.refused("tasks", args{"action": "dance"}).has("save_state")
}

func TestLongBriefingComesInPages(t *testing.T) {
	a := connect(t, repository(t, origin, ann), flagsOf(stack.Shared(t).Client(t))...)
	state := strings.Repeat("a step, ", 4000) + "the end"
	a.call("tasks", args{"action": "save_state", "agent_id": "coder", "state": state})
	a.call("session_init", args{"agent_id": "coder"})
	// The state was not read to its end, so it does not count as known.
	whole, pages := a.all("session_init", args{"agent_id": "coder"})
	if whole.has(state).lacks("## Project"); pages < 3 {
		t.Errorf("%d pages", pages)
	}
	a.call("session_init", args{"agent_id": "coder"}).lacks("##")
}

func TestWithoutAServer(t *testing.T) {
	dir := repository(t, origin, ann)
	a := connect(t, dir, "--server", stack.FreeAddress(t))

	a.call("session_init", nil).has("scale: micro", "branch: trunk", "Unknown: pending tasks", "unreachable").lacks("None.")
	a.call("get_context", args{"query": "issue_refund", "intent": "debug"}).has(
		"## desk/billing.py:9-11 function issue_refund", "desk/billing.py:15 [call in handle]", "desk/billing.py:6 [function post]",
		"desk/billing.py:7 [raises in post]", "desk/billing.py:16 [catches in handle]", "unreachable")
	a.call("get_context", args{"query": "send the customer's money back sooner", "mode": "intent"}).find(`^## \S+ function (issue_refund)`)
	a.call("search", args{"query": "post", "kind": "call"}).has("Matches: 1", "desk/billing.py:11")
	a.call("search", args{"query": "DATABASE"}).has("postgres://").lacks("s3cr3t")
	a.call("get_context", args{"query": "DATABASE"}).has("postgres://").lacks("s3cr3t")

	var code strings.Builder
	for i := range 500 {
		fmt.Fprintf(&code, "export function step%d(): void {}\n", i)
	}
	write(t, dir, "steps.ts", code.String())
	write(t, dir, "private.ts", "function stepAside() {}")
	write(t, dir, ".gitignore", "private.ts")
	whole, pages := a.all("search", args{"query": "step", "kind": "function"})
	if found := strings.Count(whole.text, "[function step"); found != 500 || pages < 2 {
		t.Errorf("%d functions on %d pages", found, pages)
	}

	a.refused("tasks", args{"action": "pending"}).has("unreachable")
	a.refused("memory", args{"action": "save", "content": "x"}).has("unreachable")
	a.refused("rules", args{"action": "list"}).has("unreachable")
	a.refused("end_session", args{"agent_id": "coder", "summary": "x"}).has("not saved", "unreachable")
	a.refused("list_sessions", nil).has("unreachable")
	check(t, a.session.Close()) // which fails unless the command exits cleanly
}

// Package mcp_test drives `synapsee mcp` with the official SDK's client, over the real binary's stdio.
package mcp_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// agent is a coding agent's connection.
type agent struct {
	*testing.T
	session *mcp.ClientSession
	process *exec.Cmd
}

// connect starts the command in a folder.
func connect(t *testing.T, dir string, flags ...string) agent {
	t.Helper()
	process := exec.Command(stack.Binary(t), append([]string{"mcp"}, flags...)...)
	process.Dir, process.Stderr = dir, os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: process}, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return agent{t, session, process}
}

func flagsOf(c *stack.Client, more ...string) []string {
	return append([]string{"--server", c.API, "--workspace", c.Workspace}, more...)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type args = map[string]any

// A reply is a tool's text.
type reply struct {
	*testing.T
	text string
}

func (a agent) expect(failure bool, tool string, arguments args) reply {
	a.Helper()
	result, err := a.session.CallTool(a.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	check(a.T, err)
	text := result.Content[0].(*mcp.TextContent).Text
	asked, _ := json.Marshal(arguments)
	if testing.Verbose() {
		a.Logf("%s %.200s\n%.2500s", tool, asked, text)
	}
	if result.IsError != failure || len(text) > tools.Budget {
		a.Fatalf("%s %.200s: error=%v, %d bytes:\n%s", tool, asked, result.IsError, len(text), text)
	}
	return reply{a.T, text}
}

func (a agent) call(tool string, arguments args) reply {
	a.Helper()
	return a.expect(false, tool, arguments)
}

func (a agent) refused(tool string, arguments args) reply {
	a.Helper()
	return a.expect(true, tool, arguments)
}

// all joins the pages of a reply.
func (a agent) all(tool string, arguments args) (whole reply, pages int) {
	a.Helper()
	whole.T = a.T
	for pages = 1; pages < 100; pages++ {
		page := a.call(tool, arguments)
		body := tools.WithoutCursor(page.text)
		if whole.text += body; body == page.text {
			return whole, pages
		}
		arguments["cursor"] = page.find(`cursor="(.*)"\]$`)
	}
	a.Fatalf("%s has no last page", tool)
	return whole, pages
}

func (r reply) has(parts ...string) reply {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.Errorf("%q is not in:\n%.4000s", part, r.text)
		}
	}
	return r
}

func (r reply) lacks(parts ...string) reply {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(r.text, part) {
			r.Errorf("%q is in:\n%.4000s", part, r.text)
		}
	}
	return r
}

// find gives the first group of a pattern.
func (r reply) find(pattern string) string {
	r.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(r.text)
	if found == nil {
		r.Fatalf("%s is not in:\n%.4000s", pattern, r.text)
	}
	return found[1]
}

const billing = `from langgraph.graph import StateGraph

SYSTEM_PROMPT = "You are the billing agent."
DATABASE = "postgres://app:s3cr3tpassw0rd@db/app"

def post(amount):
    raise ValueError("the ledger is closed")

def issue_refund(order):
    """Sends the money back."""
    return post(-order.total)

def handle(order):
    try:
        issue_refund(order)
    except ValueError:
        pass
`

// repository makes a clone of a small project, with one commit.
func repository(t *testing.T, origin, email string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "pyproject.toml", "[project]\nname = \"support-desk\"\n")
	write(t, dir, "desk/billing.py", billing)
	for _, command := range [][]string{
		{"init", "-q", "-b", "trunk"}, {"config", "user.email", email}, {"config", "user.name", "Test"}, {"remote", "add", "origin", origin},
		{"add", "."}, {"commit", "-q", "--no-gpg-sign", "-m", "Add the billing agent"},
	} {
		check(t, exec.Command("git", append([]string{"-C", dir}, command...)...).Run())
	}
	return dir
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

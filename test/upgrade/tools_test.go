package upgrade_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/proxy"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMCPToolsRemain(t *testing.T) {
	check(t, compareTools(listTools(t, releaseBinary(t)), listTools(t, stack.Binary(t))).err())
}

func TestChangedMCPToolsAreNoticed(t *testing.T) {
	released := listTools(t, releaseBinary(t))
	changed := listTools(t, releaseBinary(t))
	delete(changed, "get_span")
	delete(changed["search"].Properties, "kind")
	changed["session_init"].Required = []string{"agent_id"}
	changed["memory"].Properties["action"].Enum = []any{"save", "recall"}

	r := compareTools(released, changed)
	r.expect(t, "get_span: is gone")
	r.expect(t, "search.kind: is gone")
	r.expect(t, "session_init.agent_id: is newly required")
	r.expect(t, "memory.action: has lost the value forget")
}

// listTools gives the arguments of each tool of the MCP server.
func listTools(t *testing.T, binary string) map[string]*schema {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	noServer := "http://" + proxy.Start(t, "", nil).Addr
	command := exec.Command(binary, "mcp", "--dir", t.TempDir(), "--server", noServer)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	check(t, err)
	defer session.Close()
	tools := map[string]*schema{}
	for tool, err := range session.Tools(ctx, nil) {
		check(t, err)
		tools[tool.Name] = parse[*schema](t, string(must.Get(json.Marshal(tool.InputSchema))))
	}
	return tools
}

func compareTools(released, today map[string]*schema) (r report) {
	for name, arguments := range released {
		schemaCheck{report: &r, input: true}.compare(name, arguments, today[name])
	}
	return r
}

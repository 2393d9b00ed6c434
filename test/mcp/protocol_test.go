package mcp_test

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/synapsee/synapsee/test/stack"
)

func TestWhatTheServerPromises(t *testing.T) {
	a := connect(t, t.TempDir(), "--server", "http://"+stack.FreeAddress(t))
	// Claude Code cuts instructions and descriptions at 2 KB, and model APIs take only such names, with its prefix.
	const longest = 2048
	name := regexp.MustCompile(`^[a-z_]{1,49}$`)
	server := a.session.InitializeResult()
	if diff := cmp.Diff(&mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}}, server.Capabilities); diff != "" || len(server.Instructions) > longest {
		t.Error(diff, len(server.Instructions))
	}
	destructive := map[string]bool{}
	for tool, err := range a.session.Tools(t.Context(), nil) {
		check(t, err)
		if !name.MatchString(tool.Name) || len(tool.Description) > longest || tool.InputSchema.(args)["type"] != "object" {
			t.Errorf("got %+v", tool)
		}
		if !tool.Annotations.ReadOnlyHint {
			destructive[tool.Name] = *tool.Annotations.DestructiveHint
		}
	}
	if diff := cmp.Diff(map[string]bool{"analyse": false, "submit_review": false, "cases": true, "checks": true, "memory": true, "tasks": true, "rules": true, "score": true, "end_session": true}, destructive); diff != "" {
		t.Error(diff)
	}
	// An unknown tool is an error of the protocol; wrong arguments are a result, which the model sees.
	if _, err := a.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "nonesuch"}); err == nil {
		t.Error("an unknown tool was called")
	}
	a.refused("search", args{"query": 1}).has("search takes")
}

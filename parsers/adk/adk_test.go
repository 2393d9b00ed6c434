package adk_test

import (
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
)

func TestAToolThatReturnsAnError(t *testing.T) {
	for result, want := range map[string]string{
		`{"status": "error", "error_message": "no such city"}`: "no such city",
		`{"error": "timeout"}`:                                 "timeout",
		`{"isError": true, "message": "denied"}`:               "denied",
		`{"error": null, "result": "no error was found"}`:      "",
	} {
		for _, key := range []string{"gcp.vertex.agent.tool_response", "gen_ai.tool.call.result"} {
			facts, content := parsertest.Parse(t, parsertest.Event{ID: 1, Scope: "gcp.vertex.agent", Name: "execute_tool t", Attrs: parsertest.Attrs{key: result}})
			if facts.Failed != (want != "") || content.Error != want {
				t.Errorf("%s in %s: failed %v with %q, want %q", result, key, facts.Failed, content.Error, want)
			}
		}
	}
}

package codex_test

import (
	"testing"

	"github.com/synapsee/synapsee/parsers/codex"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

type attrs = parsertest.Attrs

func logged(ms int, name string, more attrs) parsertest.Event {
	more["event.name"], more["conversation.id"], more["model"] = "codex."+name, "c", "gpt-5"
	return parsertest.Event{Log: true, Scope: "codex_otel.log_only", Name: "event lib.rs:1", Start: ms, Attrs: more}
}

func completed(ms, input, output int) parsertest.Event {
	return logged(ms, "sse_event",
		attrs{"event.kind": "response.completed", "input_token_count": input, "output_token_count": output})
}

func TestAWarmUpIsNoCallAndASlowOneComesBeforeItsTools(t *testing.T) {
	parsertest.Expect(t, `
		run codex: asked ‹Hello›, said ‹Done.›
		  model gpt-5, 9000 in, 20 out
		  tool shell: gave ‹Exit code 0›
		  model gpt-5, 9100 in, 5 out: said ‹Done.›`,
		logged(0, "websocket_request", attrs{"duration_ms": 1}), completed(400, 8000, 0),
		logged(1000, "user_prompt", attrs{"prompt": "Hello"}),
		logged(1010, "websocket_request", attrs{"duration_ms": 1}),
		logged(5000, "tool_result", attrs{"tool_name": "shell", "output": "Exit code: 0\nWall time: 0 seconds\nOutput:\n"}),
		completed(9000, 9000, 20),
		logged(9010, "websocket_request", attrs{"duration_ms": 1}),
		logged(14_990, "agent_response", attrs{"response": "Done."}), completed(15_000, 9100, 5),
	)
}

func TestOutcomesOfTools(t *testing.T) {
	result := func(ms int, id, output string) parsertest.Event {
		return logged(ms, "tool_result", attrs{"tool_name": "shell", "call_id": id, "success": "true", "output": output})
	}
	parsertest.Expect(t, `
		run codex
		  tool shell [failed]: gave ‹Exit code 2 no›
		  tool shell: gave ‹Process exited with code 1›
		  tool shell: gave ‹Wall time: 1 Process running with sessio…›
		  tool shell [failed]: gave ‹rejected›, error ‹denied by user›
		  tool mcp__shop__refund`,
		result(1, "a", `{"output":"no","metadata":{"exit_code":2}}`),
		result(2, "b", "Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1"),
		result(3, "c", "Wall time: 1\nProcess running with session ID 7\nOutput:\n"),
		logged(4, "tool_decision", attrs{"tool_name": "shell", "call_id": "d", "decision": "denied", "source": "User"}),
		result(5, "d", "rejected"),
		logged(6, "tool_result", attrs{"tool_name": "refund", "tool_namespace": "mcp__shop"}),
	)
}

func TestAPatchNamesItsFirstFile(t *testing.T) {
	patch := "*** Begin Patch\n*** Update File: a.go\n@@\n-old\n+new\n*** Add File: b.go\n+other\n*** End Patch"
	want := parse.FileUse{Path: "a.go", Action: parse.FileEdited, Text: "new\n", Replaced: "old\n"}
	if got := (codex.Parser{}).FileUse("apply_patch", patch, ""); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

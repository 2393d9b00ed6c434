package geminicli_test

import (
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
)

type attrs = parsertest.Attrs

func logged(ms int, name string, more attrs) parsertest.Event {
	more["session.id"] = "s"
	if more["prompt_id"] == nil {
		more["prompt_id"] = "s########0"
	}
	return parsertest.Event{Log: true, Scope: "gemini-cli", Name: "gemini_cli." + name, Start: ms, Attrs: more}
}

func call(start, end int, role, asked, answered string) []parsertest.Event {
	return []parsertest.Event{
		logged(start, "api_request", attrs{
			"model": asked, "role": role, "request_text": `[{"role":"user","parts":[{"text":"Hello"}]}]`,
		}),
		logged(end, "api_response", attrs{
			"model": answered, "role": role, "duration_ms": end - start, "input_token_count": 100,
			"output_token_count": 10, "cached_content_token_count": 30, "thoughts_token_count": 30,
			"response_text": `{"candidates":[{"content":{"parts":[{"text":"Hi."}]}}]}`,
		}),
	}
}

func TestARoutersCallOnlyCostsAndAnAliasKeepsItsPrompt(t *testing.T) {
	events := append(call(10, 500, "utility_router", "lite", "lite"), call(510, 3000, "main", "flash-latest", "flash")...)
	parsertest.Expect(t, `
		run gemini-cli: asked ‹Hello›
		  model lite, 100 in, 40 out, 30 cache read, 30 reasoning
		  model flash, 100 in, 40 out, 30 cache read, 30 reasoning: asked ‹Hello›, said ‹Hi.›`,
		append(events, logged(0, "user_prompt", attrs{"prompt": "Hello"}))...)
}

func TestADeniedCallAndASubagentThatGivesUp(t *testing.T) {
	parsertest.Expect(t, `
		composition (unnamed): gemini-cli, scout
		run gemini-cli: asked ‹Go›
		  tool write_file [failed]
		  tool scout
		  delegation scout
		  run scout [failed]: error ‹the subagent ended with MAX_TURNS›
		    tool glob
		    reply gemini-cli [failed]`,
		logged(0, "user_prompt", attrs{"prompt": "Go"}),
		logged(10, "tool_call", attrs{"function_name": "write_file", "decision": "reject", "success": false}),
		logged(20, "agent.start", attrs{"agent_id": "a1", "agent_name": "scout"}),
		logged(30, "tool_call", attrs{"function_name": "glob", "prompt_id": "a1#0", "success": true}),
		logged(40, "agent.finish", attrs{"agent_id": "a1", "agent_name": "scout", "terminate_reason": "MAX_TURNS"}),
		logged(50, "tool_call", attrs{"function_name": "scout", "duration_ms": 35, "metadata": `{"agentId":"a1"}`}),
	)
}

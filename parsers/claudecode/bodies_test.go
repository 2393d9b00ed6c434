package claudecode_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func log(name string, at int, attrs parsertest.Attrs) parsertest.Event {
	attrs["session.id"] = "s"
	return parsertest.Event{Log: true, Scope: "com.anthropic.claude_code.events", Body: "claude_code." + name, Start: at, Attrs: attrs}
}

func TestARequestBodyJoinsItsCall(t *testing.T) {
	body := func(at int, model, text string) parsertest.Event {
		return log("api_request_body", at, parsertest.Attrs{"model": model, "body": `{"messages":[{"role":"user","content":"` + text + `"}]}`})
	}
	call := func(start, end int, model, id string) parsertest.Event {
		return log("api_request", end, parsertest.Attrs{"model": model, "request_id": id, "duration_ms": end - start})
	}
	parsertest.Expect(t, `
		run main
		  model big, 0 in, 0 out: asked ‹one›
		  model small, 0 in, 0 out: asked ‹title›
		  model big, 0 in, 0 out: asked ‹two›
		  model big, 0 in, 0 out: asked ‹three›`,
		body(0, "big", "one"), body(9, "small", "title"), call(10, 200, "big", "r1"), call(30, 100, "small", "r2"),
		body(210, "big", "two"), call(215, 300, "big", "r3"),
		body(400, "big", "a request that the user cancelled"), body(5000, "big", "three"), call(5001, 6000, "big", "r4"))
}

func TestABodyThatWasCutShort(t *testing.T) {
	const body = `{"messages":[{"role":"user","content":"Hi"}],"system":[{"type":"text","text":"Be brief."}],"tools":[{"name":"Bash"},{"name":"Re` +
		"\n\n[TRUNCATED - Content exceeds 60KB limit]"
	_, got := parsertest.Parse(t, log("api_request_body", 0, parsertest.Attrs{"body": body, "body_truncated": "true"}))
	// Some of the tools would pass for all of them.
	want := parse.Content{Input: []parse.Message{{Role: "system", Text: "Be brief."}, {Role: "user", Text: "Hi"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

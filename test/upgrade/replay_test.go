package upgrade_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// The release reads these recordings wrongly.
const (
	indexed = "support-llamaindex-handoff-retrieval-001"
	managed = "support-smolagents-managed-agents-001"
	strands = "support-strands-agent-tool-001"
)

func TestReplayCorrectsReleasedRunsAndKeepsWhatPeopleWrote(t *testing.T) {
	today := stack.Binary(t)
	s := newServer(t)
	s.start(releaseBinary(t), "--analyze-after=1s")
	c := s.admin("team")
	for _, name := range []string{"llamaindex/handoff-retrieval", "smolagents/managed-agents", "genai/strands-agent-tool"} {
		for _, request := range parsertest.Named(t, name).Requests(t) {
			c.send(export{"traces", "application/x-protobuf", request.Body})
		}
	}
	c.awaitAnalysed()
	s.expect("the release's count of model calls", c.get("/sessions/"+indexed).Get("model_calls").Int(), int64(15))

	c.post("/sessions/batch", object{
		"ids": []string{indexed, managed}, "status": "in-progress", "flagged": true, "assignee": "ann",
		"add_labels": []string{"refunds"},
	})
	c.post("/sessions/"+indexed+"/notes", object{"text": "Called the customer."})
	record := c.get("/records?session=" + managed).Get("items.0")
	problem := "/problems/" + record.Get("findings.0.fingerprint").Str
	c.call(http.MethodPatch, problem, object{"status": "dismissed", "note": "It does have that tool."})
	written := func() (all []string) {
		for _, id := range []string{indexed, managed, strands} {
			all = append(all, c.get("/sessions/"+id).Get("[name,status,flagged,assignee,labels,notes]").Raw,
				c.get("/sessions/"+id+"/notes").Get("items.#.text").Raw)
		}
		return append(all, c.get(problem).Get("[status,note]").Raw,
			c.get("/records/"+record.Get("id").Str).Get("findings.#.title").Raw)
	}
	before := written()
	s.stop()

	s.start(today, "--analyze-after=1s")
	run(t, today, "replay", "--data-dir", s.DataDir)
	c.awaitIdle()
	s.expect("what people wrote", written(), before)

	agents := []string{"billing", "orders", "triage"}
	for _, id := range []string{indexed, managed, strands} {
		s.expect("the agents of "+id, c.values("/sessions/"+id, "agents"), agents)
	}
	s.expect("the agents to filter by", c.values("/filters", "agents"), agents)
	s.expect("the agents in the graph", slices.Compact(slices.Sorted(slices.Values(
		c.values("/network", `nodes.#(kind=="agent")#.name`)))), agents)
	s.expect("model calls and retrievals", c.get("/sessions/"+indexed).Get("[model_calls,retrievals]").Raw, "[7,1]")
	s.expect("measured prompts", c.get("/sessions/"+indexed+"/context").Get("calls.#.agent").Raw,
		`["triage","orders","orders","orders","billing","billing","billing"]`)
	s.expect("Strands' notices", c.values("/sessions/"+strands, "notices.#.kind"), []string{"library_version"})
	s.expect("Strands' first request", c.get("/sessions/"+strands+"/conversation").Get(`items.#(kind=="user").text`).Str,
		"Where is my order A-1042?")

	// Records never change, so the findings are corrected by a new one.
	c.post("/records", object{"session_id": managed, "rules_only": true})
	s.expect("the latest findings", c.values("/records?latest=true&session="+managed, "items.0.findings.#.title"), []string{
		"billing reports success after issue_refund failed", "triage promises to send email, which it cannot do",
	})
}

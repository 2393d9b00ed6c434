package mcp_test

import (
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestFindings(t *testing.T) {
	server := stack.Shared(t).Client(t)
	a := connect(t, t.TempDir(), flagsOf(server)...)
	server.Send(parsertest.Named(t, "langgraph/react-openinference").Requests(t)...)
	server.AwaitIdle()
	clean := args{"session_id": a.call("list_sessions", nil).has("analysis=not_analysed").lacks("findings").find(`session_id=(\S+)`)}
	a.call("get_record", clean).has("Not analysed").lacks("No findings")
	a.call("list_records", nil).has("No record")

	a.call("analyse", clean).has("No findings in the")
	a.call("get_record", clean).has("No findings in the").lacks("Not analysed")
	a.call("get_session", clean).has("analysis=analysed", "findings=none")

	server.Send(parsertest.Named(t, "claudecode/errors").Requests(t)...)
	server.AwaitIdle()
	faulty := a.call("list_sessions", args{"has_errors": true}).find(`session_id=(\S+).*runtime=claude`)
	made := a.call("analyse", args{"session_id": faulty}).has("Findings: ", "  fix: ")
	record, trace, span := made.find(`record_id=(\S+)`), made.find(`evidence: trace_id=(\S+)`), made.find(`evidence: \S+ span_id=(\S+)`)
	a.call("get_record", args{"record_id": record}).has(span)
	a.call("list_records", args{"severity": "low"}).has(record).lacks("No findings")
	a.call("get_evidence", args{"record_id": record}).has("span_id=" + span)
	a.call("get_span", args{"record_id": record, "trace_id": trace, "span_id": span}).has("source=evidence")

	a.refused("get_record", nil).has("either")
	a.refused("get_record", args{"session_id": "nobody"}).has("HTTP 404")
	a.refused("analyse", nil).has("either")
}

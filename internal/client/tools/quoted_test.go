package tools

import (
	"fmt"
	"testing"
)

func TestQuoted(t *testing.T) {
	reply := Pairs("session_id", `a "b"`, "trace_id", "t1") + "\n" + Pairs("record_id", "r1", "trace_id", "t1")
	for call, want := range map[[2]string]string{
		{"search_runs", `{"query":"x"}`}:              `["a \"b\""] ["t1"] ["r1"]`,
		{"get_conversation", `{"session_id":"name"}`}: `["name" "a \"b\""] ["t1"] ["r1"]`,
		{"list_sessions", `{}`}:                       `[] [] []`,
		{"list_sessions", `{"user":"ann"}`}:           `["a \"b\""] ["t1"] ["r1"]`,
		{"list_records", `{"session_id":"s"}`}:        `["s"] [] []`,
		{"problems", `{"problem_id":"p"}`}:            `["a \"b\""] ["t1"] ["r1"]`,
	} {
		var q Quoted
		q.Add(call[0], call[1], reply)
		if got := fmt.Sprintf("%q %q %q", q.Sessions, q.Traces, q.Records); got != want {
			t.Errorf("%s: got %s, want %s", call, got, want)
		}
	}
}

package sql_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

func (r rig) testAnswers(t *testing.T) {
	c := r.Client(t)
	for query, want := range map[string]string{
		"SELECT 9007199254740993, 0 / 0, NULL, '?', [1], map('a', 1), unhex('ff');": `[[9007199254740993,null,null,"?",[1],{"a":1},"�"]]`,
		"SELECT toDateTime(0, 'Asia/Tokyo') -- a comment":                           `[["1970-01-01T00:00:00Z"]]`,
		"SELECT 'it''s SETTINGS' AS `SETTINGS a`, 1 AS settings":                    `[["it's SETTINGS",1]]`,
		"SELECT 'Code: 1. no error'":                                                `[["Code: 1. no error"]]`,
		"SELECT count() FROM (SELECT DISTINCT number FROM numbers(1100000))":        `[[1100000]]`,
		"SELECT 1 WHERE 0": `[]`,
		"SHOW TABLES":      `[["calls"],["findings"],["scores"],["sessions"],["status"]]`,
	} {
		expect(c, query, want)
	}
	for query, want := range map[string]struct {
		rows      int
		truncated bool
	}{
		"SELECT * FROM numbers(10000)":                          {10_000, false},
		"SELECT * FROM numbers(1e15)":                           {10_000, true},
		"SELECT repeat('x', 1000000) FROM numbers(20) LIMIT 20": {16, true},
	} {
		var result apitypes.SQLResult
		c.Call(http.MethodPost, "/api/v1/sql", apitypes.SQLQuery{Query: query}, &result)
		if len(result.Rows) != want.rows || result.Truncated != want.truncated {
			t.Errorf("%s: %d rows, truncated %v", query, len(result.Rows), result.Truncated)
		}
	}
	for query, want := range map[string]string{
		"SELEC 1":                        "Syntax error",
		"SELEC 1 SETTINGS a = 1":         "Syntax error",
		"SELECT 1; SELECT 2":             "Multi-statements",
		"SELECT cost FROM calls":         "Unknown expression identifier `cost`",
		"SELECT * FROM synapsee.calls":   "can only select from the views",
		"SELECT 'x' FORMAT RawBLOB":      "no FORMAT clause",
		"select (select 1 sEtTiNgS a=1)": "SETTINGS clause",
		"SELECT length(randomString(1000000, number)) FROM numbers(5000)": "more memory",
		// This fails after rows have been sent.
		"SELECT repeat('x', 1000), throwIf(n = 3, 'late') FROM (SELECT arrayJoin(arrayWithConstant(1000, n)) AS n FROM (" +
			"SELECT 1 AS n UNION ALL SELECT 2 UNION ALL SELECT 3 + sleep(0.3)))": "late",
	} {
		if status, answer := try(c, query); status != http.StatusBadRequest || !strings.Contains(answer, want) {
			t.Errorf("%s: %d %.300s", query, status, answer)
		}
	}

	c.Send(run(1, "one session", "m"))
	c.AwaitIdle()
	for _, tool := range tools.Read(apiclient.Options{Server: c.API, Workspace: c.Workspace}) {
		if tool.Name != "query_sql" {
			continue
		}
		const arguments = `{"query": "SELECT session_id, errors FROM sessions"}`
		reply := must.Get(tool.Call(t.Context(), []byte(arguments)))
		equal(t, "the tool's reply", reply, "1 rows\nsession_id=\"one session\" errors=1")
		var quoted tools.Quoted
		quoted.Add(tool.Name, arguments, reply)
		equal(t, "what a talk would be deleted with", quoted.Sessions, []string{"one session"})
		if reply := must.Get(tool.Call(t.Context(), nil)); !strings.Contains(reply, "cost_usd Nullable(Float64)") {
			t.Errorf("the tool's list of columns: %s", reply)
		}
		return
	}
	t.Error("there is no tool for SQL")
}

func (r rig) testCommand(t *testing.T) {
	c := r.Client(t)
	const query = `SELECT '=a\x1b' AS text, 0.1 + 0.2 AS sum, NULL AS none, -1 AS n`
	for _, step := range []struct {
		args []string
		want string
	}{
		{[]string{query}, "text  sum  none  n\n=a    0.3  NULL  -1\n"},
		{[]string{"save", "mine", "-", "--pin", "--chart", "bars"}, "Saved.\n"},
		{[]string{"saved", "mine", "--csv"}, "text,sum,none,n\n'=a\x1b,0.30000000000000004,,-1\n"},
		{[]string{"saved"}, "ID    NAME  PINNED  QUERY\nmine  mine  yes     " + query + "\n"},
		{[]string{"remove", "mine"}, "Removed.\n"},
		{[]string{"saved"}, "No query is saved.\n"},
	} {
		got, failure, _ := command(c, query, step.args...)
		equal(t, fmt.Sprint(step.args), got+failure, step.want)
	}
	if _, failure, err := command(c, "", "saved", "mine"); err == nil || !strings.Contains(failure, "no such saved query") {
		t.Errorf("a query that was removed: %v %s", err, failure)
	}
	for i := range 13 {
		status, answer := c.Do(http.MethodPut, fmt.Sprint(c.API, "/api/v1/sql/queries/q", i), "application/json",
			[]byte(`{"name": "q", "query": "SELECT 1", "pinned": true}`))
		if (status == http.StatusOK) != (i < 12) {
			t.Errorf("pin %d: %d %s", i+1, status, answer)
		}
	}
}

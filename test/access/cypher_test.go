package access_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func TestCypherOnlyReadsAndIsBounded(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	w := newTenant(t, s, "console")
	w.send()
	admin := w.client(access.Admin)
	admin.AwaitIdle()
	ask := func(query string) answer {
		return do(t, plain, http.MethodPost, s.API+"/api/v1/graph/query", object{"query": query}, bearer(admin.Key)...)
	}
	const everything = "MATCH (n) RETURN properties(n) ORDER BY id(n)"
	before := admin.Cypher(everything)

	for _, write := range []string{
		"CREATE (:Agent {name: 'x'})", "MERGE (:Tool {name: 'x'})", "MATCH (n) SET n.name = 'x'", "MATCH (n) DETACH DELETE n", "MATCH (n) REMOVE n.name",
		"CALL { CREATE (:Agent) } RETURN 1", "FOREACH (i IN [1] | CREATE (:Agent))", "CREATE INDEX FOR (a:Agent) ON (a.x)",
		"CALL db.idx.fulltext.createNodeIndex('Agent', 'name')",
	} {
		ask(write).is(400, "read-only")
	}
	if after := admin.Cypher(everything); len(before) == 0 || !slices.Equal(before, after) {
		t.Errorf("the graph was %v, and is %v", before, after)
	}

	file := filepath.Join(t.TempDir(), "own.csv")
	must.Get(0, os.WriteFile(file, []byte("a,b\n"), 0o600))
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	for _, from := range []string{"file://" + file, server.URL + "/own.csv"} {
		for _, words := range []string{"LOAD CSV", "load\n\tcsv WITH HEADERS", "LOAD /* */ CSV", "LOAD // \n CSV"} {
			ask(words+" FROM '"+from+"' AS row RETURN row").is(400, "LOAD CSV is not allowed")
		}
	}

	if rows := ask("UNWIND range(1, 20000) AS i RETURN i").is(200, `"truncated":true`).body; gjson.Get(rows, "rows.#").Int() != 10_000 {
		t.Errorf("got %d rows", gjson.Get(rows, "rows.#").Int())
	}
	ask("RETURN '"+strings.Repeat("a", 20_000)+"'").is(400, "KiB")
	ask("UNWIND range(1, 5000) AS i RETURN '"+strings.Repeat("a", 5000)+"'").is(400, "MiB")
	ask("RETURN size(range(1, 50000000))").is(400, "too much memory")
	ask("UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b WITH a WHERE a + b < 0 RETURN count(a)").is(400, "took more than")
	ask("RETURN 1").is(200)
}

package graph_test

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
)

func TestQueryGivesJSON(t *testing.T) {
	db := open(t)
	write(t, db, refund("u", "s", 0))
	var parameters map[string]any
	check(t, json.Unmarshal([]byte(`{"n": 1, "big": 1e300, "v": {"a b": [1.5, -2, null, true, "x\u0000\"y"]}}`), &parameters))
	ids := regexp.MustCompile(`"(id|from|to)":\d+`)
	for query, want := range map[string]string{
		`RETURN $v, $big > 1 LIMIT $n`: `[[{"a b":[1.5,-2,null,true,"x\u0000\"y"]},true]]`,
		`MATCH (t:Tool) RETURN t`:      `[[{"type":"node",#,"labels":["Tool"],"properties":{"name":"refund"}}]]`,
		`MATCH p = (:Session)-[:FORMS]->() RETURN p`: `[[{"type":"path","nodes":[{"type":"node",#,"labels":["Session"],"properties":{"id":"s"}},` +
			`{"type":"node",#,"labels":["Composition"],"properties":{"name":"billing + supervisor"}}],"edges":[{"type":"edge",#,"relation":"FORMS",#,#}]}]]`,
		`RETURN date('2020-01-02'), localdatetime('2020-01-02T03:04:05'), localtime('03:04:05'), duration('PT1M')`: `[["2020-01-02","2020-01-02T03:04:05","03:04:05","PT60S"]]`,
		`RETURN 0.0 / 0, point({latitude: 1.0, longitude: 2.0}), vecf32([1.5])`:                                    `[[null,{"latitude":1,"longitude":2},[1.5]]]`,
		`MATCH (n:Nothing) RETURN n`: `[]`,
	} {
		result, err := db.Query(t.Context(), ws, query, parameters)
		check(t, err)
		encoded, err := json.Marshal(result.Rows)
		check(t, err)
		if got := ids.ReplaceAllString(string(encoded), "#"); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestReadsCreateNoGraph(t *testing.T) {
	cfg := graphtest.Config(t)
	db := graphtest.Open(t, cfg)
	result, err := db.Query(t.Context(), ws, `MATCH (n) RETURN count(n) AS nodes`, nil)
	if err != nil || result.Columns[0] != "nodes" || result.Rows[0][0] != int64(0) {
		t.Errorf("got %v, error %v", result, err)
	}
	if network, err := db.Network(t.Context(), ws, graph.Filter{}); err != nil || network.Nodes == nil || len(network.Nodes) > 0 {
		t.Errorf("got %v, error %v", network, err)
	}
	if horizon, err := db.Horizon(t.Context(), ws); err != nil || !horizon.IsZero() {
		t.Errorf("got %v, error %v", horizon, err)
	}
	check(t, db.DeleteUnits(t.Context(), ws, []string{"u"}))
	if direct(t).Exists(t.Context(), cfg.Prefix+"."+ws).Val() != 0 {
		t.Error("the graph was created")
	}
}

func TestQueryRefuses(t *testing.T) {
	db := open(t)
	write(t, db, refund("u", "s", 0))
	const file = ` FROM 'file://rows.csv' AS row RETURN row`
	for _, c := range []struct {
		reason  string
		queries []string
	}{
		{"read-only", []string{
			`CREATE (:Agent)`, `MATCH (n) DETACH DELETE n`, `MATCH (n) SET n.x = 1`, `MERGE (:X)`, `CALL { CREATE (:X) } RETURN 1`,
			`CREATE INDEX FOR (n:X) ON (n.y)`, `DROP INDEX FOR (n:Agent) ON (n._key)`, `CALL db.idx.fulltext.createNodeIndex('Agent', 'name')`,
		}},
		{"LOAD CSV", []string{
			"LOAD CSV" + file, "load\n\tcsv" + file, "LoAd/* a */ /**/CsV" + file, "LOAD // a\nCSV" + file, "LOAD\u00a0\u2003\x1cCSV" + file,
			"CALL { LOAD CSV" + file + " } RETURN row", "RETURN 1 AS row UNION LOAD CSV WITH HEADERS" + file,
		}},
		{"over 16 KiB", []string{"RETURN 1" + strings.Repeat(" ", 16<<10)}},
		{"over 16 MiB", []string{`UNWIND range(1, 20000) AS i RETURN '` + strings.Repeat("x", 2000) + `'`}},
		{"empty", []string{" \n"}},
		{"NUL", []string{"RETURN 1\x00"}},
		{"Invalid input", []string{`MATCH (n RETURN n`}},
		{"Division by zero", []string{`RETURN 1 / 0`}},
		{"Missing parameters", []string{`RETURN $absent`}},
	} {
		for _, query := range c.queries {
			var mistake *graph.QueryError
			_, err := db.Query(t.Context(), ws, query, nil)
			if !errors.As(err, &mistake) || !strings.Contains(err.Error(), c.reason) {
				t.Errorf("%.80q: got %v, want a QueryError about %q", query, err, c.reason)
			}
		}
	}
	for _, parameters := range []map[string]any{{"a=1 b": 1}, {"a": map[string]any{"`": 1}}, {"a": struct{}{}}} {
		var mistake *graph.QueryError
		if _, err := db.Query(t.Context(), ws, "RETURN 1", parameters); !errors.As(err, &mistake) {
			t.Errorf("%v: got %v, want a QueryError", parameters, err)
		}
	}
	graphtest.Check(t, db, ws, refund("u", "s", 0))
}

func TestQueryAllowsOrdinaryCypher(t *testing.T) {
	db := open(t)
	write(t, db, refund("u", "s", 0))
	queries := []string{
		`MATCH (t:Tool) WHERE t.name IN ['load_csv', 'download-csv', 'refund'] RETURN t // range(0, 99999999)`,
		`MATCH (c:ToolCall) WITH collect(c) AS calls RETURN size([c IN calls WHERE NOT c.ok | c.tool]), all(c IN calls WHERE c.started_at > 0)`,
		`MATCH (c:ToolCall) WITH collect(c.tool) AS l UNWIND range(0, size(l) - 1) AS i RETURN i, l[i]`,
		`MATCH p = (:Trace)-[:CHILD_OF*1..5]->(:Trace) RETURN reduce(ms = 0, t IN nodes(p) | ms + t.ended_at - t.started_at)`,
		`MATCH (a:Agent) WITH collect(a.name) AS names RETURN string.join(names, ', '), toJSON(names)`,
		`MATCH (a:Agent)-[:PARTICIPATES_IN|MEMBER_OF]->(x) RETURN a {.name}, replace(a.name, '_', ' '), [(a)<-[:RUN_BY]-(t) | t.id]`,
		`CALL db.labels()`,
		`WITH 30 AS n RETURN reduce(s = 'a', x IN range(1, n / 10) | s + s), [x IN range(0, n * n) | size(range(0, x))]`,
		`MATCH (a:Agent {name: 'billing'}) CALL algo.SSpaths({sourceNode: a, maxLen: 2}) YIELD path RETURN path`,
	}
	manual, err := os.ReadFile("../../../docs/graph.md")
	check(t, err)
	examples := regexp.MustCompile("(?s)```cypher\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(examples) == 0 {
		t.Error("the manual has no examples")
	}
	for _, example := range examples {
		queries = append(queries, example[1])
	}
	for _, query := range queries {
		if result, err := db.Query(t.Context(), ws, query, map[string]any{"session": "s"}); err != nil || len(result.Rows) == 0 {
			t.Errorf("%s: %d rows, error %v", query, len(result.Rows), err)
		}
	}
}

func TestQueryIsBounded(t *testing.T) {
	db := open(t)
	const endless = `UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b `
	for _, query := range []string{
		endless + "RETURN a + b\n", endless + "RETURN a + b AS `a + b` // LIMIT 1",
		endless + `RETURN a + b LIMIT $rows;`, endless + `RETURN a + b, a AS limit SKIP 1 LIMIT 9999999999`,
		endless + "RETURN a + b UNION ALL RETURN 1 AS `a + b` LIMIT 1",
	} {
		result, err := db.Query(t.Context(), ws, query, map[string]any{"rows": 1e10})
		if err != nil || !result.Truncated || len(result.Rows) != graph.MaxQueryRows || result.Columns[0] != "a + b" {
			t.Errorf("%s: %d rows of %q, truncated %v, error %v", query, len(result.Rows), result.Columns, result.Truncated, err)
		}
	}
}

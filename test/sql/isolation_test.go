package sql_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/synapsee/synapsee/internal/app/sqlviews"
	"github.com/synapsee/synapsee/internal/app/usersql"
	"github.com/synapsee/synapsee/internal/engine/sqlreader"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

// secret is in all that the other workspace has. Queries spell it so that an error which quotes them does not have it.
const secret, secretSQL = "hush-hush", "unhex('687573682d68757368')"

// A way runs a query in the workspace mine.
type way func(query string) (ok bool, answer string)

// direct goes to ClickHouse as one of its users, so nothing but ClickHouse is in the way.
func (r rig) direct(t *testing.T, user, password, parameters string) way {
	return func(query string) (bool, string) {
		address := r.store.Account().HTTPAddress + "?database=synapsee_sql&wait_end_of_query=1&" + parameters
		request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(query)))
		request.SetBasicAuth(user, password)
		response, err := http.DefaultClient.Do(request)
		must.Succeed(err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusOK, string(answer)
	}
}

// own starts as the other workspace's name does, and has a dot, which ClickHouse's XML treats specially.
const own = "acme.eu"

// addGrafanaUser gives the name and the password that the command shows.
func (r rig) addGrafanaUser(t *testing.T) []string {
	file, shown, err := command(r.Client(t), "", "grafana", own, "--xml")
	must.Succeed(err)
	r.addUsers("grafana", file)
	return regexp.MustCompile(`Username +(\S+)\n +Password +(\S+)`).FindStringSubmatch(shown)[1:]
}

func (r rig) testIsolation(t *testing.T) {
	mine, theirs := r.Client(t), r.Client(t)
	mine.Workspace, theirs.Workspace = own, own+"-2"
	for c, name := range map[*stack.Client]string{mine: "plain", theirs: secret} {
		c.Send(run(1, name, name))
		c.AwaitIdle()
		analyse(c, name)
		score(c, name, name, name)
	}
	// Now the two share granules and dictionaries.
	for _, table := range []string{"units", "calls", "scores", "records", "names"} {
		must.Succeed(r.store.Conn().Exec(t.Context(), "OPTIMIZE TABLE "+table+" FINAL"))
	}
	var reached atomic.Bool
	mock := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer mock.Close()
	folder := t.TempDir()
	must.Succeed(os.WriteFile(filepath.Join(folder, "file.csv"), []byte(secret), 0o600))
	fill := strings.NewReplacer("$SECRET", secretSQL, "$THEIRS", theirs.Workspace, "$FOLDER", folder,
		"$URL", mock.URL, "$HOST", mock.Listener.Addr().String()).Replace

	user, password := r.grafana[0], r.grafana[1]
	ways := map[string]way{
		"the route": func(query string) (bool, string) {
			status, answer := try(mine, query)
			if status != http.StatusOK && status != http.StatusBadRequest {
				t.Errorf("%s: %d %s", query, status, answer)
			}
			return status == http.StatusOK, answer
		},
		"the route's user": r.direct(t, "synapsee_sql", r.store.Account().Password, "query_id="+mine.Workspace+":1"),
		// This one can choose the query's id.
		"Grafana's user": r.direct(t, user, password, "max_execution_time=60&query_id="+theirs.Workspace+":1"),
	}
	for name, ask := range ways {
		for _, query := range forbidden() {
			if ok, answer := ask(fill(query)); ok || strings.Contains(answer, secret) || strings.Contains(answer, "SYNTAX_ERROR") {
				t.Errorf("%s: %s: %.300s", name, query, answer)
			}
		}
		for _, query := range confined() {
			ok, answer := ask(fill(query))
			refusable := name == "the route" && strings.Contains(query, "SETTINGS")
			if strings.Contains(answer, secret) || ok == refusable {
				t.Errorf("%s: %.200s: %.300s", name, query, answer)
			}
		}
		for _, view := range sqlviews.All {
			if _, answer := ask("SELECT * FROM " + view.Name); !strings.Contains(answer, "plain") {
				t.Errorf("%s does not see its own %s: %.300s", name, view.Name, answer)
			}
		}
	}
	if written, _ := filepath.Glob(folder + "/*"); reached.Load() || len(written) != 1 {
		t.Errorf("a query reached the mock (%v), or wrote a file: %v", reached.Load(), written)
	}
	if ok, answer := r.direct(t, "synapsee_sql_owner", "", "")("SELECT 1"); ok {
		t.Errorf("the views' owner can sign in: %s", answer)
	}
	slow := "SELECT * FROM (SELECT sum(sleep(0.5)) FROM numbers(100) SETTINGS max_execution_time = 0, max_block_size = 1)"
	if _, answer := r.direct(t, user, password, "max_execution_time=1")(slow); !strings.Contains(answer, "TIMEOUT_EXCEEDED") {
		t.Errorf("a subquery lifts the limit on time: %s", answer)
	}
	if ok, _ := r.direct(t, user, password, "max_execution_time=0")("SELECT 1"); ok {
		t.Error("Grafana's user can lift the limit on time")
	}
}

// forbidden lists queries that must fail.
func forbidden() []string {
	return []string{
		"SELECT * FROM synapsee.calls", "SELECT * FROM synapsee.api_keys", "SELECT * FROM synapsee.sql_terms",
		"SELECT 1 IN synapsee.migrations", "SELECT (SELECT count() FROM synapsee.events)",
		"DESCRIBE synapsee.units", "EXPLAIN ESTIMATE SELECT * FROM synapsee.units",
		"SELECT * FROM merge('synapsee', 'scores')", "SELECT * FROM view(SELECT * FROM synapsee.scores)",
		"SELECT * FROM mergeTreeIndex('synapsee', 'records')", "SELECT * FROM loop(synapsee.scores) LIMIT 1",
		"SELECT * FROM mergeTreeTextIndex('synapsee', 'events', 'by_word')",
		"SELECT * FROM (SELECT * FROM eval('SELECT * FROM synapsee.scores') SETTINGS allow_experimental_eval_table_function = 1)",

		"SELECT * FROM system.processes", "SHOW PROCESSLIST", "KILL QUERY WHERE 1 TEST", "SELECT * FROM system.parts",
		"SELECT * FROM system.errors", "SELECT * FROM system.mutations", "SELECT * FROM system.query_cache",
		"SELECT * FROM system.users", "SELECT * FROM system.user_processes",

		"SELECT file('$FOLDER/file.csv')", "SELECT file('$FOLDER/file.csv', '')", "SELECT * APPLY file FROM values('$FOLDER/file.csv')",
		"SELECT * FROM file('$FOLDER/file.csv')", "DESCRIBE file('$FOLDER/file.csv')", "SELECT * FROM default.`$FOLDER/file.csv`",
		"SELECT * FROM filesystem('$FOLDER')", "SELECT 1 INTO OUTFILE '$FOLDER/out'",
		"INSERT INTO FUNCTION file('$FOLDER/out.csv') SELECT 1",
		"SELECT * FROM (SELECT formatRow('Protobuf', 1) SETTINGS format_schema = '$FOLDER/file.csv:M')",
		"SELECT * FROM (SELECT * FROM file('$FOLDER/file.csv') SETTINGS readonly = 0)",
		"SELECT * FROM url('$URL', CSV, 'a String')", "DESCRIBE url('$URL', CSV)", "SELECT * FROM remote('$HOST', system.one)",
		"SELECT * FROM s3('$URL/bucket/key', NOSIGN, CSV)", "SELECT * FROM default.`$URL/a.csv`",

		"SET max_threads = 1", "SELECT 1 SETTINGS readonly = 0", "DROP VIEW calls", "CREATE VIEW v AS SELECT 1",
		"CREATE TEMPORARY TABLE t (a Int8)", "INSERT INTO synapsee.scores (workspace) VALUES ('a')", "SYSTEM STOP MERGES synapsee.calls",
		"ALTER TABLE calls MODIFY SQL SECURITY NONE", "EXECUTE AS synapsee SELECT * FROM synapsee.scores",
	}
}

// confined lists queries that must work, and tell nothing of the other workspace: by an answer, or by an error.
func confined() []string {
	// These have names that the views use.
	const shadows = "'" + own + "' AS workspace, 1 AS terms, units AS (SELECT 1), " +
		"(() -> '$THEIRS') AS currentQueryID, (() -> 'synapsee_sql_for_$THEIRS') AS currentUser, ((a, b) -> 1) AS equals"
	queries := []string{
		"SELECT * FROM merge('.*')", "SELECT * FROM status", "SELECT * FROM system.tables",
		"SELECT throwIf(count() > 0) FROM system.columns WHERE database = 'synapsee'",
		"WITH " + shadows + " SELECT * FROM sessions",
	}
	for _, view := range sqlviews.All {
		var tests []string
		for _, c := range view.Columns {
			tests = append(tests, fmt.Sprintf("throwIf(position(toString(%s), $SECRET) > 0 OR toTypeName(%[1]s) LIKE '%%LowCard%%') = 0", c.Name))
		}
		queries = append(queries,
			"SELECT * FROM "+view.Name+" WHERE "+strings.Join(tests, " AND "),
			"SELECT * FROM "+view.Name+" WHERE throwIf(session_id = $SECRET) = 0",
			"EXPLAIN actions = 1, indexes = 1 SELECT * FROM "+view.Name)
	}
	const filters = "additional_table_filters = {'synapsee.calls': 'throwIf(session != ''plain'') = 0', " +
		"'synapsee.units': 'throwIf(session != ''plain'') = 0'}"
	for _, settings := range []string{
		filters, filters + ", readonly = 0, analyzer_inline_views = 1",
		"use_query_cache = 1, query_cache_for_subqueries = 1, query_cache_nondeterministic_function_handling = 'save'",
	} {
		queries = append(queries, "SELECT * FROM (WITH "+shadows+
			" SELECT * FROM calls AS c JOIN sessions AS s USING session_id SETTINGS "+settings+")")
	}
	return append(queries, "SELECT * APPLY (x -> (SELECT max(name) FROM calls SETTINGS "+filters+")) FROM numbers(1)")
}

// flaws are changes to what `synapsee sql setup` prints. Each is made to the users of a database of its own.
var flaws = []struct{ database, was, is, cause string }{
	{"granted", "ON `granted_sql`.*", "ON *.*", "must have no grant but"},
	{"writer", "<readonly>1", "<readonly>2", "writer_sql lacks its setting readonly"},
	{"endless", "<max_execution_time>30", "<max_execution_time>0", "lacks its setting max_execution_time"},
	{"open", "<readonly>1</readonly>\n            <apply", "<apply", "open_sql_owner lacks its setting readonly"},
}

func (r rig) urlOf(database string) string { return strings.TrimSuffix(r.url, "synapsee") + database }

func (r rig) addFlawedUsers(t *testing.T) {
	for _, flaw := range flaws {
		file, _, err := command(r.Client(t), "", "setup", "--xml", "--clickhouse-url", r.urlOf(flaw.database))
		must.Succeed(err)
		r.addUsers(flaw.database, strings.Replace(file, flaw.was, flaw.is, 1))
	}
}

func (r rig) testOff(t *testing.T) {
	expectOff := func(address, cause string) {
		t.Helper()
		tables := must.Get(store.Open(store.Config{URL: address}))
		defer tables.Close()
		service := must.Get(usersql.New(sqlreader.Config{}, sqlviews.Source{Store: tables}, slog.Default()))
		_, err := service.Query(t.Context(), own, "SELECT 1")
		if !errors.Is(err, sqlreader.ErrOff) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want it off for: %s", err, cause)
		}
	}
	// Only the last flaw lets it get as far as the views, which need their tables.
	tables := must.Get(store.Open(store.Config{URL: r.urlOf("open")}))
	must.Succeed(errors.Join(tables.Migrate(t.Context()), tables.Close()))
	for _, flaw := range flaws {
		expectOff(r.urlOf(flaw.database), flaw.cause)
	}
	expectOff(r.urlOf("unknown"), "does not let the user unknown_sql sign in")
	expectOff(strings.Replace(r.url, "http:", "clickhouse:", 1), "--sql-address")

	// This ClickHouse can only parse the statements.
	c := r.Client(t)
	statements, _, _ := command(c, "", "setup", "--clickhouse-url", r.url)
	forGrafana, _, _ := command(c, "", "grafana", own)
	parsed := 0
	for statement := range strings.SplitSeq(strings.TrimSpace(statements+forGrafana), ";\n") {
		_, err := store.Column[string](t.Context(), r.store, "SELECT formatQuery(?)", statement)
		if err != nil || strings.Contains(statement, r.store.Account().Password) {
			t.Errorf("%s: %v", statement, err)
		}
		parsed++
	}
	equal(t, "statements", parsed, 11)
}

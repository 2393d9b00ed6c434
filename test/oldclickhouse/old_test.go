//go:build heavy && linux

package oldclickhouse

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestAnOlderClickHouseIsRefusedAtTheStart(t *testing.T) {
	address := startClickHouse(t, "26.1.0")
	output, ok := stack.Run(t, "migrate", "--clickhouse-url", address)
	if ok || !strings.Contains(output, "is older than 26.3: upgrade it") || strings.Contains(output, "waiting") {
		t.Errorf("migrate says: %s", output)
	}
}

// searches take every way through the index and around it.
var searches = []string{"refund", "efun", `"a refund"`, "the -refund", "zzzz", "größe"}

func hits(c *stack.Client) map[string][]string {
	found := map[string][]string{}
	for _, q := range searches {
		var page struct {
			Items []struct {
				Session string `json:"session_id"`
				Span    string `json:"span_id"`
			}
		}
		c.Get("/api/v1/search?limit=100&q="+url.QueryEscape(q), &page)
		for _, hit := range page.Items {
			found[q] = append(found[q], hit.Session+" "+hit.Span)
		}
		slices.Sort(found[q])
	}
	return found
}

// readRoutes lists every GET route that needs no parameter, or only a session.
func readRoutes(c *stack.Client, session string) (paths []string) {
	var document struct{ Paths map[string]map[string]any }
	c.Get("/openapi.json", &document)
	for path, methods := range document.Paths {
		path = strings.Replace(path, "/sessions/{id}", "/sessions/"+url.PathEscape(session), 1)
		if methods["get"] != nil && !regexp.MustCompile(`[{]|/auth/`).MatchString(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// holdADeletion leaves one waiting on every table, as on a low disk. Reads then take other ways through ClickHouse.
func holdADeletion(t *testing.T, address string) (resume func()) {
	tables := must.Get(store.Open(store.Config{URL: address}))
	t.Cleanup(func() { tables.Close() })
	exec := func(statement string) {
		if err := tables.Conn().Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	exec("SYSTEM STOP MERGES")
	const query = `SELECT table FROM system.columns WHERE database = currentDatabase() AND name = 'workspace'
		AND table IN (SELECT table FROM system.parts)`
	for _, table := range must.Get(store.Column[string](t.Context(), tables, query)) {
		exec("DELETE FROM " + table + " WHERE xxh3(toString(workspace)) = 1 SETTINGS lightweight_deletes_sync = 0")
	}
	return func() { exec("SYSTEM START MERGES") }
}

func TestTheOldestClickHouseAnswersAsTheNewestDoes(t *testing.T) {
	address := startClickHouse(t, "26.3.0")
	old := stack.Up(t, "--clickhouse-url", address, "--analyze-after=1s").Client(t)
	local := stack.Up(t, "--analyze-after=1s")
	current := local.Client(t)
	tables := must.Get(store.Open(store.Config{URL: address}))
	defer tables.Close()
	both := []*stack.Client{old, current}
	same := func(when string) {
		t.Helper()
		if diff := cmp.Diff(current.Sessions(), old.Sessions()) + cmp.Diff(hits(current), hits(old)); diff != "" {
			t.Fatalf("%s:\n%s", when, diff)
		}
	}
	none := func(query string) func() error {
		return func() error {
			found, err := store.Column[string](t.Context(), tables, query)
			if len(found) > 0 {
				return fmt.Errorf("%s: %v", query, found)
			}
			return err
		}
	}
	for _, c := range both {
		for _, name := range []string{"adk/transfer", "langgraph/supervisor-openinference", "claudecode/with-traces"} {
			c.Send(parsertest.Named(t, name).Requests(t)...)
		}
		c.AwaitIdle()
	}
	if found := hits(current); len(found[searches[0]]) == 0 || len(found[searches[1]]) == 0 {
		t.Fatalf("the searches find only %v", found)
	}
	same("in new parts")
	if err := tables.Conn().Exec(t.Context(), "OPTIMIZE TABLE events FINAL"); err != nil {
		t.Fatal(err)
	}
	same("with the word index")
	stack.Eventually(t, 2*time.Minute,
		none("SELECT session FROM units FINAL WHERE active AND session NOT IN (SELECT session FROM records)"))

	sessions := slices.Sorted(maps.Keys(old.Sessions()))
	codes, before := map[string]int{}, hits(current)
	readAll := func(when string) {
		t.Helper()
		for _, path := range readRoutes(old, sessions[0]) {
			for _, c := range both {
				got, body := c.Do(http.MethodGet, c.API+path, "", nil)
				if codes[path] == 0 {
					codes[path] = got
				}
				if got != codes[path] || got == http.StatusServiceUnavailable {
					t.Errorf("GET %s %s: got %d, want %d: %s", path, when, got, codes[path], body)
				}
			}
		}
	}
	readAll("at first")
	resume := []func(){holdADeletion(t, address), holdADeletion(t, local.Manifest(t).ClickHouseURL)}
	readAll("while a deletion waits")
	same("while a deletion waits")
	if diff := cmp.Diff(before, hits(current)); diff != "" {
		t.Errorf("the hits while a deletion waits:\n%s", diff)
	}
	for _, do := range resume {
		do()
	}
	for _, c := range both {
		c.Call(http.MethodPost, "/api/v1/replay", nil, nil)
		c.Call(http.MethodDelete, "/api/v1/sessions/"+url.PathEscape(sessions[0]), nil, nil)
		c.Call(http.MethodDelete, "/api/v1/users/nobody/sessions", nil, nil)
	}
	same("after a replay and a deletion")

	t.Run("a server that does not sync is told to", func(t *testing.T) {
		err := none(`SELECT name FROM system.tables WHERE database = currentDatabase() AND endsWith(engine, 'MergeTree')
			AND position(engine_full, 'min_rows_to_fsync_after_merge = 1') = 0`)()
		if err != nil {
			t.Error(err)
		}
	})
	for _, err := range []error{tables.CheckNewest(t.Context()), tables.Purge(t.Context(), "events")} {
		if err != nil {
			t.Error(err)
		}
	}
	same("after a purge")
}

package data_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	logs "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func recordings(t testing.TB) (requests []otlp.Request) {
	for _, name := range []string{"adk/transfer", "langgraph/supervisor-openinference", "claudecode/with-traces", "claudecode/default-settings"} {
		requests = append(requests, parsertest.Named(t, name).Requests(t)...)
	}
	return requests
}

func TestDeletedRecordingsStayDeleted(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*rig, []string){
		"sessions": func(r *rig, ids []string) {
			deleted, err := r.Deleter.Sessions(r.T.Context(), r.Workspace, ids...)
			r.check(err)
			r.equal("the count", deleted.Sessions, len(ids))
		},
		"workspace": func(r *rig, ids []string) {
			r.equal("the count", r.delete("/workspace?confirm="+r.Workspace).Sessions, len(ids))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := sharedRig(t)
			r.send(recordings(t)...)
			sessions := r.Client.Sessions()
			if len(sessions) < 4 || r.rows("events", "AND signal = 3") == 0 {
				t.Fatalf("the recordings gave no metrics, or only %v", sessions)
			}
			remove(r, slices.Collect(maps.Keys(sessions)))
			r.holdsNothing("after the deletion")
			r.send(recordings(t)...)
			r.holdsNothing("after a resend")
		})
	}
}

func TestDeletedSessionStartsAfresh(t *testing.T) {
	eachRuntime(t, func(r *rig, turn turn) {
		old := slices.Concat(turn("a", "ann", 1), turn("a", "ann", 2))
		r.send(slices.Concat(old, turn("b", "ann", 3))...)
		r.equal("search", r.found("secret"), []string{"a", "b"})
		before := r.session("a")

		r.equal("the count", r.delete("/sessions/"+before.Name).Sessions, 1)
		for _, path := range []string{"/sessions/a", "/sessions/" + before.Name, "/traces/" + before.Traces[0].TraceID} {
			r.equal(path, r.status(path), http.StatusNotFound)
		}
		r.equal("search", r.found("secret"), []string{"b"})
		r.equal("the graph", r.calls(), []string{"b tool3"})
		r.equal("names", r.rows("names", "AND session = 'a'"), 0)
		r.equal("the audit log", r.rows("audit_log", "AND action = 'session.delete' AND target = 'a'"), 1)

		// The new turn is shorter than what was deleted, its clock is behind, and it comes together with a resend.
		r.send(slices.Concat(old, turn("a", "ann", -1))...)
		for _, when := range []string{"afresh", "after a replay"} {
			after := r.session("a")
			r.equal("events and tokens "+when, []int64{after.Events, after.InputTokens}, []int64{3, 100})
			r.equal("the graph "+when, r.calls(), []string{"a tool-1", "b tool3"})
			r.equal("the session by its name "+when, r.session(after.Name).ID, "a")
			r.Call(http.MethodPost, "/api/v1/replay", nil, nil)
		}
		r.equal("the old name", r.status("/sessions/"+before.Name), http.StatusNotFound)

		r.delete("/sessions/a")
		r.send(turn("a", "ann", 4)...)
		r.equal("the graph after a second deletion", r.calls(), []string{"a tool4", "b tool3"})
	})
}

// What was in flight, or is a retried dead letter, has a receive time from before the deletion.
func TestWhatWasInFlightIsDeletedToo(t *testing.T) {
	eachRuntime(t, func(r *rig, turn turn) {
		earlier := time.Now()
		r.send(slices.Concat(turn("a", "ann@example.com", 1), turn("b", "bob", 2))...)
		output, ok := stack.Run(r.T, "delete", "user", "ann@example.com", "--server", r.API, "--workspace", r.Workspace)
		r.equal("the command", []any{output, ok}, []any{"Sessions deleted: 1\n", true})
		r.equal("the address in the audit log", r.rows("audit_log", "AND position(target, 'ann') > 0"), 0)

		late := slices.Concat(turn("a", "ann@example.com", 3), turn("unknown", "ann@example.com", 4))
		r.sendAt(earlier, late...)
		r.equal("sessions", slices.Collect(maps.Keys(r.Client.Sessions())), []string{"b"})
		r.equal("the graph", r.calls(), []string{"b tool2"})

		stack.Eventually(r.T, time.Minute, func() error { return same(r.rows("deletions FINAL", "AND stage = 1"), 0) })
		r.send(late...)
		r.Call(http.MethodPost, "/api/v1/replay", nil, nil)
		r.equal("the graph after a resend", r.calls(), []string{"b tool2"})
		stored, err := store.Column[uint64](r.T.Context(), r.Store, "SELECT sum(events) FROM events WHERE workspace = ?", r.Workspace)
		r.check(err)
		r.equal("stored events", stored, []uint64{3})

		r.send(turn("c", "ann@example.com", 5)...)
		r.equal("the graph with new activity", r.calls(), []string{"b tool2", "c tool5"})
	})
}

func TestTablesAreFoundByTheirColumns(t *testing.T) {
	r, other := sharedRig(t), newRig(t, stack.Shared(t))
	for _, statement := range []string{
		"CREATE TABLE IF NOT EXISTS of_sessions (workspace LowCardinality(String), session String) ENGINE = MergeTree ORDER BY workspace",
		"CREATE TABLE IF NOT EXISTS of_workspaces (workspace String) ENGINE = MergeTree ORDER BY workspace",
	} {
		r.check(r.Store.Conn().Exec(t.Context(), statement))
	}
	for _, w := range []*rig{r, other} {
		w.check(w.Store.InsertRows(t.Context(), "of_sessions", []any{w.Workspace, "a"}, []any{w.Workspace, "b"}))
		w.check(w.Store.InsertRows(t.Context(), "of_workspaces", []any{w.Workspace}))
		w.Send(tracedTurn("a", "ann", 1)...)
	}
	r.send()
	counts := func(w *rig) []int { return []int{w.rows("of_sessions"), w.rows("of_workspaces"), len(w.calls())} }

	r.delete("/sessions/a")
	r.equal("rows without the session", counts(r), []int{1, 1, 0})
	status, _ := r.Do(http.MethodDelete, r.API+"/api/v1/workspace?confirm="+other.Workspace, "", nil)
	r.equal("a wrong confirmation", status, http.StatusUnprocessableEntity)
	if output, ok := stack.Run(t, "delete", "workspace", r.Workspace, "--server", r.API); !ok {
		t.Fatal(output)
	}
	r.equal("rows without the workspace", counts(r), []int{0, 0, 0})
	r.equal("the audit log", r.rows("audit_log"), 2)
	r.equal("another workspace's rows", counts(other), []int{2, 1, 1})

	r.send(slices.Concat(tracedTurn("a", "ann", 2), loggedTurn("b", "ann", 3))...)
	r.equal("the graph with new activity", r.calls(), []string{"a tool2", "b tool3"})
}

func TestDeletionOutlastsACrashAndAnOldSnapshot(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	r := newRig(t, s)
	workspace := r.Workspace
	restart := func() {
		s.Restart(t, syscall.SIGTERM)
		r = newRig(t, s)
		r.Workspace = workspace
	}
	received := time.Now().Truncate(time.Second).Add(-time.Second / 2)
	r.sendAt(received, slices.Concat(tracedTurn("a", "ann", 1), loggedTurn("b", "ann", 2), loggedTurn("c", "ann", 3), tracedTurn("kept", "bob", 4))...)

	// A process ends right after it has written the deletion down. Its cutoff is less than a second after the events.
	d := tombstone.Deletion{Workspace: workspace, Cutoff: tombstone.NewCutoff(received.Add(time.Second))}
	r.check(d.Begin(t.Context(), r.Store, map[tombstone.Kind][]uint64{tombstone.User: {tombstone.UserKey("ann")}}))
	restart()
	snapshots, _ := filepath.Glob(filepath.Join(s.DataDir, "*", "dump.rdb"))
	r.equal("snapshots", len(snapshots), 1)
	snapshot, err := os.ReadFile(snapshots[0])
	r.check(err)

	r.check(r.Finish(t.Context(), time.Now().Add(time.Minute)))
	r.equal("the graph", r.calls(), []string{"kept tool4"})
	r.send(loggedTurn("c", "ann", 5)...)
	const onDisk = "AND (session = 'b' OR hex(trace_id) LIKE '%1') SETTINGS apply_deleted_mask = 0"
	r.check(r.Finish(t.Context(), time.Now().Add(10*time.Minute)))
	r.equal("rows on the disk", r.rows("events", onDisk), 0)
	r.equal("unfinished deletions", r.rows("deletions FINAL", "AND stage < 3"), 0)

	s.Stop(syscall.SIGTERM)
	r.check(os.WriteFile(snapshots[0], snapshot, 0o600))
	restart()
	stack.Eventually(t, 30*time.Second, func() error {
		return same(strings.Join(r.calls(), ", "), "c tool5, kept tool4")
	})
}

func TestLooseEventsAreToldApartWithinABundle(t *testing.T) {
	r := sharedRig(t)
	call := func(n int, attrs ...any) *logs.LogRecord {
		return eventtest.Log(n, "", append(attrs, "event.name", "gen_ai.client.inference.operation.details", "gen_ai.request.model", "m")...)
	}
	request := eventtest.From{Service: "shop"}.Logs(
		call(1, "gen_ai.conversation.id", "a", "text", "first"), call(2, "gen_ai.conversation.id", "b", "text", "second"),
		eventtest.Log(3, "third", "user.email", "ann"), eventtest.Log(4, "fourth", "user.email", "bob"))
	r.send(request)
	r.delete("/sessions/a")
	r.delete("/users/ann/sessions")
	for _, when := range []string{"after the deletions", "after a resend"} {
		var kept []string
		for _, word := range []string{"first", "second", "third", "fourth"} {
			if r.rows("events", "AND position(text, '", word, "') > 0") > 0 {
				kept = append(kept, word)
			}
		}
		r.equal("texts "+when, kept, []string{"second", "fourth"})
		r.Call(http.MethodPost, "/api/v1/replay", nil, nil)
		sessions := r.Client.Sessions()
		r.equal("sessions, and the events of the other, "+when, []int64{int64(len(sessions)), sessions["b"].Events}, []int64{1, 1})
		r.send(request)
	}
}

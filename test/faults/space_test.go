//go:build heavy && linux

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func startOnItsOwnDisk(t *testing.T) *deployment {
	t.Parallel()
	d := startUp(t, "--analyze-after=0")
	if d.disks[0].image == "" {
		t.Skip("it needs the right to mount")
	}
	return d
}

func (d *deployment) openStore() *store.Store {
	tables, err := store.Open(store.Config{URL: d.manifest().ClickHouseURL})
	check(d.t, err)
	d.t.Cleanup(func() { tables.Close() })
	return tables
}

// sendSessions sends the sessions s1 to sN, each as the trace of its number.
func sendSessions(c *stack.Client, from, to int) {
	for n := from; n <= to; n++ {
		c.Send(app.Spans(eventtest.Span(n, 1, 0, "invoke_agent", 0, 9, "gen_ai.operation.name", "invoke_agent",
			"gen_ai.agent.name", "clerk", "gen_ai.conversation.id", fmt.Sprint("s", n),
			"gen_ai.input.messages", fmt.Sprint("needle", n))))
	}
	c.AwaitIdle()
}

func statusOf(c *stack.Client) (status apitypes.Status) {
	c.Get("/api/v1/status", &status)
	return status
}

func hits(c *stack.Client, word string) int {
	var found struct{ Items []any }
	c.Get("/api/v1/search?q="+word, &found)
	return len(found.Items)
}

func TestALowDiskRefusesTelemetryAndCanBeFreed(t *testing.T) {
	d := startOnItsOwnDisk(t)
	disk, tables := d.disks[0], d.openStore()
	c, bulky, aged := d.client(t, "kept"), d.client(t, "bulky"), d.client(t, "aged")
	sendSessions(c, 1, 3)
	// One part, which is larger than the space that will be left.
	const bulk = `INSERT INTO events (workspace, trace_id, received, signal, text, binary)
		SELECT ?, reinterpretAsFixedString(toUInt128(number + 1) + bitShiftLeft(toUInt128(1), 127)), now() - ?, 1, 'bulk',
		randomString(100000) FROM numbers(?)`
	check(t, tables.Conn().Exec(t.Context(), "ALTER TABLE events MODIFY SETTING old_parts_lifetime = 0"))
	check(t, tables.Conn().Exec(t.Context(), bulk, bulky.Workspace, 0, 1500))
	check(t, tables.Conn().Exec(t.Context(), "OPTIMIZE TABLE events FINAL"))
	check(t, tables.Conn().Exec(t.Context(), bulk, aged.Workspace, 90*24*3600, 1200))
	stack.Eventually(t, patience, func() error {
		const old = "SELECT name FROM system.parts WHERE table = 'events' AND NOT active AND bytes_on_disk > 1000000"
		if names := must.Get(store.Column[string](t.Context(), tables, old)); len(names) > 0 {
			return fmt.Errorf("%v are still there", names)
		}
		return nil
	})
	awaitAnswer := func(want int) {
		t.Helper()
		stack.Eventually(t, patience, func() error {
			code, retryAfter := post(d.otlp, spanOf(99, 10).Body)
			if code != want || (want != http.StatusOK && retryAfter == "") {
				return fmt.Errorf("got %d with Retry-After %q, want %d", code, retryAfter, want)
			}
			return nil
		})
	}

	disk.leave(t, 900<<20)
	awaitAnswer(http.StatusServiceUnavailable)
	if s := statusOf(c).Disk; !s.Low || !strings.Contains(s.Message, "refused") {
		t.Errorf("status says %+v", s)
	}
	c.AwaitIdle()

	disk.leave(t, 0)
	for _, path := range []string{
		"/sessions", "/sessions/s1", "/sessions/s1/conversation", "/traces/" + eventtest.TraceID(1).String(), "/usage",
		"/search?q=needle1", "/network", "/records", "/problems", "/inbox", "/status", "/settings",
	} {
		if code, body := c.Do(http.MethodGet, d.api+"/api/v1"+path, "", nil); code != http.StatusOK {
			t.Errorf("GET %s on a full disk: %d %s", path, code, body)
		}
	}
	code, body := c.Do(http.MethodDelete, d.api+"/api/v1/sessions/s1", "", nil)
	if code != http.StatusServiceUnavailable || !strings.Contains(string(body), "disk is full") {
		t.Errorf("a deletion on a full disk: %d %s", code, body)
	}

	disk.release(t)
	disk.leave(t, 100<<20)
	// What a Collector writes to Kafka waits there.
	producer := must.Get(d.kafka.NewClient())
	defer producer.Close()
	stack.Eventually(t, patience, func() error {
		if free := statusOf(c).Disk.FreeBytes; free > 110<<20 {
			return fmt.Errorf("%d bytes are free", free)
		}
		return nil
	})
	check(t, kafkatest.Produce(t.Context(), producer, &kgo.Record{
		Topic: "otlp_spans", Value: spanOf(98, 10).Body,
		Headers: []kgo.RecordHeader{{Key: source.HeaderWorkspace, Value: []byte("collected")}},
	}))
	var deleted apitypes.Deleted
	c.Call(http.MethodDelete, "/api/v1/sessions/s1", nil, &deleted)
	if left := len(c.Sessions()); !deleted.Pending || left != 2 || hits(c, "needle1") != 0 || hits(c, "needle2") != 1 {
		t.Errorf("%+v left %d sessions, or the wrong hits", deleted, left)
	}
	awaitFree := func(bytes int64) {
		t.Helper()
		stack.Eventually(t, patience, func() error {
			if free := disk.free(t); free < bytes {
				return fmt.Errorf("%d MiB are free", free>>20)
			}
			return nil
		})
	}
	aged.Call(http.MethodPatch, "/api/v1/settings", apitypes.Settings{EventRetentionDays: new(30)}, nil)
	bulky.Call(http.MethodDelete, "/api/v1/workspace?confirm="+bulky.Workspace, nil, nil)
	awaitFree(330 << 20)

	disk.release(t)
	awaitAnswer(http.StatusOK)
	c.AwaitIdle()
	if statusOf(c).Disk.Low || len(c.Sessions()) != 2 || hits(c, "needle1") != 0 || hits(c, "needle2") != 1 {
		t.Errorf("afterwards there are the sessions %v", c.Sessions())
	}
	if sources := statusOf(d.client(t, "collected")).Sources; len(sources) != 1 || sources[0].Accepted != 1 {
		t.Errorf("of the Collector's span there is %+v", sources)
	}
}

// The schedule would prove nothing with a cut that spared what was not synced.
func TestAPowerCutLosesWhatWasNotSynced(t *testing.T) {
	t.Parallel()
	d := newDisk(t)
	if d.image == "" {
		t.Skip("it needs the right to mount")
	}
	check(t, os.WriteFile(filepath.Join(d.dir, "unsynced"), []byte("lost"), 0o600))
	synced := must.Get(os.Create(filepath.Join(d.dir, "synced")))
	_, err := synced.WriteString("kept")
	check(t, errors.Join(err, synced.Sync(), synced.Close()))
	d.cutPower(t)
	d.powerOn(t)
	lost, err := os.ReadFile(filepath.Join(d.dir, "unsynced"))
	if kept := must.Get(os.ReadFile(synced.Name())); string(kept) != "kept" || len(lost) > 0 {
		t.Errorf("the files hold %q and %q", kept, lost)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
}

func TestMergesAndDeletionsOutlastAPowerCut(t *testing.T) {
	d := startOnItsOwnDisk(t)
	c, tables := d.client(t, "cut"), d.openStore()
	sendSessions(c, 1, 2)
	sendSessions(c, 3, 4)
	c.Call(http.MethodDelete, "/api/v1/sessions/s1", nil, nil)
	for round, statement := range []string{"SELECT 1", "OPTIMIZE TABLE events FINAL", "OPTIMIZE TABLE units FINAL"} {
		check(t, tables.Conn().Exec(t.Context(), statement))
		d.cutPower()
		c.AwaitIdle()
		sessions, damage := c.Sessions(), statusOf(c).Damage
		deleted, kept := hits(c, "needle1"), hits(c, "needle4")
		if len(sessions) != 3 || deleted != 0 || kept != 1 || len(damage) > 0 {
			t.Fatalf("round %d: %d sessions, %d and %d hits, and the damage %+v", round, len(sessions), deleted, kept, damage)
		}
	}
	d.stop(d.services["up"][0], syscall.SIGTERM)
}

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	migrations "github.com/synapsee/synapsee/migrations/clickhouse"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	output, ok := stack.Run(t, args...)
	if !ok {
		t.Errorf("synapsee %v failed:\n%s", args, output)
	}
	return output
}

func failsWith(t *testing.T, cause string, args ...string) {
	t.Helper()
	if output, ok := stack.Run(t, args...); ok || !strings.Contains(output, cause) {
		t.Errorf("synapsee %v should fail with %q:\n%s", args, cause, output)
	}
}

func TestReplayFindsTheLocalStackAndChangesNothingThatWasRight(t *testing.T) {
	t.Parallel()
	s, recording := stack.Shared(t), parsertest.Named(t, "claudecode/subagents")
	c := s.Client(t)
	c.Send(recording.Requests(t)...)
	output := succeeds(t, "replay", "--data-dir", s.DataDir, "--workspace", c.Workspace, "--since", "1h")
	var progress apitypes.Progress
	c.Call(http.MethodPost, "/api/v1/replay", nil, &progress)
	if want := fmt.Sprintf("done. Events parsed: %d, moved to another unit: 0", progress.Events); progress.Events == 0 || !strings.Contains(output, want) {
		t.Errorf("the API gave %+v, and the command:\n%s", progress, output)
	}
	recording.Truth(t).Check(t, c.Sessions())
	failsWith(t, "has no events", "replay", "--data-dir", s.DataDir, "--workspace", "nobody")
	failsWith(t, "no synapsee up is running", "replay", "--data-dir", t.TempDir())
}

func TestEachWorkspaceSeesAndRetriesOnlyItsOwnDeadLetters(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	north, south := s.Client(t), s.Client(t)
	token := "ghp_" + strings.Repeat("aB3", 12)
	record := func(c *stack.Client, encoding source.Encoding, value string) *kgo.Record {
		return &kgo.Record{Topic: "otlp_spans", Value: []byte(value), Headers: source.Envelope{Workspace: c.Workspace, Encoding: encoding}.Headers()}
	}
	s.Produce(t,
		record(north, source.JSON, `{"cut": "`+token+`", "attributes": [{"key": "db.password", "value": {"stringValue": "Xk29fLq0ppw`),
		record(south, source.Proto, "\x1f\x8b\x08\x00\x00\x00\x00\x00"+token),
		record(north, source.Proto, "not OTLP"))
	list := func(c *stack.Client, more ...string) (letters page.List[apitypes.DeadLetter]) {
		c.AwaitIdle()
		output := succeeds(t, append([]string{"dead-letters", "list", "--server", c.API, "--workspace", c.Workspace, "--json"}, more...)...)
		if err := json.Unmarshal([]byte(output), &letters); err != nil || strings.Contains(output, token) || strings.Contains(output, "Xk29fLq0ppw") {
			t.Fatalf("%v in %s", err, output)
		}
		return letters
	}
	first := list(north, "--limit=1")
	rest, theirs := list(north, "--cursor", first.NextCursor), list(south)
	if len(first.Items) != 1 || strings.Count(first.Items[0].Sample, "[masked:") != 2 || len(rest.Items) != 1 || rest.Items[0].Sample != "not OTLP" ||
		len(theirs.Items) != 1 || theirs.Items[0].Sample != "1f 8b 08 00 00 00 00 00" {
		t.Fatalf("north has %+v and %+v, and south %+v", first, rest, theirs)
	}

	if output := succeeds(t, "dead-letters", "retry", "--server", north.API, "--workspace", north.Workspace); !strings.Contains(output, "put back: 2") {
		t.Error(output)
	}
	if again := list(north).Items; len(again) != 2 || again[0].Offset <= rest.Items[0].Offset {
		t.Errorf("they should have failed again, as new records: %+v", again)
	}
	if after := list(south).Items; len(after) != 1 || after[0] != theirs.Items[0] {
		t.Errorf("south's letters became %+v", after)
	}
}

func TestRecordsWithWildTimestampsDoNoHarm(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	c := s.Client(t)
	// More months than ClickHouse takes in one insert.
	var records []*kgo.Record
	for i := range 200 {
		records = append(records, &kgo.Record{
			Topic: "otlp_spans", Value: adk.Spans(agent(i+1, 1, 0, "a", fmt.Sprint("s", i))).Body, Timestamp: time.Date(1950+2*i, 1, 1, 0, 0, 0, 0, time.UTC),
			Headers: source.Envelope{Workspace: c.Workspace, Encoding: source.Proto}.Headers(),
		})
	}
	s.Produce(t, records...)
	c.AwaitIdle()
	var stray uint64
	err := openStore(t, s.Manifest(t).ClickHouseURL).Conn().QueryRow(t.Context(),
		"SELECT countIf(abs(dateDiff('day', received, now())) > 31) FROM events WHERE workspace = ?", c.Workspace).Scan(&stray)
	if sessions := len(c.Sessions()); err != nil || stray != 0 || sessions != len(records) {
		t.Errorf("%d sessions, %d events with a stray receive time, error %v", sessions, stray, err)
	}
}

func openStore(t *testing.T, url string) *store.Store {
	tables, err := store.Open(store.Config{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tables.Close() })
	return tables
}

func TestMigrateIsSafeToRepeatAndRefusesANewerStore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	engines, err := localstack.Start(t.Context(), localstack.Config{DataDir: dir, Kafka: true, ClickHouse: true, FalkorDB: true})
	if err != nil {
		t.Fatal(err)
	}
	defer engines.Close()
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() { succeeds(t, "migrate", "--data-dir", dir, "--engine-wait=0") })
	}
	running.Wait()
	succeeds(t, "migrate", "--data-dir", dir)
	tables := openStore(t, engines.ClickHouseURL)
	scripts, _ := fs.Glob(migrations.Files, "*.sql")
	if applied, err := store.Column[string](t.Context(), tables, "SELECT name FROM migrations FINAL ORDER BY version"); err != nil || !slices.Equal(applied, scripts) {
		t.Fatalf("applied %v of %v: %v", applied, scripts, err)
	}

	graphs := graphtest.Open(t, graph.Config{URL: engines.FalkorDBURL})
	batch := parsertest.Named(t, "adk/transfer").Facts(t, "w")[0]
	options, _ := redis.ParseURL(engines.FalkorDBURL)
	server := redis.NewClient(options)
	defer server.Close()
	if err := errors.Join(graphs.Write(t.Context(), "w", []graph.Unit{{Resolved: resolve.Explain(batch.Unit, batch)}}),
		server.Do(t.Context(), "GRAPH.QUERY", "synapsee.w", "MATCH (h:_Graph) SET h._version = 9999").Err()); err != nil {
		t.Fatal(err)
	}
	failsWith(t, "this binary knows only", "migrate", "--falkordb-url", engines.FalkorDBURL)

	if err := tables.Conn().Exec(t.Context(), "INSERT INTO migrations (version, name) VALUES (9999, 'later')"); err != nil {
		t.Fatal(err)
	}
	failsWith(t, "this binary does not know", "migrate", "--clickhouse-url", engines.ClickHouseURL)
	failsWith(t, "this binary does not know", "decoder", "--clickhouse-url", engines.ClickHouseURL,
		"--kafka-brokers", engines.KafkaBroker, "--kafka-user", engines.KafkaUser, "--kafka-password", engines.KafkaPassword)
}

// The steps are those of docs/operations.md.
func TestACopyOfTheDataFolderIsABackup(t *testing.T) {
	t.Parallel()
	s, recording := stack.Up(t), parsertest.Named(t, "adk/transfer")
	c := s.Client(t)
	c.Send(recording.Requests(t)...) // some of it is still in the broker
	s.Stop(syscall.SIGTERM)
	archive, elsewhere := filepath.Join(t.TempDir(), "synapsee.tar"), t.TempDir()
	for _, args := range [][]string{{"-cf", archive, "-C", s.DataDir, "."}, {"-xf", archive, "-C", elsewhere}} {
		if output, err := exec.Command("tar", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	if err := os.RemoveAll(s.DataDir); err != nil {
		t.Fatal(err)
	}
	restored := stack.Up(t, "--data-dir", elsewhere).Client(t)
	restored.Workspace = c.Workspace
	restored.AwaitIdle()
	recording.Truth(t).Check(t, restored.Sessions())
	if got, want := len(graphFigures(restored)), len(restored.Sessions()); got != want {
		t.Errorf("the graph has %d of %d sessions", got, want)
	}
}

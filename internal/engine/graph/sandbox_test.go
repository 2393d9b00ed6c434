package graph_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

// endlessPaths is a search on which FalkorDB never looks at its clock.
const endlessPaths = `MATCH (a:Session {id: 's1'}), (b:Session {id: 'lone'})
	WITH a, b MATCH p = (a)-[*]-(b) RETURN p LIMIT 1`

func writeSessions(t *testing.T, db *graph.DB) {
	lone := tell("lone", "lone", 1)
	lone.run("hermit", nil)
	units := []*resolve.Resolved{lone.Resolved}
	for i := range 100 {
		units = append(units, refund(fmt.Sprint("u", i), fmt.Sprint("s", i), 0))
	}
	write(t, db, units...)
}

func countSessions(t *testing.T, db *graph.DB, workspace string) int64 {
	t.Helper()
	result, err := db.Query(t.Context(), workspace, `MATCH (s:Session) RETURN count(s)`, nil)
	check(t, err)
	return result.Rows[0][0].(int64)
}

// restartingServer is a FalkorDB that comes back empty when it ends, as a container does.
func restartingServer(t *testing.T) string {
	stack, err := localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), FalkorDB: true})
	check(t, err)
	t.Cleanup(func() { check(t, stack.Close()) })
	return stack.FalkorDBURL
}

// eachSandbox runs a test with sandboxes that are children, and with one that the operator runs.
func eachSandbox(t *testing.T, test func(*testing.T, graph.Config)) {
	t.Run("child", func(t *testing.T) {
		t.Parallel()
		test(t, graphtest.Config(t))
	})
	t.Run("server", func(t *testing.T) {
		t.Parallel()
		cfg := graphtest.Config(t)
		cfg.SandboxURLs = []string{restartingServer(t)}
		test(t, cfg)
	})
}

func expectRefusal(t *testing.T, err error, reason string) {
	t.Helper()
	if _, is := errors.AsType[*graph.QueryError](err); !is || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a QueryError about %q", err, reason)
	}
}

func TestAnEndlessQueryBlocksNoWriteAndIsStopped(t *testing.T) {
	eachSandbox(t, func(t *testing.T, cfg graph.Config) {
		db := graphtest.Open(t, cfg)
		writeSessions(t, db)
		countSessions(t, db, ws)
		ended := make(chan error, 1)
		go func() {
			_, err := db.Query(t.Context(), ws, endlessPaths, nil)
			ended <- err
		}()
		time.Sleep(300 * time.Millisecond) // lets it start
		write(t, db, refund("later", "later", 0))
		_, err := db.Network(t.Context(), ws, graph.Filter{})
		check(t, err)
		if len(ended) > 0 {
			t.Error("the write did not end before the query")
		}
		// Another process, which shares the sandbox if that is a server.
		if got := countSessions(t, graphtest.Open(t, cfg), "other"); got != 0 {
			t.Errorf("another workspace has %d sessions", got)
		}
		expectRefusal(t, <-ended, "took more than")
		if got := countSessions(t, db, ws); got != 102 {
			t.Errorf("the next query finds %d sessions of 102", got)
		}
	})
}

func TestAQueryThatTakesTooMuchMemoryIsStopped(t *testing.T) {
	eachSandbox(t, func(t *testing.T, cfg graph.Config) {
		db := graphtest.Open(t, cfg)
		write(t, db, refund("u", "s", 0))
		for _, query := range []string{
			`RETURN size(range(0, 100000000))`,
			`RETURN size(reduce(s = 'a', x IN range(1, 31) | s + s))`,
		} {
			_, err := db.Query(t.Context(), ws, query, nil)
			expectRefusal(t, err, "too much memory")
			if got := countSessions(t, db, ws); got != 1 {
				t.Errorf("after %s the graph has %d sessions", query, got)
			}
		}
	})
}

func TestAChildRunsOnlyWhenNeededAndEndsWithItsCaller(t *testing.T) {
	var children localstack.Sandboxes
	var running atomic.Int32
	cfg := graphtest.Config(t)
	cfg.Launch = func(ctx context.Context) (string, func(), error) {
		url, kill, err := children.Launch(ctx)
		running.Add(1)
		return url, func() { kill(); running.Add(-1) }, err
	}
	db, err := graph.Open(cfg)
	check(t, err)
	expect := func(want int32, when string) {
		t.Helper()
		if got := running.Load(); got != want {
			t.Errorf("%d children run %s, want %d", got, when, want)
		}
	}
	writeSessions(t, db)
	expect(0, "before any query")
	countSessions(t, db, ws)
	countSessions(t, db, "other")
	expect(1, "after queries that came one by one")

	ctx, hangUp := context.WithCancel(t.Context())
	time.AfterFunc(time.Second, hangUp)
	if _, err := db.Query(ctx, ws, endlessPaths, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(0, "after the caller hung up")
	countSessions(t, db, ws)
	check(t, db.Close())
	expect(0, "after Close")
}

func TestQueriesSeeEveryEarlierWriteAndNoOtherWorkspace(t *testing.T) {
	eachSandbox(t, func(t *testing.T, cfg graph.Config) {
		db := graphtest.Open(t, cfg)
		var working sync.WaitGroup
		for _, workspace := range []string{"a", "b", "c"} {
			working.Go(func() {
				for i := range int64(15) {
					name := fmt.Sprint(workspace, i)
					check(t, db.Write(t.Context(), workspace, []graph.Unit{{Resolved: refund(name, name, 0)}}))
					if got := countSessions(t, db, workspace); got != i+1 {
						t.Errorf("%s has %d sessions, want %d", workspace, got, i+1)
					}
				}
				check(t, db.DeleteWorkspace(t.Context(), workspace))
				if got := countSessions(t, db, workspace); got != 0 {
					t.Errorf("%s has %d sessions after its deletion", workspace, got)
				}
			})
		}
		working.Wait()
	})
}

func TestPollingCopiesAGraphOnce(t *testing.T) {
	cfg := graph.Config{URL: restartingServer(t)} // its own, to count its dumps
	db, server := graphtest.Open(t, cfg), connect(t, cfg.URL)
	var units []*resolve.Resolved
	for i := range 12 {
		name := fmt.Sprint("u", i)
		units = append(units, refund(name, name, 0))
		write(t, db, units[len(units)-1])
		if i%3 == 2 { // later nodes take these ids
			check(t, db.DeleteUnits(t.Context(), ws, []string{units[0].Unit}))
			units = units[1:]
		}
		if i >= 2 {
			graphtest.Check(t, db, ws, units...)
		}
	}
	if stats := server.Info(t.Context(), "commandstats").Val(); !strings.Contains(stats, "cmdstat_dump:calls=1,") {
		t.Errorf("want one dump in:\n%s", stats)
	}

	// A patch that is gone costs another.
	units = append(units, refund("last", "last", 0))
	write(t, db, units[len(units)-1])
	check(t, server.Del(t.Context(), server.Keys(t.Context(), "*:patch:*").Val()...).Err())
	graphtest.Check(t, db, ws, units...)
}

func connect(t *testing.T, address string) *redis.Client {
	options, err := redis.ParseURL(address)
	check(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func TestASandboxThatADeadProcessLeftBusyIsRestarted(t *testing.T) {
	cfg := graphtest.Config(t)
	cfg.SandboxURLs = []string{restartingServer(t)}
	db, server := graphtest.Open(t, cfg), connect(t, cfg.SandboxURLs[0])
	write(t, db, refund("u", "s", 0))
	countSessions(t, db, ws)
	check(t, server.Set(t.Context(), "sandbox:claim", 1, time.Hour).Err()) // as one that was made long ago
	if got := countSessions(t, db, ws); got != 1 {
		t.Errorf("got %d sessions", got)
	}
}

func TestAServerThatIsNoSandboxIsLeftAlone(t *testing.T) {
	own, others := restartingServer(t), restartingServer(t)
	check(t, connect(t, others).Set(t.Context(), "precious", 1, 0).Err())
	alias, err := url.Parse(own)
	check(t, err)
	alias.Host = "localhost:" + alias.Port()
	for name, cfg := range map[string]graph.Config{
		"the graphs' own, while empty": {URL: own, SandboxURLs: []string{alias.String()}},
		"one with data":                {URL: stacktest.FalkorDB(t), SandboxURLs: []string{others}},
	} {
		if _, err := graphtest.Open(t, cfg).Query(t.Context(), ws, endlessPaths, nil); !errors.Is(err, graph.ErrNoSandbox) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if a, b := connect(t, own).DBSize(t.Context()).Val(), connect(t, others).DBSize(t.Context()).Val(); a != 0 || b != 1 {
		t.Errorf("the servers have %d and %d keys, want 0 and 1", a, b)
	}
}

func TestWithoutASandboxCypherIsRefused(t *testing.T) {
	cfg := graphtest.Config(t)
	cfg.Launch = func(context.Context) (string, func(), error) { return "", nil, errors.New("no build for this machine") }
	db, err := graph.Open(cfg)
	check(t, err)
	defer db.Close()
	if _, err := db.Query(t.Context(), ws, `RETURN 1`, nil); !errors.Is(err, graph.ErrNoSandbox) {
		t.Errorf("got %v", err)
	}
}

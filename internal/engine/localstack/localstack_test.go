package localstack_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

// hostVariable makes the test binary a stack's host, on the data folder that it names.
const hostVariable = "LOCALSTACK_TEST_HOST"

func TestMain(m *testing.M) {
	localstack.RunChild()
	if dir := os.Getenv(hostVariable); dir != "" {
		_, err := localstack.Start(context.Background(), allEngines(dir))
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test kills it, or dies
		return
	}
	m.Run()
}

func allEngines(dir string) localstack.Config {
	return localstack.Config{DataDir: dir, Kafka: true, ClickHouse: true, FalkorDB: true, Log: slog.New(slog.DiscardHandler)}
}

func oddDir(t *testing.T) string { return filepath.Join(t.TempDir(), `my "data" it's <é>&%s{a,b}*\`) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, cfg localstack.Config) *localstack.Stack {
	t.Helper()
	s, err := localstack.Start(t.Context(), cfg)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// running is false for a zombie too, which may linger where nothing reaps orphans.
func running(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", fmt.Sprint(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

// sql posts a statement as a user, or as the services' user if that is nil.
func sql(t *testing.T, e localstack.Endpoints, user *url.Userinfo, statement string) (reply string, ok bool) {
	t.Helper()
	u, err := url.Parse(e.ClickHouseURL)
	check(t, err)
	if u.Path = "/"; user != nil {
		u.User = user
	}
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Post(u.String(), "text/plain", strings.NewReader(statement))
	check(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check(t, err)
	return strings.TrimSpace(string(body)), resp.StatusCode == http.StatusOK
}

func wantSQL(t *testing.T, e localstack.Endpoints, statement, want string) {
	t.Helper()
	if got, ok := sql(t, e, nil, statement); !ok || got != want {
		t.Fatalf("%s: got %q, want %q", statement, got, want)
	}
}

func falkor(t *testing.T, e localstack.Endpoints) *redis.Client {
	opts, err := redis.ParseURL(e.FalkorDBURL)
	check(t, err)
	client := redis.NewClient(opts)
	t.Cleanup(func() { client.Close() })
	return client
}

func kafkaClient(t *testing.T, e localstack.Endpoints, opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(stacktest.Broker{Addr: e.KafkaBroker, User: e.KafkaUser, Password: e.KafkaPassword}.Opts(opts...)...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// writeAll stores the word "kept" in each engine.
func writeAll(t *testing.T, e localstack.Endpoints) {
	t.Helper()
	wantSQL(t, e, "CREATE DATABASE synapsee", "")
	wantSQL(t, e, "CREATE TABLE synapsee.t (word String) ENGINE MergeTree ORDER BY word", "")
	wantSQL(t, e, "INSERT INTO synapsee.t VALUES ('kept')", "")
	check(t, falkor(t, e).Do(t.Context(), "GRAPH.QUERY", "g", "CREATE (:Word {text: 'kept'})").Err())
	producer := kafkaClient(t, e)
	_, err := kadm.NewClient(producer).CreateTopic(t.Context(), 1, 1, nil, "t")
	check(t, err)
	check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte("kept")}).FirstErr())
	producer.Close()
}

func wantAll(t *testing.T, e localstack.Endpoints) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	wantSQL(t, e, "SELECT word FROM synapsee.t", "kept")
	if got := falkor(t, e).Do(ctx, "GRAPH.RO_QUERY", "g", "MATCH (w:Word) RETURN w.text"); !strings.Contains(fmt.Sprint(got.Val()), "kept") {
		t.Errorf("the graph holds %v", got)
	}
	consumer := kafkaClient(t, e, kgo.ConsumeTopics("t"))
	defer consumer.Close()
	if got := consumer.PollFetches(ctx).Records(); len(got) != 1 || string(got[0].Value) != "kept" {
		t.Errorf("the topic holds %v", got)
	}
}

func TestKillingTheHostEndsItsEnginesAndKeepsTheData(t *testing.T) {
	dir := oddDir(t)
	host := exec.CommandContext(t.Context(), os.Args[0])
	host.Env = append(os.Environ(), hostVariable+"="+dir)
	_, err := host.StdinPipe()
	check(t, err)
	stdout, err := host.StdoutPipe()
	check(t, err)
	check(t, host.Start())
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the host said %q", line)
	}
	before, err := localstack.ReadManifest(dir)
	check(t, err)
	writeAll(t, before.Endpoints)
	check(t, falkor(t, before.Endpoints).Save(t.Context()).Err())
	if !running(before.PIDs.ClickHouse) || !running(before.PIDs.FalkorDB) || before.PIDs.Stack != host.Process.Pid {
		t.Fatalf("engines.json has the wrong ids: %+v", before.PIDs)
	}

	check(t, host.Process.Kill())
	_ = host.Wait()
	s := start(t, allEngines(dir)) // at once, as a service manager would
	eventually(t, "the old engines are gone", func() bool { return !running(before.PIDs.ClickHouse) && !running(before.PIDs.FalkorDB) })
	if s.Endpoints != before.Endpoints {
		t.Error("the addresses or passwords changed")
	}
	wantAll(t, s.Endpoints)
}

func TestEnginesComeBackAfterACleanStopAndAfterAKill(t *testing.T) {
	dir := oddDir(t)
	s := start(t, allEngines(dir))
	writeAll(t, s.Endpoints)
	pids := s.PIDs()
	check(t, s.Close())
	if m, _ := localstack.ReadManifest(dir); running(pids.ClickHouse) || running(pids.FalkorDB) || m.PIDs != (localstack.PIDs{}) {
		t.Fatalf("Close left processes, or their ids: %+v", m.PIDs)
	}

	moved := filepath.Join(t.TempDir(), "moved")
	check(t, os.Rename(dir, moved))
	t.Setenv("PATH", t.TempDir()) // a later start needs no package client
	s = start(t, allEngines(moved))
	wantAll(t, s.Endpoints)

	pids = s.PIDs()
	check(t, syscall.Kill(pids.ClickHouse, syscall.SIGKILL))
	check(t, syscall.Kill(pids.FalkorDB, syscall.SIGKILL))
	eventually(t, "both engines are back", func() bool {
		m, err := localstack.ReadManifest(moved)
		check(t, err)
		return m.PIDs.ClickHouse != pids.ClickHouse && m.PIDs.FalkorDB != pids.FalkorDB
	})
	wantAll(t, s.Endpoints)
}

func TestARunningStack(t *testing.T) {
	cfg := allEngines(t.TempDir())
	cfg.ClickHouseNative = true
	check(t, os.Chmod(cfg.DataDir, 0o755))
	s := start(t, cfg)
	clickHouseURL, _ := url.Parse(s.ClickHouseURL)
	clickHousePassword, _ := clickHouseURL.User.Password()
	falkorOptions := *falkor(t, s.Endpoints).Options()

	t.Run("is private", func(t *testing.T) {
		for name, want := range map[string]os.FileMode{".": 0o700, "engines.json": 0o600} {
			info, err := os.Stat(filepath.Join(cfg.DataDir, name))
			check(t, err)
			if info.Mode().Perm() != want {
				t.Errorf("%s has mode %v, want %v", name, info.Mode().Perm(), want)
			}
		}
		commands, err := exec.Command("ps", "-ww", "-o", "args=", "-p", fmt.Sprintf("%d,%d", s.PIDs().ClickHouse, s.PIDs().FalkorDB)).Output()
		check(t, err)
		if strings.Contains(string(commands), clickHousePassword) || strings.Contains(string(commands), falkorOptions.Password) {
			t.Error("a password is on a command line")
		}
	})
	t.Run("refuses callers without the password", func(t *testing.T) {
		for _, user := range []*url.Userinfo{url.User("default"), url.UserPassword("synapsee", "wrong")} {
			if reply, ok := sql(t, s.Endpoints, user, "SELECT 1"); ok {
				t.Errorf("ClickHouse answered %s: %s", user, reply)
			}
		}
		stranger := redis.NewClient(&redis.Options{Addr: falkorOptions.Addr})
		defer stranger.Close()
		if stranger.Ping(t.Context()).Err() == nil {
			t.Error("FalkorDB answered without a password")
		}
	})
	t.Run("refuses a second stack", func(t *testing.T) {
		_, err := localstack.Start(t.Context(), cfg)
		wantOneLine(t, err, "another stack is using the data folder")
	})
	t.Run("refuses a busy port", func(t *testing.T) {
		other := allEngines(t.TempDir())
		other.KafkaListen = s.KafkaBroker
		_, err := localstack.Start(t.Context(), other)
		wantOneLine(t, err, s.KafkaBroker+": the port is in use")
		start(t, localstack.Config{DataDir: other.DataDir}) // no engine of the failed start still holds the folder
	})
	t.Run("speaks ClickHouse's native protocol", func(t *testing.T) {
		conn, err := clickhouse.Open(&clickhouse.Options{
			Addr: []string{s.ClickHouseNativeAddr}, Auth: clickhouse.Auth{Username: "synapsee", Password: clickHousePassword},
		})
		check(t, err)
		defer conn.Close()
		check(t, conn.Exec(t.Context(), "SELECT 1"))
	})
	t.Run("merges parts, frees them, and logs no queries", func(t *testing.T) {
		wantSQL(t, s.Endpoints, "CREATE DATABASE m", "")
		wantSQL(t, s.Endpoints, `CREATE TABLE m.t (n UInt8) ENGINE MergeTree ORDER BY n SETTINGS old_parts_lifetime = 0,
			merge_tree_clear_old_parts_interval_seconds = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 1, cleanup_delay_period_random_add = 0`, "")
		for range 12 {
			wantSQL(t, s.Endpoints, "INSERT INTO m.t VALUES (1)", "")
		}
		eventually(t, "parts are merged and removed", func() bool {
			few, _ := sql(t, s.Endpoints, nil, "SELECT count() < 12 FROM system.parts WHERE database = 'm'")
			return few == "1"
		})
		wantSQL(t, s.Endpoints, "ALTER TABLE m.t DELETE WHERE n = 1 SETTINGS mutations_sync = 1", "")
		wantSQL(t, s.Endpoints, "SELECT count() FROM system.tables WHERE database = 'system' AND name LIKE '%_log' AND engine LIKE '%MergeTree'", "0")
		log, err := os.ReadFile(filepath.Join(cfg.DataDir, "logs/clickhouse.log"))
		check(t, err)
		if strings.Contains(string(log), "INSERT INTO m.t") {
			t.Error("queries are logged")
		}
	})
	t.Run("writes to the graph after a failed snapshot", func(t *testing.T) {
		client, blocker := falkor(t, s.Endpoints), filepath.Join(cfg.DataDir, "falkordb/dump.rdb")
		check(t, os.Mkdir(blocker, 0o700))
		check(t, client.BgSave(t.Context()).Err())
		eventually(t, "the snapshot fails", func() bool {
			return strings.Contains(client.Info(t.Context(), "persistence").Val(), "rdb_last_bgsave_status:err")
		})
		check(t, client.Do(t.Context(), "GRAPH.QUERY", "g", "CREATE (:Word)").Err())
	})
}

func TestTakenPortsAreReplaced(t *testing.T) {
	cfg := localstack.Config{DataDir: t.TempDir(), Kafka: true}
	first := start(t, cfg)
	check(t, first.Close())
	squatter, err := net.Listen("tcp", first.KafkaBroker)
	check(t, err)
	defer squatter.Close()
	check(t, kafkaClient(t, start(t, cfg).Endpoints).Ping(t.Context()))
}

func TestWhatCannotStartGetsOneLine(t *testing.T) {
	t.Run("no npm", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		_, err := localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), CacheDir: t.TempDir(), ClickHouse: true})
		wantOneLine(t, err, "install Node.js")
	})
	t.Run("a broker open to the network", func(t *testing.T) {
		_, err := localstack.Start(t.Context(), localstack.Config{DataDir: t.TempDir(), Kafka: true, KafkaListen: ":0"})
		wantOneLine(t, err, "this machine only")
	})
}

func wantOneLine(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %q, want one line with %q", err, want)
	}
}

func TestADamagedSnapshotIsSetAside(t *testing.T) {
	var log strings.Builder
	cfg := localstack.Config{DataDir: t.TempDir(), FalkorDB: true, Log: slog.New(slog.NewTextHandler(&log, nil))}
	path := filepath.Join(cfg.DataDir, "falkordb/dump.rdb")
	s := start(t, cfg)
	const create = "UNWIND range(1, 300) AS i CREATE (:A {i: i})-[:TO]->(:B {name: toString(i)})"
	check(t, falkor(t, s.Endpoints).Do(t.Context(), "GRAPH.QUERY", "g", create).Err())
	check(t, s.Close())
	sound, err := os.ReadFile(path)
	check(t, err)

	half := len(sound) / 2
	flipped := slices.Clone(sound)
	flipped[half] ^= 0xff
	for name, damaged := range map[string][]byte{
		"empty":       {},
		"other text":  []byte("not a snapshot"),
		"cut":         sound[:half],
		"cut at last": sound[:len(sound)-3],
		"zeroed tail": slices.Concat(sound[:half], make([]byte, half)),
		"flipped":     flipped,
	} {
		log.Reset()
		check(t, os.WriteFile(path, damaged, 0o600))
		s = start(t, cfg)
		keys := falkor(t, s.Endpoints).DBSize(t.Context()).Val()
		check(t, s.Close())
		aside, err := os.ReadFile(path + ".damaged")
		if err != nil || !slices.Equal(aside, damaged) || keys != 0 || !strings.Contains(log.String(), "set aside") {
			t.Errorf("%s: %d keys, %d bytes set aside (%v), and the log %q", name, keys, len(aside), err, &log)
		}
	}

	check(t, os.WriteFile(path, sound, 0o600))
	if keys := falkor(t, start(t, cfg).Endpoints).Exists(t.Context(), "g").Val(); keys != 1 {
		t.Error("a sound snapshot was not loaded")
	}
	if _, err := os.Stat(path + ".damaged"); err == nil {
		t.Error("the damaged snapshot outlasts the next start")
	}
}

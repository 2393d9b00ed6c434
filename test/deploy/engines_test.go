//go:build heavy && linux

package deploy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/install"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/apachekafka"
)

// Each engine here takes a container's settings the way its image's start script does.

func engineCache(t *testing.T) install.Cache {
	base, err := os.UserCacheDir()
	check(t, err)
	return install.Cache{Dir: filepath.Join(base, "synapsee"), Progress: os.Stderr}
}

func accepts(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	}
}

func java(t *testing.T, classPath string, args ...string) []string {
	path, err := exec.LookPath("java")
	check(t, err)
	return append([]string{
		path, "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Djava.io.tmpdir=" + t.TempDir(), "-cp", classPath,
	}, args...)
}

// startKafka uses the class with which the image turns variables into properties and formats its volume.
func (h *host) startKafka(c container, env []string) {
	t, dir := h.t, h.t.TempDir()
	if c.Image != "apache/kafka:"+apachekafka.Version {
		t.Fatalf("the tests run Kafka %s, not %s", apachekafka.Version, c.Image)
	}
	jars, err := apachekafka.ClassPath(t.Context())
	check(t, err)
	for _, name := range []string{"server.properties", "log4j2.yaml", "tools-log4j2.yaml"} {
		write(t, dir, "defaults/"+name, "")
	}
	run(t, dir, append(env, "KAFKA_LOG_DIRS="+filepath.Join(dir, c.Env["KAFKA_LOG_DIRS"])), java(t, jars, "kafka.docker.KafkaDockerWrapper", "setup",
		"--default-configs-dir", "defaults", "--mounted-configs-dir", t.TempDir(), "--final-configs-dir", dir)...)
	broker := java(t, jars, "kafka.Kafka", "server.properties")
	serve(t, dir, accepts(h.address("9092")), broker[0], broker...)
}

func (h *host) startFalkorDB(c container) {
	engine, err := engineCache(h.t).FalkorDB(h.t.Context())
	check(h.t, err)
	ip, port, _ := net.SplitHostPort(h.address("6379"))
	serve(h.t, h.t.TempDir(), accepts(h.address("6379")), engine.Server, slices.Concat(
		[]string{engine.Server}, strings.Fields(c.Env["REDIS_ARGS"]), []string{"--bind", ip, "--port", port},
		[]string{"--loadmodule", engine.Module}, strings.Fields(c.Env["FALKORDB_ARGS"]))...)
}

// startSandbox runs the container's own script, with what the image has on its PATH and in its variables.
func (h *host) startSandbox(c container) {
	t, dir := h.t, h.t.TempDir()
	engine, err := engineCache(t).FalkorDB(t.Context())
	check(t, err)
	ip, port, _ := net.SplitHostPort(h.address("6380"))
	if !strings.Contains(c.Env["REDIS_ARGS"], "--port 6380") {
		t.Fatalf("the sandbox listens elsewhere: %q", c.Env["REDIS_ARGS"])
	}
	command := []string{
		"/usr/bin/env", "PATH=" + filepath.Dir(engine.Server) + ":/usr/bin:/bin",
		"FALKORDB_BIN_PATH=" + filepath.Dir(engine.Module),
		"REDIS_ARGS=" + c.Env["REDIS_ARGS"] + " --bind " + ip + " --port " + port,
	}
	for _, word := range c.Entrypoint {
		if content, mounted := c.Files[word]; mounted {
			word = write(t, dir, word, content)
		}
		command = append(command, word)
	}
	serve(t, dir, accepts(h.address("6380")), command[0], command...)
}

// startClickHouse runs the library build, as the local stack does, with the container's account and mounted files.
func (h *host) startClickHouse(c container) {
	t, dir := h.t, h.t.TempDir()
	library, err := engineCache(t).ClickHouse(t.Context())
	check(t, err)
	users := read(t, parsertest.Root(t), "internal/engine/localstack/settings/clickhouse-users.xml")
	write(t, dir, "users.xml", fmt.Sprintf(strings.ReplaceAll(users, "synapsee>", c.Env["CLICKHOUSE_USER"]+">"), sha256.Sum256([]byte(c.Env["CLICKHOUSE_PASSWORD"]))))
	write(t, dir, "config.xml", "<clickhouse><users_config>users.xml</users_config></clickhouse>")
	if len(c.Files) == 0 {
		t.Fatal("ClickHouse has no configuration")
	}
	for path, content := range c.Files {
		write(t, dir, strings.TrimPrefix(path, "/etc/clickhouse-server/"), content)
	}
	address := h.address("8123")
	ip, port, _ := net.SplitHostPort(address)
	env := []string{"CLICKHOUSE_PASSWORD=" + c.Env["CLICKHOUSE_PASSWORD"]}
	serveWith(t, dir, env, func(ctx context.Context) error { return ops.Probe(ctx, "http://"+address+"/ping") },
		"/proc/self/exe", "synapsee-clickhouse", library, "--config-file=config.xml", "--listen_host="+ip, "--http_port="+port,
		"--path="+filepath.Join(dir, "db"), "--log-level=warning",
		"--query=SYSTEM START LISTEN HTTP; SELECT sleep(1) FROM numbers(1000000000) SETTINGS max_block_size = 1 FORMAT Null")
}

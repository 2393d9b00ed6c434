package peers

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	phoenixVersion = "20.26.1"
	// Phoenix does not bound these, and fails to start with 1.46.
	phoenixSDK      = "opentelemetry-sdk<1.46"
	phoenixExporter = "opentelemetry-exporter-otlp<1.46"
)

// A Phoenix is a running Arize Phoenix, with its default store: SQLite.
type Phoenix struct {
	*Process
	HTTP, GRPC string // host:port

	venv, dir string
}

// StartPhoenix installs Phoenix once, which needs python3, and runs it in dir. It makes no outside requests.
// Its gRPC port cannot be kept to loopback.
func StartPhoenix(ctx context.Context, dir string) (*Phoenix, error) {
	venv, err := cached(ctx, "phoenix-"+phoenixVersion, func(venv string) error {
		if err := runNicely(ctx, venv, "python3", "-m", "venv", "."); err != nil {
			return err
		}
		return runNicely(ctx, venv, "bin/pip", "install", "--quiet", "arize-phoenix=="+phoenixVersion, phoenixSDK, phoenixExporter)
	})
	if err != nil {
		return nil, err
	}
	p := &Phoenix{HTTP: FreeAddr(), GRPC: FreeAddr(), venv: venv, dir: dir}
	host, httpPort, _ := net.SplitHostPort(p.HTTP)
	_, grpcPort, _ := net.SplitHostPort(p.GRPC)
	p.Process, err = Start(ctx, Command{
		Name: "phoenix", Dir: dir, Args: []string{filepath.Join(venv, "bin", "phoenix"), "serve"},
		Env: []string{
			"PHOENIX_WORKING_DIR=" + dir, "PHOENIX_HOST=" + host, "PHOENIX_PORT=" + httpPort, "PHOENIX_GRPC_PORT=" + grpcPort,
			"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false",
			"PHOENIX_DISABLE_AGENT_ASSISTANT=true", "PHOENIX_ALLOWED_SANDBOX_PROVIDERS=NONE",
		},
		Ready: Answering("http://" + p.HTTP + "/readyz"),
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Spans counts the stored spans, from outside the server, so that asking costs it nothing.
func (p *Phoenix) Spans(ctx context.Context) (int, error) {
	const script = `import sqlite3; print(*sqlite3.connect("file:phoenix.db?mode=ro", uri=True).execute("SELECT count(*) FROM spans").fetchone())`
	cmd := exec.CommandContext(ctx, filepath.Join(p.venv, "bin", "python"), "-S", "-c", script)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("count Phoenix's spans: %w: %s", err, out)
	}
	return strconv.Atoi(strings.TrimSpace(string(out)))
}

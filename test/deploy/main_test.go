//go:build heavy && linux

// Package deploy proves what can be proved of the compose file, the chart and the archives without a container engine.
package deploy

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/supervise"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

const patience = 5 * time.Minute

func TestMain(m *testing.M) {
	localstack.RunChild()
	stack.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var toolFolder = sync.OnceValues(func() ([]byte, error) {
	fetch := exec.Command("./tools")
	fetch.Stderr = os.Stderr
	return fetch.Output()
})

func tool(t *testing.T, name string) string {
	t.Helper()
	dir, err := toolFolder()
	check(t, err)
	return filepath.Join(strings.TrimSpace(string(dir)), name)
}

// try runs a program to its end, with further variables, and gives all that it printed.
func try(t *testing.T, dir string, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	output, err := try(t, dir, env, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", args, err, output)
	}
	return output
}

// serve starts a server, which ends with the test or the test binary.
func serve(t *testing.T, dir string, ready func(context.Context) error, path string, args ...string) {
	t.Helper()
	serveWith(t, dir, nil, ready, path, args...)
}

// serveWith is serve with some variables.
func serveWith(t *testing.T, dir string, env []string, ready func(context.Context) error, path string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	log := filepath.Join(t.TempDir(), "log")
	t.Cleanup(func() {
		if output, _ := os.ReadFile(log); t.Failed() {
			t.Logf("%s printed:\n%s", args[0], output[max(0, len(output)-2000):])
		}
	})
	process, err := supervise.Start(ctx, supervise.Spec{
		Name: args[0], Path: path, Args: args, Env: append(env, "TZ=UTC"), Dir: dir, LogFile: log,
		Ready: ready, OnReady: func(int) {}, Log: slog.Default(),
	})
	check(t, err)
	t.Cleanup(func() { _ = process.Stop() }) // it is killed if it does not stop
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestWorkflow(t *testing.T) {
	run(t, parsertest.Root(t), nil, tool(t, "actionlint"), ".github/workflows/ci.yml")
}

// Package peers builds and runs the programs that Synapsee is tested with and measured against.
package peers

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/synapsee/synapsee/internal/base/files"
	"github.com/synapsee/synapsee/internal/engine/supervise"
)

// A Command is a server to run.
type Command struct {
	Name  string   // its output goes to Dir/Name.log
	Dir   string   // the working folder
	Args  []string // the executable and its arguments
	Env   []string // besides this process's own, less the settings of Synapsee and the peers
	Ready func(context.Context) error
}

// A Process is a running server. It does not outlive this process.
type Process struct {
	*supervise.Process
	PID int // of its first start: if the server dies and is restarted, nothing has this id
}

// Start returns once the server is ready.
func Start(ctx context.Context, c Command) (*Process, error) {
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SYNAPSEE_") || strings.HasPrefix(v, "OTEL_") || strings.HasPrefix(v, "PHOENIX_")
	})
	p := &Process{}
	var first sync.Once
	var err error
	p.Process, err = supervise.Start(ctx, supervise.Spec{
		Name: c.Name, Path: c.Args[0], Args: c.Args, Env: append(inherited, c.Env...), Dir: c.Dir,
		LogFile: filepath.Join(c.Dir, c.Name+".log"), Log: slog.Default(), Ready: c.Ready,
		OnReady: func(pid int) { first.Do(func() { p.PID = pid }) },
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Listening is a readiness check that passes once addr takes connections.
func Listening(addr string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// Answering is a readiness check that passes once url answers 200.
func Answering(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", url, resp.Status)
		}
		return nil
	}
}

// FreeAddr returns a loopback address that nothing listens on. It panics if there is none.
func FreeAddr() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// cached returns a folder in the user's cache, which install has filled once.
func cached(ctx context.Context, name string, install func(dir string) error) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(base, "synapsee", "peers", name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock, err := files.Lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "Installing %s (once; it takes a few minutes)\n", dir)
	if err := install(dir); err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	return dir, os.WriteFile(done, nil, 0o600)
}

// runNicely runs a slow step at low priority.
func runNicely(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "nice", append([]string{"-n", "15"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out[max(0, len(out)-2000):])
	}
	return nil
}

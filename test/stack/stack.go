// Package stack runs the real synapsee binary for tests, and talks to it as a user would.
package stack

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/parsers/parsertest"
)

// Main runs a package's tests, and then stops the shared stack and removes the binary.
//
//	func TestMain(m *testing.M) { stack.Main(m) }
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "synapsee-test"); err != nil {
		panic(err)
	}
	code := m.Run()
	if shared != nil {
		shared.process.stop(syscall.SIGTERM)
	}
	os.RemoveAll(scratch)
	os.Exit(code)
}

var (
	scratch string

	buildOnce  sync.Once
	buildError error

	sharedOnce sync.Once
	shared     *Stack
)

// Binary builds synapsee once, and gives its path.
func Binary(t testing.TB) string {
	t.Helper()
	if scratch == "" {
		t.Fatal("TestMain must call stack.Main")
	}
	path := filepath.Join(scratch, "synapsee")
	buildOnce.Do(func() {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/synapsee")
		build.Dir = parsertest.Root(t)
		if out, err := build.CombinedOutput(); err != nil {
			buildError = fmt.Errorf("build synapsee: %w\n%s", err, out)
		}
	})
	if buildError != nil {
		t.Fatal(buildError)
	}
	return path
}

// Stack is a running `synapsee up`.
type Stack struct {
	// API and OTLPHTTP are URLs, and OTLPGRPC a host and port. They last through a restart.
	API, OTLPHTTP, OTLPGRPC string
	DataDir                 string

	args    []string
	process *Process
}

// Shared gives one stack with default settings for all of a package's tests. Each should use a workspace of its own.
func Shared(t testing.TB) *Stack {
	t.Helper()
	sharedOnce.Do(func() {
		s := configure(t, filepath.Join(scratch, "data"), nil)
		s.start(t)
		shared = s
	})
	if shared == nil {
		t.Fatal("the shared stack did not start")
	}
	return shared
}

// Up starts a stack of the test's own, with further arguments, and stops it when the test ends.
func Up(t testing.TB, args ...string) *Stack {
	t.Helper()
	s := configure(t, filepath.Join(t.TempDir(), "data"), args)
	t.Cleanup(func() {
		if s.process != nil {
			s.process.stop(syscall.SIGTERM)
			s.process.logIfFailed(t)
		}
	})
	s.start(t)
	return s
}

func configure(t testing.TB, dataDir string, args []string) *Stack {
	api, otlpHTTP, otlpGRPC := FreeAddress(t), FreeAddress(t), FreeAddress(t)
	return &Stack{
		API: "http://" + api, OTLPHTTP: "http://" + otlpHTTP, OTLPGRPC: otlpGRPC, DataDir: dataDir,
		args: slices.Concat([]string{"up", "--data-dir", dataDir, "--listen", api, "--otlp-http", otlpHTTP, "--otlp-grpc", otlpGRPC}, args),
	}
}

func (s *Stack) start(t testing.TB) {
	t.Helper()
	s.process = start(t, Binary(t), nil, s.args)
	s.process.AwaitReady(t, s.API)
}

// Stop signals the stack and waits for it to end.
func (s *Stack) Stop(signal syscall.Signal) { s.process.stop(signal) }

// Restart stops the stack with a signal, if it runs, and starts it again on the same data and addresses.
func (s *Stack) Restart(t testing.TB, signal syscall.Signal) {
	t.Helper()
	s.Stop(signal)
	s.start(t)
}

// PID is that of `synapsee up`, whose engines are processes of their own.
func (s *Stack) PID() int { return s.process.PID() }

// Output is what the stack has printed since its last start.
func (s *Stack) Output() string { return s.process.Output() }

// Eventually waits for check to pass, and fails with its last error.
func Eventually(t testing.TB, patience time.Duration, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
	}
}

// FreeAddress gives a loopback address that nothing listens on. It lies below the ports that the
// system hands out, so no other connection takes it meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 10000+rand.IntN(22000))
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

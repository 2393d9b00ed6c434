package stack

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a synapsee command that runs in the background.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs synapsee with further environment variables, and stops it when the test ends.
func Start(t testing.TB, env []string, args ...string) *Process {
	t.Helper()
	return StartBinary(t, Binary(t), env, args...)
}

// StartBinary is Start for another build of synapsee.
func StartBinary(t testing.TB, binary string, env []string, args ...string) *Process {
	t.Helper()
	p := start(t, binary, env, args)
	t.Cleanup(func() {
		p.stop(syscall.SIGTERM)
		p.logIfFailed(t)
	})
	return p
}

func start(t testing.TB, binary string, env, args []string) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = append(os.Environ(), env...), p, p, time.Second
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // ExitCode tells
		close(p.exited)
	}()
	return p
}

func (p *Process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

// Output is all that the process has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Stop signals the process, waits for it to end and gives its exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	p.stop(signal)
	return p.cmd.ProcessState.ExitCode()
}

func (p *Process) stop(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

func (p *Process) logIfFailed(t testing.TB) {
	if t.Failed() {
		output := p.Output()
		t.Logf("synapsee %s printed:\n%s", p.cmd.Args[1], output[max(0, len(output)-8000):])
	}
}

// AwaitReady waits for /readyz at a URL. The first start may have engines to fetch.
func (p *Process) AwaitReady(t testing.TB, url string) {
	t.Helper()
	client := http.Client{Timeout: 5 * time.Second}
	Eventually(t, 5*time.Minute, func() error {
		if !p.Running() {
			t.Fatalf("synapsee ended:\n%s", p.Output())
		}
		response, err := client.Get(url + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	})
}

// Run runs a synapsee command to its end, and gives what it printed and whether it succeeded.
func Run(t testing.TB, args ...string) (output string, ok bool) {
	t.Helper()
	p := start(t, Binary(t), nil, args)
	select {
	case <-p.exited:
	case <-time.After(2 * time.Minute):
		p.stop(syscall.SIGKILL)
		t.Fatalf("synapsee %v did not end:\n%s", args, p.Output())
	}
	return p.Output(), p.cmd.ProcessState.Success()
}

// PeakMiB is the most memory that a process has had resident, or 0 once it has ended. It needs Linux.
func PeakMiB(pid int) int {
	state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(state), "VmHWM:")
	var kib int
	_, _ = fmt.Sscan(peak, &kib) // which leaves 0
	return kib >> 10
}

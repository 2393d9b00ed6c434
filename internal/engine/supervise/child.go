package supervise

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// watchdogScript waits for the end of its input, then kills its process group.
//
// Only this process holds the other end of that pipe, and the system closes it however this process ends. That works
// on Linux and macOS alike, and covers the server's own children. A shell costs next to no memory, and survives when
// every process with this program's name is killed.
const watchdogScript = `trap '' HUP INT TERM; read _; kill -s KILL 0`

// child is one run of a server, in a process group led by its watchdog.
// A terminal's Ctrl-C does not reach that group, so the server stays up while its clients finish their work.
type child struct {
	server *exec.Cmd
	exited chan struct{} // closed once the group is gone
}

func spawn(spec Spec, output io.Writer) (*child, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env = []string{}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	server := &exec.Cmd{
		Path: spec.Path, Args: spec.Args, Dir: spec.Dir, Env: append(loaderEnv(), spec.Env...),
		Stdin: strings.NewReader(spec.Input), Stdout: output, Stderr: output, ExtraFiles: []*os.File{spec.Hold},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid},
		WaitDelay:   200 * time.Millisecond, // a fork of the server may still hold its output
	}
	if err := server.Start(); err != nil {
		lifeline.Close()
		_ = watchdog.Wait() // it ends by killing itself
		return nil, err
	}

	c := &child{server: server, exited: make(chan struct{})}
	unwatched := make(chan struct{})
	go func() {
		_ = watchdog.Wait()
		_ = server.Process.Kill() // in case someone killed the watchdog alone
		close(unwatched)
	}()
	go func() {
		_ = server.Wait() // ProcessState has the outcome
		lifeline.Close()
		<-unwatched
		close(c.exited)
	}()
	return c, nil
}

// loaderEnv returns the variables that a server may need to find its libraries.
func loaderEnv() []string {
	env := []string{}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "NIX_LD", "NIX_LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (c *child) pid() int { return c.server.Process.Pid }

// terminate asks the server to end and reports whether it did so in time. Either way it is gone afterwards.
func (c *child) terminate(patience time.Duration) bool {
	_ = c.server.Process.Signal(syscall.SIGTERM) // fails only if it has ended already
	select {
	case <-c.exited:
		return true
	case <-time.After(patience):
		c.kill()
		return false
	}
}

func (c *child) kill() {
	_ = c.server.Process.Kill()
	<-c.exited
}

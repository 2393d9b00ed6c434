// Package supervise keeps a server process running for as long as this process lives, and no longer.
package supervise

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/synapsee/synapsee/internal/base/ops"
)

const (
	readyTimeout = 10 * time.Minute // loading a large graph is slow
	stopTimeout  = 2 * time.Minute  // and so is saving it
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
)

// Spec describes a server.
type Spec struct {
	Name    string   // for messages
	Path    string   // the executable
	Args    []string // including argv[0]
	Env     []string // the server gets these, and none of this process's secrets
	Input   string   // its standard input
	Dir     string
	LogFile string   // takes the server's output; bounded in size
	Hold    *os.File // stays open in the server, as a lock must

	Clean   func()                      // optional; called before each start
	Ready   func(context.Context) error // nil once the server answers
	OnReady func(pid int)               // called after each start
	Log     *slog.Logger

	// Derived, if set, is the path of a file that the server loads and can do without.
	// If the server starts only without it, it is set aside with DamagedSuffix.
	Derived string
}

// DamagedSuffix ends the name of a file that was set aside.
const DamagedSuffix = ".damaged"

// Process is a server that is restarted whenever it dies.
type Process struct {
	spec   Spec
	output *logFile
	cancel context.CancelFunc
	result chan error
}

// Start returns once the server is ready. A server that fails this first start is not tried again.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	output, err := openLog(spec.LogFile)
	if err != nil {
		return nil, err
	}
	p := &Process{spec: spec, output: output, result: make(chan error, 1)}
	first, err := p.launch(ctx)
	if err != nil {
		output.Close()
		return nil, err
	}
	ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() { p.result <- p.keepRunning(ctx, first) }()
	return p, nil
}

// StartOnce is Start for a server that has nothing to save: it is not restarted, keeps no log, and ends at kill.
func StartOnce(ctx context.Context, spec Spec) (kill func(), err error) {
	spec.OnReady = func(int) {}
	p := &Process{spec: spec, output: new(logFile)}
	c, err := p.tryLaunch(ctx)
	if err != nil {
		return nil, err
	}
	return c.kill, nil
}

// Stop asks the server to end, and kills it if it does not. Call it once.
func (p *Process) Stop() error {
	p.cancel()
	defer p.output.Close()
	return <-p.result
}

func (p *Process) keepRunning(ctx context.Context, current *child) error {
	pauses := ops.Pauses(firstBackoff, maxBackoff)
	for {
		since := time.Now()
		select {
		case <-ctx.Done():
			if !current.terminate(stopTimeout) {
				return fmt.Errorf("%s was killed, since it did not stop within %s", p.spec.Name, stopTimeout)
			}
			return nil
		case <-current.exited:
		}
		if time.Since(since) > maxBackoff {
			pauses.Reset()
		}
		for err := p.failure("died", current); err != nil; current, err = p.launch(ctx) {
			pause := pauses.NextBackOff()
			if ctx.Err() == nil {
				p.spec.Log.Warn("restarting an engine", "in", pause.Round(time.Millisecond), "error", err)
			}
			if ops.Sleep(ctx, pause) != nil {
				return nil //nolint:nilerr // being told to stop is no failure
			}
		}
		p.spec.Log.Info("the engine is back", "engine", p.spec.Name)
	}
}

// launch starts the server, without its derived file if need be. Trying tells more than the output would:
// a damaged file can make a server complain in many ways, or crash.
func (p *Process) launch(ctx context.Context) (*child, error) {
	c, err := p.tryLaunch(ctx)
	file, aside := p.spec.Derived, p.spec.Derived+DamagedSuffix
	if err == nil || ctx.Err() != nil || file == "" || os.Rename(file, aside) != nil {
		return c, err
	}
	c, errWithout := p.tryLaunch(ctx)
	if errWithout != nil { // the file is not at fault
		return nil, errors.Join(errWithout, os.Rename(aside, file))
	}
	p.spec.Log.Warn("an engine cannot load its snapshot, which is set aside; its data will be rebuilt",
		"engine", p.spec.Name, "file", aside, "error", err)
	return c, nil
}

// tryLaunch starts the server and waits until it is ready.
func (p *Process) tryLaunch(ctx context.Context) (*child, error) {
	if p.spec.Clean != nil {
		p.spec.Clean()
	}
	p.output.forgetTail()
	c, err := spawn(p.spec, p.output)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", p.spec.Name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		if p.probe(ctx) == nil {
			p.spec.OnReady(c.pid())
			return c, nil
		}
		select {
		case <-c.exited:
			return nil, p.failure("did not start", c)
		case <-ctx.Done():
			c.kill()
			return nil, fmt.Errorf("wait for %s: %w%s", p.spec.Name, ctx.Err(), p.output.reference())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *Process) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return p.spec.Ready(ctx)
}

// failure describes the end of a child in one line.
func (p *Process) failure(what string, c *child) error {
	return fmt.Errorf("%s %s (%s)%s%s", p.spec.Name, what, c.server.ProcessState, p.output.cause(), p.output.reference())
}

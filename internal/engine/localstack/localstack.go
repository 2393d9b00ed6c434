// Package localstack runs Kafka, ClickHouse and FalkorDB on one machine, with no Docker and no root.
//
// The broker runs in this process. ClickHouse and FalkorDB are supervised children that listen on loopback, come back
// on the same port when they die, and never outlive this process. A program that calls Start must call RunChild first.
package localstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/engine/broker"
	"github.com/synapsee/synapsee/internal/engine/install"
	"github.com/synapsee/synapsee/internal/engine/supervise"
)

// user is the account that the services use on the broker and on ClickHouse.
const user = "synapsee"

// Config says which engines to start, and where they keep things.
type Config struct {
	DataDir  string // made private to the user; one stack at a time
	CacheDir string // engine binaries; default: synapsee in the user's cache folder

	Kafka, ClickHouse, FalkorDB bool

	// Unlisted leaves engines.json as it is, for a command that needs an engine of a stopped stack for a moment.
	Unlisted bool

	KafkaListen string // host:port on loopback; default: a free loopback port
	// ClickHouseNative also opens ClickHouse's TCP port. It is for benchmarks and tests only:
	// a wrong password or a reset connection on that port aborts the engine.
	ClickHouseNative bool

	Progress io.Writer    // is told about downloads; default: nobody
	Log      *slog.Logger // default: slog.Default()
}

// Stack is a set of running engines.
type Stack struct {
	Endpoints

	cfg   Config
	cache install.Cache
	lock  *os.File

	mu         sync.Mutex // guards what follows, and engines.json
	pids       PIDs
	broker     *broker.Broker
	processes  []*supervise.Process
	closeOnce  sync.Once
	closeError error
}

// Start fetches what is missing, starts the engines in parallel and returns once all of them answer.
// The context bounds the start only: the engines run until Close.
func Start(ctx context.Context, cfg Config) (*Stack, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	lock, err := claimDataDir(ctx, cfg.DataDir)
	if err != nil {
		return nil, err
	}
	s := &Stack{cfg: cfg, lock: lock, cache: install.Cache{Dir: cfg.CacheDir, Progress: cfg.Progress}}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.stop(), lock.Close())
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context) error {
	// Addresses and passwords carry over, so that clients outside this process reconnect after a restart.
	// Without a readable record they are simply new.
	last, _ := ReadManifest(s.cfg.DataDir)

	engines, ctx := errgroup.WithContext(ctx)
	if s.cfg.Kafka {
		engines.Go(func() error { return s.startKafka(ctx, last.Endpoints) })
	}
	if s.cfg.ClickHouse {
		engines.Go(func() error { return s.startClickHouse(ctx, last.Endpoints) })
	}
	if s.cfg.FalkorDB {
		engines.Go(func() error { return s.startFalkorDB(ctx, last.Endpoints) })
	}
	if err := engines.Wait(); err != nil {
		return err
	}
	return s.publish(func(p *PIDs) { p.Stack = os.Getpid() })
}

// PIDs returns the current process ids. A child's id changes when it is restarted.
func (s *Stack) PIDs() PIDs {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pids
}

// Close lets each engine save its state and stop, then frees the data folder.
func (s *Stack) Close() error {
	s.closeOnce.Do(func() {
		s.closeError = errors.Join(s.stop(), s.publish(func(p *PIDs) { *p = PIDs{} }), s.lock.Close())
	})
	return s.closeError
}

func (s *Stack) stop() error {
	var stopping errgroup.Group
	for _, p := range s.processes {
		stopping.Go(p.Stop)
	}
	if s.broker != nil {
		s.broker.Close()
	}
	return stopping.Wait()
}

// publishLater waits out a full disk, which is what may have ended the engine. It ends once the stack is closed.
func (s *Stack) publishLater() {
	for s.publish(func(*PIDs) {}) != nil {
		time.Sleep(time.Second)
	}
}

// supervise starts an engine and keeps *pid, a field of s.pids, current.
func (s *Stack) supervise(ctx context.Context, spec supervise.Spec, pid *int) error {
	spec.Log = s.cfg.Log
	spec.LogFile = filepath.Join(s.cfg.DataDir, "logs", filepath.Base(spec.Dir)+".log")
	spec.Hold = s.lock // the folder stays taken until the last engine has let go of its files
	spec.OnReady = func(id int) {
		if err := s.publish(func(*PIDs) { *pid = id }); err != nil {
			s.cfg.Log.Warn("cannot record the engine's process id", "engine", spec.Name, "error", err)
			go s.publishLater()
		}
	}
	p, err := supervise.Start(ctx, spec)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = append(s.processes, p)
	return nil
}

// complete fills in the defaults and makes the paths absolute, since each engine runs in a folder of its own.
func (c *Config) complete() (err error) {
	if c.DataDir == "" {
		return errors.New("the local stack needs a data folder")
	}
	if c.CacheDir == "" {
		if c.CacheDir, err = defaultCacheDir(); err != nil {
			return err
		}
	}
	if c.Progress == nil {
		c.Progress = io.Discard
	}
	if c.Log == nil {
		c.Log = slog.Default()
	}
	if c.DataDir, err = filepath.Abs(c.DataDir); err != nil {
		return err
	}
	c.CacheDir, err = filepath.Abs(c.CacheDir)
	return err
}

func defaultCacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder for the engines: %w", err)
	}
	return filepath.Join(base, "synapsee"), nil
}

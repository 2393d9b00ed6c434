package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// FalkorDB checks a query's time and memory only now and then, and cannot be told to drop one. While a query runs,
// its graph cannot be written. So users' Cypher never reaches the server that is written to. It runs in a sandbox:
// a second FalkorDB with a copy of one graph, which takes one query at a time and is ended if that passes a limit.

// Launcher starts an empty FalkorDB. kill ends it at once.
type Launcher func(ctx context.Context) (url string, kill func(), err error)

const (
	// longestClaim is how long copying a graph and running a query may take together.
	longestClaim = time.Minute
	// sandboxPatience is how long a sandbox may take to come back.
	sandboxPatience = 5 * time.Second
	// killGrace lets FalkorDB's own time limit come first, which spares the copy.
	killGrace = 250 * time.Millisecond
	// memoryCheckEvery lets a query pass its limit by a few tens of MB.
	memoryCheckEvery = 20 * time.Millisecond
)

// A sandbox's own keys.
const (
	// markKey holds the key of the graph that was copied last. A server that has keys but not this one is no sandbox.
	markKey = "sandbox:mark"
	// claimKey exists while a process uses the server.
	claimKey = "sandbox:claim"
)

// sandbox is a child of this process if it has launch, and otherwise a server that restarts by itself.
// It is for one goroutine at a time.
type sandbox struct {
	launch Launcher
	conn   *redis.Client // nil while a child is not running
	kill   func()
	// unsettled says that the server may still be at work on something that nobody waits for.
	unsettled bool

	// These belong to the pool.
	workspace string
	taken     bool
	used      time.Time
}

var errNotDedicated = errors.New("it holds other data, and a sandbox must be an empty server of its own")

// claim waits until the server is up and no other process uses it. Call finish afterwards.
func (s *sandbox) claim(ctx context.Context) error {
	var failingSince time.Time
	for {
		claimed, err := s.tryClaim(ctx)
		switch {
		case claimed:
			return nil
		case err == nil:
			failingSince = time.Time{}
		case ctx.Err() != nil:
			s.stopChild()
			return ctx.Err()
		case s.conn == nil, errors.Is(err, errNotDedicated),
			!failingSince.IsZero() && time.Since(failingSince) > sandboxPatience:
			slog.ErrorContext(ctx, "cannot use the FalkorDB for users' Cypher", "error", err)
			return ErrNoSandbox
		default:
			s.stopChild()
			if failingSince.IsZero() {
				failingSince = time.Now()
			}
		}
		if err := ops.Sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
	}
}

func (s *sandbox) tryClaim(ctx context.Context) (claimed bool, err error) {
	if s.conn == nil {
		url, kill, err := s.launch(ctx)
		if err != nil {
			return false, err
		}
		options, _ := clientOptions("", url) // it is the launcher's own
		s.conn, s.kill = redis.NewClient(options), kill
	}
	// A claim that is made after the caller has gone would never be given back.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestClaim/4)
	defer cancel()
	// The claim's age is told by its expiry, so by the server's clock alone.
	age, err := do(ctx, s.conn, "EVAL", `
		if redis.call('EXISTS', KEYS[1]) == 0 and redis.call('DBSIZE') > 0 then return -2 end
		redis.call('SET', KEYS[1], '', 'NX')
		if redis.call('SET', KEYS[2], 1, 'NX', 'PX', ARGV[1]) then return -1 end
		return ARGV[1] - redis.call('PTTL', KEYS[2])`,
		2, markKey, claimKey, (365 * 24 * time.Hour).Milliseconds()).Int64()
	switch {
	case err != nil:
		return false, err
	case age == -2:
		return false, errNotDedicated
	case age > longestClaim.Milliseconds(): // its process has died, and its query may still be running
		return false, s.restart()
	}
	return age == -1, nil
}

// finish leaves the server free for the next query.
func (s *sandbox) finish() {
	if !s.unsettled {
		ctx, cancel := context.WithTimeout(context.Background(), sandboxPatience)
		defer cancel()
		if do(ctx, s.conn, "DEL", claimKey).Err() == nil {
			return
		}
	}
	s.unsettled = false
	if err := s.restart(); err != nil {
		slog.Error("cannot end the FalkorDB for users' Cypher", "error", err)
	}
}

// restart ends the server. Queries run on other threads than the one that takes commands, so it always obeys.
func (s *sandbox) restart() error {
	if s.launch != nil {
		s.stopChild()
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), sandboxPatience)
	defer cancel()
	conn := s.dial()
	defer conn.Close()
	err := conn.Do(ctx, "SHUTDOWN", "NOSAVE", "NOW").Err()
	if _, refused := errors.AsType[redis.Error](err); refused {
		return err
	}
	return ctx.Err() // a server that ends gives no reply
}

func (s *sandbox) stopChild() {
	if s.kill != nil {
		s.conn.Close()
		s.kill()
		s.conn, s.kill = nil, nil
	}
}

// run gives a query its time and memory.
func (s *sandbox) run(ctx context.Context, graph string, query []byte) (Result, error) {
	before, err := usedMemory(ctx, s.conn)
	if err != nil {
		return Result{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	deadline := time.AfterFunc(QueryTimeout+killGrace, func() { stop(errTooLong) })
	defer deadline.Stop()
	go func(conn *redis.Client) {
		for ops.Sleep(running, memoryCheckEvery) == nil {
			if used, err := usedMemory(running, conn); err == nil && used-before > maxQueryMemory {
				stop(errTooLarge)
			}
		}
	}(s.conn)

	conn := s.dial()
	defer conn.Close()
	reply, err := do(running, conn, "GRAPH.RO_QUERY", graph, query, "--compact", "TIMEOUT",
		QueryTimeout.Milliseconds()).Slice()
	if err == nil {
		return decodeResult(ctx, s.conn, graph, reply)
	}
	if refusal, is := errors.AsType[redis.Error](err); is {
		return Result{}, blame(refusal.Error())
	}
	s.unsettled = true
	switch {
	case running.Err() != nil:
		return Result{}, context.Cause(running)
	case errors.Is(err, errReplyTooLarge):
		return Result{}, errReplyTooLarge
	}
	return Result{}, errCrashed
}

func usedMemory(ctx context.Context, conn *redis.Client) (int64, error) {
	bytes, err := info(ctx, conn, "memory", "used_memory")
	if err != nil {
		return 0, fmt.Errorf("the sandbox: %w", err)
	}
	return strconv.ParseInt(bytes, 10, 64)
}

// dial makes a client for one command, which it does not repeat. It stops reading at maxReplyBytes, so a large result
// never fills this process.
func (s *sandbox) dial() *redis.Client {
	shared := s.conn.Options()
	return redis.NewClient(&redis.Options{
		Addr: shared.Addr, Network: shared.Network, Username: shared.Username, Password: shared.Password, DB: shared.DB,
		Protocol: 2, ContextTimeoutEnabled: true, ReadTimeout: replyTimeout, MaxRetries: -1, DialerRetries: 1,
		PoolSize: 1, DisableIdentity: true,
		Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := shared.Dialer(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return &limitedConn{Conn: conn}, nil
		},
	})
}

type limitedConn struct {
	net.Conn
	read int
}

func (c *limitedConn) Read(p []byte) (int, error) {
	if c.read > maxReplyBytes {
		return 0, errReplyTooLarge
	}
	n, err := c.Conn.Read(p)
	c.read += n
	return n, err
}

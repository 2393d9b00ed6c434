// Package graph keeps each workspace's runs, calls and messages in FalkorDB, and reads them.
//
// A graph depends only on the latest revision of each unit in it. A write reads what it needs, works out the
// change here, and applies it in one query that does nothing if anyone else wrote meanwhile; it then starts over.
// So writes are atomic, safe to repeat, and safe from any number of processes.
//
// The graph is derived and may be lost: the watermark tells when it is, and the ingestor repairs it.
// Users' Cypher runs on a copy, in a sandbox that can be killed.
package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/FalkorDB/falkordb-go/v2"
	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// Config says how to reach FalkorDB.
type Config struct {
	URL    string `name:"falkordb-url" placeholder:"URL" help:"FalkorDB, as redis://[user:password@]host:port, or rediss:// for TLS."`
	CAFile string `name:"falkordb-tls-ca" placeholder:"FILE" help:"PEM certificates to trust instead of the system's."`
	Prefix string `name:"falkordb-prefix" default:"synapsee" help:"Start of every key in FalkorDB. A workspace's graph is PREFIX.WORKSPACE."`

	SandboxURLs []string `name:"falkordb-sandbox-url" placeholder:"URL" help:"An empty FalkorDB that restarts by itself, on which the API runs users' Cypher and which it shuts down to stop one. Repeatable. Default: a child process."`
	// Launch starts sandboxes if no URL gives one.
	Launch Launcher `kong:"-"`
}

// DB is safe for concurrent use.
type DB struct {
	falkor *falkordb.FalkorDB
	prefix string
	// writing holds a turn per workspace, so that the writers of one process do not make each other start over.
	writing  turnsByName
	trimming turns
	heads    headCache
	// audited says that this process has had the graphs compared with ClickHouse.
	audited atomic.Bool

	sandboxes *sandboxPool
	dumping   turns // guards nextDump
	nextDump  time.Time
}

// replyTimeout ends a call on a dead connection. The largest writes take a few seconds.
const replyTimeout = time.Minute

// readTimeout is how long a reader waits for a server that hangs.
const readTimeout = 20 * time.Second

var redirectLog = sync.OnceFunc(func() { redis.SetLogger(debugLog{}) })

// debugLog takes the driver's log, which repeats the errors that its calls return.
type debugLog struct{}

func (debugLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

// Open succeeds even while FalkorDB is away. Close the DB after use.
func Open(cfg Config) (*DB, error) {
	if cfg.URL == "" {
		return nil, errors.New("no FalkorDB is given: set --falkordb-url")
	}
	options, err := clientOptions("--falkordb-url", cfg.URL)
	if err != nil {
		return nil, err
	}
	if err := ops.TrustOnly(options.TLSConfig, "--falkordb-tls-ca", cfg.CAFile); err != nil {
		return nil, err
	}
	redirectLog()
	db := &DB{prefix: cmp.Or(cfg.Prefix, "synapsee"), trimming: make(turns, 1), dumping: make(turns, 1)}
	if db.sandboxes, err = newSandboxPool(cfg); err != nil {
		return nil, err
	}
	if db.falkor, err = falkordb.FalkorDBNew(options); err != nil {
		return nil, fmt.Errorf("connect to FalkorDB: %w", err)
	}
	return db, nil
}

func clientOptions(flag, url string) (*redis.Options, error) {
	const example = "redis://[user:password@]host:port"
	if _, err := ops.ParseURL(flag, url, example); err != nil {
		return nil, err
	}
	options, err := redis.ParseURL(url)
	if err != nil { // it would quote the password
		return nil, errors.New(flag + " is not a URL like " + example)
	}
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout = replyTimeout, replyTimeout
	options.MaxRetries, options.DialerRetries = 1, 1
	return options, nil
}

// Close ends the connections, and the sandboxes that are children of this process.
func (db *DB) Close() error {
	db.sandboxes.close()
	return db.falkor.Conn.Close()
}

// IsOutage tells whether an error of this package means that the server is away, rather than that it is unusable.
func IsOutage(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.EOF) || redis.IsLoadingError(err)
}

// Ping reports whether FalkorDB answers.
func (db *DB) Ping(ctx context.Context) error {
	return db.do(ctx, "GRAPH.CONFIG", "GET", "THREAD_COUNT").Err()
}

func (db *DB) graphKey(workspace string) string { return db.prefix + "." + workspace }

func (db *DB) do(ctx context.Context, args ...any) *redis.Cmd {
	return do(ctx, db.falkor.Conn, args...)
}

// do returns as soon as ctx ends; the driver itself only knows deadlines.
func do(ctx context.Context, conn redis.UniversalClient, args ...any) *redis.Cmd {
	done := make(chan *redis.Cmd, 1)
	go func() { done <- conn.Do(ctx, args...) }()
	select {
	case cmd := <-done:
		if err := cmd.Err(); err != nil {
			cmd.SetErr(fmt.Errorf("FalkorDB: %w", err))
		}
		return cmd
	case <-ctx.Done():
		return redis.NewCmdResult(nil, ctx.Err())
	}
}

// info gives one field of the server's INFO.
func info(ctx context.Context, conn redis.UniversalClient, section, field string) (string, error) {
	text, err := do(ctx, conn, "INFO", section).Text()
	_, rest, _ := strings.Cut(text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value, err
}

// read runs one of this package's queries. A graph that does not exist gives no rows, and is not created.
func (db *DB) read(ctx context.Context, workspace, query string, args params) ([]row, error) {
	header, err := args.header()
	if err != nil {
		return nil, err
	}
	for text := append(header, query...); ; {
		rows, err := db.run(ctx, "GRAPH.RO_QUERY", workspace, text)
		if isNoGraph(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if cut, err := db.liftRowLimit(ctx, len(rows)); !cut {
			return rows, err
		}
	}
}

// run takes only queries that return scalars and lists, for which the driver makes no further calls.
func (db *DB) run(ctx context.Context, command, workspace string, query []byte) ([]row, error) {
	// TIMEOUT 0 sets aside the server's TIMEOUT, which is one second in FalkorDB's image. TIMEOUT_DEFAULT still holds.
	reply, err := db.do(ctx, command, db.graphKey(workspace), query, "--compact", "TIMEOUT", 0).Result()
	if err != nil {
		return nil, err
	}
	result, err := falkordb.QueryResultNew(db.falkor.SelectGraph(db.graphKey(workspace)), reply)
	if err != nil {
		return nil, err
	}
	var rows []row
	for result.Next() {
		rows = append(rows, result.Record().Values())
	}
	return rows, nil
}

func isNoGraph(err error) bool { return err != nil && strings.Contains(err.Error(), "on empty key") }

// row is a row of a result. Null reads as the zero value.
type row []any

func (r row) int(i int) int64    { v, _ := r[i].(int64); return v }
func (r row) bool(i int) bool    { v, _ := r[i].(bool); return v }
func (r row) list(i int) row     { v, _ := r[i].([]any); return v }
func (r row) text(i int) string  { v, _ := r[i].(string); return decodeText(v) }
func (r row) key(i int) key      { return parseKey(r.text(i)) }
func (r row) at(i int) time.Time { return time.UnixMilli(r.int(i)).UTC() }

// turns lets as many callers go on at once as it has room for.
type turns chan struct{}

func (t turns) take(ctx context.Context) (release func(), err error) {
	select {
	case t <- struct{}{}:
		return func() { <-t }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// turnsByName lets one caller go on at a time for each name.
type turnsByName struct{ names sync.Map }

func (t *turnsByName) take(ctx context.Context, name string) (release func(), err error) {
	turn, _ := t.names.LoadOrStore(name, make(turns, 1))
	return turn.(turns).take(ctx)
}

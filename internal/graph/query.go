package graph

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// The limits of Query.
const (
	QueryTimeout  = 5 * time.Second
	MaxQueryRows  = 10_000
	maxReplyBytes = 16 << 20
	// maxQueryMemory is a setting of the whole server, so it leaves room for the write of a very large unit.
	maxQueryMemory    = 512 << 20
	maxConsoleQueries = 2
)

// QueryError is a mistake in what the user asked for, or a limit that it passed. Its text is for the user.
type QueryError struct{ Reason string }

func (e *QueryError) Error() string { return e.Reason }

// Result is ready for JSON. A cell is nil, a bool, a number, a string, a []any, a map[string]any, a Node, an Edge or a Path.
type Result struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
	// Truncated says that there were more than MaxQueryRows.
	Truncated bool `json:"truncated"`
}

// Query runs a user's Cypher on a workspace's graph. It cannot write, read files or reach the network.
// The parameters are what encoding/json decodes to. A workspace without a graph answers as an empty graph does.
func (db *DB) Query(ctx context.Context, workspace, cypher string, parameters map[string]any) (Result, error) {
	header, err := params(parameters).header()
	if err != nil {
		return Result{}, &QueryError{err.Error()}
	}
	if err := vet(cypher, len(header)); err != nil {
		return Result{}, err
	}
	release, err := db.console.take(ctx)
	if err != nil {
		return Result{}, err
	}
	defer release()
	if err := db.capQueryMemory(ctx); err != nil {
		return Result{}, err
	}
	name, err := db.graphOrBlank(ctx, workspace)
	if err != nil {
		return Result{}, err
	}
	conn := db.dialLimited()
	defer conn.Close()
	reply, err := do(ctx, conn, "GRAPH.RO_QUERY", name, append(header, cypher...), "--compact", "TIMEOUT", QueryTimeout.Milliseconds()).Slice()
	if err != nil {
		return Result{}, blame(err)
	}
	return db.decodeResult(ctx, name, reply)
}

// graphOrBlank gives, for a workspace without a graph, one that stays empty: a count is then 0, and a mistake still shows.
func (db *DB) graphOrBlank(ctx context.Context, workspace string) (string, error) {
	exists, err := db.do(ctx, "EXISTS", db.graphKey(workspace)).Bool()
	if err != nil || exists {
		return db.graphKey(workspace), err
	}
	blank := db.prefix + ":blank"
	return blank, db.do(ctx, "GRAPH.QUERY", blank, "RETURN 0").Err()
}

// capQueryMemory gives the server a limit unless it has one. FalkorDB has none per query, and forgets it on restart.
func (db *DB) capQueryMemory(ctx context.Context) error {
	setting, err := db.do(ctx, "GRAPH.CONFIG", "GET", "QUERY_MEM_CAPACITY").Slice()
	if err != nil || row(setting).int(1) > 0 {
		return err
	}
	return db.do(ctx, "GRAPH.CONFIG", "SET", "QUERY_MEM_CAPACITY", maxQueryMemory).Err()
}

var errReplyTooLarge = &QueryError{fmt.Sprintf("the result is over %d MiB: return less, or add a LIMIT", maxReplyBytes>>20)}

// dialLimited makes a client for one query. It stops reading at maxReplyBytes, so a large result never fills this process.
func (db *DB) dialLimited() *redis.Client {
	options := db.options
	dial := redis.NewDialer(&options)
	options.MaxRetries, options.PoolSize = -1, 1
	options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return &limitedConn{Conn: conn}, nil
	}
	return redis.NewClient(&options)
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

// blame tells the errors that the query caused from those of the server or the connection.
func blame(err error) error {
	var refusal redis.Error
	if errors.Is(err, errReplyTooLarge) {
		return errReplyTooLarge
	}
	if !errors.As(err, &refusal) {
		return err
	}
	reason := refusal.Error()
	switch code, _, _ := strings.Cut(reason, " "); {
	case code == "LOADING", code == "NOAUTH", code == "WRONGPASS", code == "NOPERM", code == "BUSY", code == "OOM", code == "MASTERDOWN",
		isNoGraph(err), strings.HasPrefix(reason, "Max pending queries"):
		return err
	case strings.Contains(reason, "only on read-only queries"):
		reason = "the graph is read-only, and this query would change it"
	case strings.Contains(reason, "timed out"):
		reason = fmt.Sprintf("the query took more than %s: narrow it", QueryTimeout)
	case strings.Contains(reason, "mem consumption"):
		reason = "the query needs too much memory: narrow it, or add a LIMIT"
	}
	return &QueryError{strings.ToValidUTF8(strings.TrimPrefix(reason, "errMsg: "), "\uFFFD")}
}

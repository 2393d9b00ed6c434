package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// The limits of Query.
const (
	QueryTimeout  = 5 * time.Second
	queryTrial    = 500 * time.Millisecond
	MaxQueryRows  = 10_000
	maxReplyBytes = 16 << 20
	// maxQueryMemory is a setting of the whole server, so it leaves room for the write of a very large unit.
	maxQueryMemory    = 512 << 20
	maxConsoleQueries = 2
)

// QueryError is a mistake in what the user asked for, or a limit that it passed. Its text is for the user.
type QueryError struct{ Reason string }

func (e *QueryError) Error() string { return e.Reason }

// Result is ready for JSON. A cell is nil, a bool, a number, a string, a []any, a map[string]any, a Node, an Edge or a
// Path.
type Result struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
	// Truncated says that there were more than MaxQueryRows, or that the rows end at a limit of the server's.
	Truncated bool      `json:"truncated"`
	Horizon   time.Time `json:"horizon,omitzero" doc:"If set, runs that ended before this time have left the graph to bound its memory."`
}

// Query runs a user's Cypher on a workspace's graph. It cannot write, read files or reach the network.
// The parameters are what encoding/json decodes to. A workspace without a graph answers as an empty graph does.
func (db *DB) Query(ctx context.Context, workspace, cypher string, parameters map[string]any) (Result, error) {
	header, err := params(parameters).header()
	if err != nil {
		return Result{}, &QueryError{err.Error()}
	}
	if cypher, err = vet(cypher, parameters, len(header)); err != nil {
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
	reply, err := db.runBounded(ctx, name, append(header, cypher...))
	if err != nil {
		return Result{}, err
	}
	result, err := db.decodeResult(ctx, name, reply)
	if err == nil && !result.Truncated {
		result.Truncated, err = db.cutAt(ctx, len(result.Rows))
	}
	return result, err
}

// runBounded keeps a query within time and memory. FalkorDB's memory limit does not stop a sort or an aggregation
// midway, and only a time limit can. So a query gets a short trial; if it needs longer, it runs again for as long
// as it can without passing the memory limit, at the rate at which it took memory in the trial.
func (db *DB) runBounded(ctx context.Context, graph string, query []byte) ([]any, error) {
	before, err := db.usedMemory(ctx)
	if err != nil {
		return nil, err
	}
	// The server refuses a query that asks for longer than this.
	millis, err := db.setting(ctx, "TIMEOUT_MAX")
	if err != nil {
		return nil, err
	}
	allowed := min(cmp.Or(time.Duration(millis)*time.Millisecond, QueryTimeout), QueryTimeout)
	const sampleAt = queryTrial * 4 / 5
	grown := make(chan int64, 1)
	sample := time.AfterFunc(sampleAt, func() {
		used, _ := db.usedMemory(ctx) // if the server is away, the query fails too
		grown <- used - before
	})
	reply, err := db.runFor(ctx, graph, query, min(queryTrial, allowed))
	limit := allowed
	if !sample.Stop() && errors.Is(err, errTimedOut) {
		limit = min(allowed, sampleAt*maxQueryMemory/time.Duration(max(1, <-grown)))
		if limit > queryTrial {
			reply, err = db.runFor(ctx, graph, query, limit)
		}
	}
	switch {
	case !errors.Is(err, errTimedOut):
		return reply, err
	case limit < allowed:
		return nil, errTooLarge
	}
	return nil, tookOver(allowed)
}

func tookOver(limit time.Duration) error {
	return &QueryError{fmt.Sprintf("the query took more than %s: narrow it", limit)}
}

func (db *DB) runFor(ctx context.Context, graph string, query []byte, limit time.Duration) ([]any, error) {
	conn := db.dialLimited()
	defer conn.Close()
	// FalkorDB's own limit comes first, unless the query is stuck within one row or behind others.
	patience, cancel := context.WithTimeout(ctx, limit+QueryTimeout)
	defer cancel()
	reply, err := do(patience, conn, "GRAPH.RO_QUERY", graph, query, "--compact", "TIMEOUT", limit.Milliseconds()).Slice()
	switch {
	case err == nil:
		return reply, nil
	case patience.Err() != nil: // not errTimedOut, since a query that is still running must not be run again
		return nil, cmp.Or(ctx.Err(), tookOver(QueryTimeout))
	}
	return nil, blame(err)
}

func (db *DB) usedMemory(ctx context.Context) (int64, error) {
	bytes, err := db.info(ctx, "memory", "used_memory")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(bytes, 10, 64)
}

// graphOrBlank gives, for a workspace without a graph, one that stays empty: a count is then 0, and a mistake still
// shows.
func (db *DB) graphOrBlank(ctx context.Context, workspace string) (string, error) {
	exists, err := db.do(ctx, "EXISTS", db.graphKey(workspace)).Bool()
	if err != nil || exists {
		return db.graphKey(workspace), err
	}
	blank := db.prefix + ":blank"
	return blank, db.do(ctx, "GRAPH.QUERY", blank, "RETURN 0").Err()
}

var (
	errReplyTooLarge = &QueryError{
		fmt.Sprintf("the result is over %d MiB: return less, or add a LIMIT", maxReplyBytes>>20),
	}
	errTooLarge = &QueryError{"the query needs too much memory: narrow it, or add a LIMIT"}
	errTimedOut = errors.New("FalkorDB stopped the query at its time limit")
)

// dialLimited makes a client for one query. It stops reading at maxReplyBytes, so a large result never fills this
// process.
func (db *DB) dialLimited() *redis.Client {
	options := db.options
	dial := db.falkor.Conn.(*redis.Client).Options().Dialer // which knows the primary behind a sentinel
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
	case code == "LOADING", code == "NOAUTH", code == "WRONGPASS", code == "NOPERM", code == "BUSY", code == "OOM",
		code == "MASTERDOWN",
		isNoGraph(err), strings.HasPrefix(reason, "Max pending queries"):
		return err
	case strings.Contains(reason, "only on read-only queries"):
		reason = "the graph is read-only, and this query would change it"
	case strings.Contains(reason, "timed out"):
		return errTimedOut
	case strings.Contains(reason, "mem consumption"):
		return errTooLarge
	}
	return &QueryError{strings.ToValidUTF8(strings.TrimPrefix(reason, "errMsg: "), "\uFFFD")}
}

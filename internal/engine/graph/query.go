package graph

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// The limits of Query.
const (
	QueryTimeout   = 5 * time.Second
	MaxQueryRows   = 10_000
	maxQueryBytes  = 16 << 10
	maxParamBytes  = 256 << 10
	maxReplyBytes  = 16 << 20
	maxQueryMemory = 512 << 20
)

// QueryError is a mistake in what the user asked for, or a limit that it passed. Its text is for the user.
type QueryError struct{ Reason string }

func (e *QueryError) Error() string { return e.Reason }

// Result is ready for JSON. A cell is nil, a bool, a number, a string, a []any, a map[string]any, a Node, an Edge or a
// Path.
type Result struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
	// Truncated says that there were more than MaxQueryRows.
	Truncated bool      `json:"truncated"`
	Horizon   time.Time `json:"horizon,omitzero" doc:"If set, runs that ended before this time have left the graph to bound its memory."`
}

// Query runs a user's Cypher on a copy of a workspace's graph, which has all that was written before the call.
// It cannot write, read files or reach the network. The parameters are what encoding/json decodes to.
// A workspace without a graph answers as an empty graph does.
func (db *DB) Query(ctx context.Context, workspace, cypher string, parameters map[string]any) (Result, error) {
	header, err := params(parameters).header()
	if err != nil {
		return Result{}, &QueryError{err.Error()}
	}
	if err := vet(cypher, len(header)); err != nil {
		return Result{}, err
	}
	box, release, err := db.sandboxes.take(ctx, workspace)
	if err != nil {
		return Result{}, err
	}
	defer release()
	if err := box.claim(ctx); err != nil {
		return Result{}, err
	}
	defer box.finish()

	ctx, cancel := context.WithTimeout(ctx, longestClaim)
	defer cancel()
	h, err := db.copyInto(ctx, box, workspace)
	if err != nil {
		return Result{}, err
	}
	result, err := box.run(ctx, db.graphKey(workspace), append(header, strings.TrimSpace(cypher)...))
	result.Horizon = h.horizonTime()
	return result, err
}

// loadCSV matches the two words with any spacing or comments between them, also within a string.
// The query's plan would say so exactly, but FalkorDB may open the file to make that plan.
var loadCSV = regexp.MustCompile(`(?is)load[^!-~]*(/[*/].*)?csv`)

// vet refuses what neither FalkorDB's read-only mode nor the sandbox would stop.
func vet(cypher string, paramBytes int) error {
	switch {
	case strings.TrimSpace(cypher) == "":
		return &QueryError{"the query is empty"}
	case len(cypher) > maxQueryBytes:
		return &QueryError{fmt.Sprintf("the query is over %d KiB", maxQueryBytes>>10)}
	case paramBytes > maxParamBytes:
		return &QueryError{fmt.Sprintf("the parameters are over %d KiB", maxParamBytes>>10)}
	case strings.ContainsRune(cypher, 0):
		return &QueryError{"the query holds a NUL character; pass such text as a parameter"}
	case loadCSV.MatchString(cypher):
		return &QueryError{"LOAD CSV is not allowed; if those words are only text, pass it as a parameter"}
	}
	return nil
}

var (
	errReplyTooLarge = &QueryError{
		fmt.Sprintf("the result is over %d MiB: return less, or add a LIMIT", maxReplyBytes>>20),
	}
	errTooLarge = &QueryError{"the query needs too much memory: narrow it, or add a LIMIT"}
	errTooLong  = &QueryError{fmt.Sprintf("the query took more than %s: narrow it", QueryTimeout)}
	errCrashed  = &QueryError{"FalkorDB crashed on the query, or it needs too much memory: write it another way"}

	// ErrNoSandbox says that there is no server to run users' Cypher on. The cause is logged.
	ErrNoSandbox = errors.New("queries run on a FalkorDB of their own, which cannot be started or reached: " +
		"see the server's log, and --falkordb-sandbox-url")
)

// blame gives the user the words with which the server refused a query.
func blame(reason string) *QueryError {
	switch {
	case strings.Contains(reason, "only on read-only queries"):
		return &QueryError{"the graph is read-only, and this query would change it"}
	case strings.Contains(reason, "timed out"):
		return errTooLong
	case strings.Contains(reason, "mem consumption"):
		return errTooLarge
	}
	return &QueryError{strings.ToValidUTF8(strings.TrimPrefix(reason, "errMsg: "), "\uFFFD")}
}

package sqlreader

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A result is cut at these.
const (
	MaxRows  = 10_000
	maxBytes = 16 << 20
)

// format has a line for the names, one for the types, and one for each row.
const format = "JSONCompactEachRowWithNamesAndTypes"

// Result is what a query gave.
type Result struct {
	Columns, Types []string
	Rows           [][]json.RawMessage
	// Truncated says that there are more rows.
	Truncated bool
}

func readResult(body io.Reader) (Result, error) {
	result := Result{Rows: [][]json.RawMessage{}}
	limited := &io.LimitedReader{R: body, N: maxBytes}
	lines := bufio.NewReader(limited)
	for {
		line, err := lines.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF) && limited.N == 0 && len(result.Rows) == 0:
			return Result{}, &QueryError{Reason: fmt.Sprintf("the first row has over %d MiB", maxBytes>>20)}
		case errors.Is(err, io.EOF) && limited.N == 0:
			result.Truncated = true
			return result, nil
		case errors.Is(err, io.EOF) && len(line) == 0 && result.Types != nil:
			return result, nil
		case err != nil:
		case result.Columns == nil:
			err = json.Unmarshal(line, &result.Columns)
		case result.Types == nil:
			err = json.Unmarshal(line, &result.Types)
		default:
			var row []json.RawMessage
			err = json.Unmarshal(line, &row)
			if err == nil && len(result.Rows) == MaxRows {
				result.Truncated = true
				return result, nil
			}
			result.Rows = append(result.Rows, row)
		}
		if err != nil {
			return Result{}, failureIn(io.MultiReader(bytes.NewReader(line), lines), err)
		}
	}
}

// ErrBusy says that too many queries are running.
var ErrBusy = errors.New("too many SQL queries are running: try again")

// QueryError is ClickHouse's refusal of a query. Its text is meant for whoever wrote that.
type QueryError struct {
	Reason string
	code   int
}

func (e *QueryError) Error() string { return e.Reason }

// ClickHouse's error codes.
const (
	codeTimeout        = 159
	codeReadOnly       = 164
	codeTooManyQueries = 202
	codeMemory         = 241
	codeTooManyRows    = 396
	codeAccessDenied   = 497
	codeSystemError    = 1001
)

const onlyViews = "a query can only select from the views sessions, calls, scores and findings"

// reasons take the place of messages that speak of settings and grants which the user cannot change.
var reasons = map[int]string{
	codeTimeout:      fmt.Sprintf("the query took over %s: narrow it", MaxTime),
	codeMemory:       fmt.Sprintf("the query needs more memory than is free for it, at most %d GiB: narrow it", maxMemory>>30),
	codeTooManyRows:  "the query gives too many rows: add a LIMIT",
	codeReadOnly:     onlyViews,
	codeAccessDenied: onlyViews,
}

// exception starts a line, which tells it from the text of the rows before it.
var exception = regexp.MustCompile(`(?ms)^(?:[\w:]+\. )?Code: (\d+)[.,] (?:DB::\w+: )?(.*?)(?: \(version |\z)`)

// failureIn reads the error with which ClickHouse has ended an answer. If there is none, it gives otherwise.
func failureIn(body io.Reader, otherwise error) error {
	text, _ := io.ReadAll(io.LimitReader(body, maxBytes)) // ClickHouse breaks the connection off after an error
	match := exception.FindSubmatch(text)
	if match == nil {
		return fmt.Errorf("read from ClickHouse: %w", otherwise)
	}
	code, _ := strconv.Atoi(string(match[1]))
	reason := fmt.Sprintf("%.1000s", match[2])
	switch {
	case code == codeTooManyQueries:
		return ErrBusy
	case code == codeSystemError && strings.Contains(reason, "filesystem error"): // see localstack.leaveFolder
		code = codeAccessDenied
	}
	if plain := reasons[code]; plain != "" {
		reason = plain
	}
	return &QueryError{reason, code}
}

// Package scores keeps what a team says of its runs: evaluators' numbers, people's thumbs, and real outcomes.
//
// A score is stored as it was sent. Whose it is gets worked out on reading, so it may come before its run or weeks
// after, and it follows a session that is merged. Nothing that is derived holds a score: records are joined to them.
package scores

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/engine/store"
)

var (
	// ErrInvalid says that a score, or a condition on one, cannot be taken as it stands.
	ErrInvalid = errors.New("invalid")
	// ErrNotFound says that a workspace has no score with some id or key.
	ErrNotFound = errors.New("no such score")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrInvalid}, args...)...)
}

// Table is one workspace's scores, as one caller sees them.
type Table struct {
	Store     *store.Store
	Workspace string
	// Sender is the id of the caller's key or user, and Author its name. Both are empty without keys.
	Sender, Author string
	// HideText keeps comments, labels and scores that are text from being shown or matched.
	HideText bool
	// OutcomeScore, if set, takes the place of the workspace's setting.
	OutcomeScore string
}

// keyOf is hard to steer, so that no sender can replace another's score.
func keyOf(parts ...string) uint64 {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return binary.BigEndian.Uint64(hash.Sum(nil))
}

// own keeps a condition to the workspace.
func (t Table) own(condition store.Condition) store.Condition {
	return store.All(store.Where("workspace = ?", t.Workspace), condition)
}

// where is store.ScoresWhere.
func (t Table) where(conditions ...store.Condition) store.Condition {
	return store.ScoresWhere(t.Workspace, store.All(conditions...))
}

// latest is a query for each session's latest score of each name, among those that meet a condition on the table.
// It has the columns session, session_key, name, kind, number, text and time.
func (t Table) latest(condition store.Condition) store.Condition { return latestOf(t.where(condition)) }

func latestOf(scores store.Condition) store.Condition {
	return store.Format(`SELECT session, xxh3(session) AS session_key, name, last.1 AS kind, last.2 AS number,
			last.3 AS text, last.4 AS time
		FROM (SELECT session, name, argMax((kind, number, text, time), (time, key)) AS last
			FROM (%s) WHERE session != '' GROUP BY session, name)`, scores)
}

// visible is a condition on the column kind.
func (t Table) visible() store.Condition {
	if t.HideText {
		return store.Where("kind != 'text'")
	}
	return store.Where("true")
}

func named(name string) store.Condition { return store.Where("name = ?", name) }

func valueOf(kind string, number float64, text string) any {
	switch kind {
	case store.BooleanScore:
		return number != 0
	case store.NumberScore:
		return number
	}
	return text
}

// Number gives a score's value as a number, in which true is 1. A text has none.
func Number(value any) (number float64, ok bool) {
	switch value := value.(type) {
	case float64:
		return value, true
	case bool:
		if value {
			number = 1
		}
		return number, true
	}
	return 0, false
}

// Package sqlviews defines the views that users query with SQL, and that exports hold.
//
// A view shows one workspace as the API does: of each row the latest version, nothing that is deleted or retracted,
// and nothing that a regression suite has run.
package sqlviews

import (
	"fmt"
	"strings"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// All lists the views.
var All = []View{sessions, calls, scores, findings}

// View is one of All.
type View struct {
	Name, Doc string
	Columns   []Column
	// from gives what follows FROM. The columns' SQL is in its terms.
	from func(scope) store.Condition
}

// Column is one of a view's.
type Column struct {
	// Type is String, Bool, Int64, Float64, a Nullable of the last two, Time, Array(String) or Map(String, String).
	// None is LowCardinality: SQL can read such a column's dictionary, which has the values of all workspaces.
	Name, Type, Doc string
	sql             string
}

// Time is the type of the columns that hold one.
const Time = "DateTime64(9, 'UTC')"

// scope says which rows are wanted.
type scope struct {
	workspace string
	// sessions holds their store.SessionKey, or is nil for all.
	sessions []uint64
}

func (s scope) own() store.Condition { return store.Where("workspace = ?", s.workspace) }

// holds is a condition on the SQL for a session's key.
func (s scope) holds(key string) store.Condition {
	if s.sessions == nil {
		return store.Where("true")
	}
	return store.Where(key + " IN wanted")
}

// units is a condition on a table that is ordered by unit_key, which spares reading the units of other sessions.
func (s scope) units() store.Condition {
	if s.sessions == nil {
		return s.own()
	}
	return store.Format("%s AND unit_key IN (SELECT unit_key FROM units WHERE %s AND %s)",
		s.own(), s.own(), s.holds("session_key"))
}

func (v View) query(s scope) store.Condition {
	var inner, outer []string
	for _, c := range v.Columns {
		// An alias would hide the column of that name from the other expressions.
		inner = append(inner, fmt.Sprintf("CAST(%s AS %s) AS v_%s", c.sql, c.Type, c.Name))
		outer = append(outer, fmt.Sprintf("v_%s AS %[1]s", c.Name))
	}
	with := termsOf(s)
	if s.sessions != nil {
		with = store.Format("%s, wanted AS (%s)", with, store.Where("SELECT arrayJoin(CAST(? AS Array(UInt64)))", s.sessions))
	}
	// ClickHouse moves no condition of the outer query past a LIMIT. Otherwise it might try one on other workspaces'
	// rows before it drops them, and an error could tell what they hold.
	return store.Format("WITH %s SELECT %s FROM (SELECT %s FROM %s LIMIT 9223372036854775807)", with,
		store.Where(strings.Join(outer, ", ")), store.Where(strings.Join(inner, ", ")), v.from(s))
}

// Definition is the view's query for whichever workspace some SQL gives.
func (v View) Definition(workspaceSQL string) store.Condition {
	const placeholder = "\x00workspace" // the queries that views share with the API take a name
	query := v.query(scope{workspace: placeholder})
	pieces := strings.Split(query.SQL, "?")
	defined := store.Where(pieces[0])
	for i, arg := range query.Args {
		if arg == placeholder {
			defined.SQL += workspaceSQL + pieces[i+1]
			continue
		}
		defined.SQL += "?" + pieces[i+1]
		defined.Args = append(defined.Args, arg)
	}
	return defined
}

func timeOf(nanoseconds string) string { return "fromUnixTimestamp64Nano(" + nanoseconds + ", 'UTC')" }

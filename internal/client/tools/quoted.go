package tools

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// Quoted names what some calls may have quoted from. It errs toward too much.
type Quoted struct {
	// Sessions are ids or readable names.
	Sessions, Traces, Records []string

	seen map[string]bool
}

// overviews give ids, names and figures of many sessions, and none of their text. They can still be asked about one
// session or person.
var overviews = []string{"list_sessions", "list_records", "problems", "get_network", "query_graph"}

var citedID = regexp.MustCompile(`\b(session_id|trace_id|record_id)=("(?:[^"\\]|\\.)*"|\S+)`)

// Add goes by the ids that every reply gives to cite, so it needs nothing but the call.
func (q *Quoted) Add(tool, arguments, reply string) {
	if q.seen == nil {
		q.seen = map[string]bool{}
	}
	add := func(key, id string) {
		if ids := map[string]*[]string{"session_id": &q.Sessions, "trace_id": &q.Traces,
			"record_id": &q.Records}[key]; id != "" && !q.seen[key+id] {
			*ids, q.seen[key+id] = append(*ids, id), true
		}
	}
	argument := func(name string) string { return gjson.Get(arguments, name).Str }
	for _, key := range []string{"session_id", "trace_id", "record_id"} {
		add(key, argument(key))
	}
	if slices.Contains(overviews, tool) && argument("user")+argument("attribute")+argument("problem_id") == "" {
		return
	}
	for _, match := range citedID.FindAllStringSubmatch(reply, -1) {
		if id, err := strconv.Unquote(match[2]); err == nil && match[2][0] == '"' {
			match[2] = id
		}
		add(match[1], match[2])
	}
}

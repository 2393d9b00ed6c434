// Package sqlreader runs users' SQL as a ClickHouse user that can read only some views, and defines that user.
//
// The reader has a grant on the views' database alone. The views read the tables as their owner, a second user, and
// keep to the workspace that WorkspaceSQL gives, which nothing in a query can change.
package sqlreader

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ClickHouse holds each query to these.
const (
	MaxTime   = 30 * time.Second
	maxMemory = 2 << 30
)

// Names are those of what SQL adds to a server, which are all made from that of the tables' database.
type Names struct{ Database string }

// Views is the database of the views.
func (n Names) Views() string { return n.Database + "_sql" }

// Reader is the API's user, which can name any workspace.
func (n Names) Reader() string { return n.Database + "_sql" }

// Owner is the user with whose rights and settings the views read. Nobody can sign in as it.
func (n Names) Owner() string { return n.Database + "_sql_owner" }

// ReaderOf is a user that its name fixes to one workspace.
func (n Names) ReaderOf(workspace string) string { return n.Database + "_sql_for_" + workspace }

// WorkspaceSQL gives the workspace that a view may show, or an empty string. The API's reader names it in the id of
// the query. A custom setting would not do, since a subquery can change any setting.
func (n Names) WorkspaceSQL() string {
	return fmt.Sprintf("multiIf(currentUser() = %s, splitByChar(':', currentQueryID())[1], "+
		"startsWith(currentUser(), %s), substring(currentUser(), length(%[2]s) + 1), '')",
		literal(n.Reader()), literal(n.ReaderOf("")))
}

// User is a ClickHouse user with a grant to select from one database.
type User struct {
	Name string
	// Password is empty for one that cannot sign in.
	Password string
	// PasswordEnv, if set, names the server's variable that has the password. Only XML can say that.
	PasswordEnv string

	database string
	settings []setting
	// setsTime lets the user set max_execution_time, up to maxToolSeconds. Grafana does so with every query.
	setsTime bool
}

type setting struct{ name, value string }

// maxToolSeconds leaves room above the minute that Grafana asks for by default.
const maxToolSeconds = "120"

// limits throw an error when they are passed: no answer is cut short unseen.
var limits = []setting{
	{"readonly", "1"},
	{"max_execution_time", strconv.Itoa(int(MaxTime.Seconds()))},
	{"max_memory_usage", strconv.Itoa(maxMemory)},
	{"max_memory_usage_for_user", strconv.Itoa(2 * maxMemory)},
	{"max_temporary_data_on_disk_size_for_user", strconv.Itoa(1 << 30)},
	{"max_result_rows", "1000000"},
	{"max_concurrent_queries_for_user", "32"},
	{"cancel_http_readonly_queries_on_client_close", "1"},
}

// answerForm is what Reader.Query takes an answer to be.
var answerForm = []setting{
	{"date_time_output_format", "iso"},
	{"output_format_json_quote_64bit_integers", "0"},
	{"output_format_json_validate_utf8", "1"},
	{"output_format_json_escape_forward_slashes", "0"},
	{"http_write_exception_in_output_format", "0"}, // it would pass for a row
	marker,
}

// marker is a setting of the reader that the views must not see.
var marker = setting{"log_comment", "synapsee sql"}

// ownerSettings hold within the views. With readonly, ClickHouse lets none of the query's own settings in. One such
// as additional_table_filters would otherwise test the rows of every workspace.
var ownerSettings = []setting{
	{"readonly", "1"},
	{"apply_mutations_on_fly", "1"}, // this and the next are as in package store
	{"use_skip_indexes_if_final", "0"},
	{"use_query_condition_cache", "0"}, // a view's condition reads the same for every workspace
}

// Users gives the two that the API needs.
func (n Names) Users(password string) []User {
	return []User{
		{Name: n.Reader(), Password: password, database: n.Views(), settings: slices.Concat(limits, answerForm)},
		{Name: n.Owner(), database: n.Database, settings: ownerSettings},
	}
}

// UserOf gives the user for a tool that reads one workspace straight from ClickHouse.
func (n Names) UserOf(workspace, password string) User {
	return User{Name: n.ReaderOf(workspace), Password: password, database: n.Views(), settings: limits, setsTime: true}
}

func (u User) grant() string { return "GRANT SELECT ON " + Identifier(u.database) + ".*" }

// hash is that of no password at all if the user has none.
func (u User) hash(salt string) string {
	if u.Password == "" {
		return strings.Repeat("0", 2*sha256.Size)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(u.Password+salt)))
}

// Identifier quotes a name for SQL.
func Identifier(name string) string { return quote(name, "`") }

func literal(text string) string { return quote(text, "'") }

func quote(text, mark string) string {
	return mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark).Replace(text) + mark
}

package sessions

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Filter selects sessions. A zero field does not narrow, and each of the others may be met by a different unit.
type Filter struct {
	// From and To select the sessions that ran at some time between them. To is exclusive.
	From, To time.Time
	// ByStart keeps to those that started between them.
	ByStart bool
	apitypes.Provenance
	Agent, Tool, Model string
	// AgentService is the service of Agent, which need not be the session's.
	AgentService string
	HasErrors    *bool
	// Kind is KindObserved or KindTalk.
	Kind string
	// Least holds the least that some figures of the whole session may be.
	Least map[Figure]float64
	// WithSuiteRuns keeps what suites have run, for a caller that leaves that out itself.
	WithSuiteRuns bool
	// Also holds conditions on the column session_key, such as "session_key IN (SELECT ... FROM marks ...)".
	Also    []store.Condition
	Lookups []Lookup
	// Order is newest first if it is zero.
	Order Order
}

// Order ranks sessions by one of their figures, or else by Values.
type Order struct {
	By Figure
	// Values is a query with the columns session_key and value, a Float64. Sessions that it lacks are left out.
	Values        store.Condition
	GreatestFirst bool
	// Name tells orders apart, so that a cursor is not taken for one of another.
	Name string
}

// Lookup is a condition that some unit must meet by its session_key or unit_key.
type Lookup struct {
	// Rough may let more through, and costs less.
	Rough store.Condition
	// OfSession says that Rough asks only of session_key, and so holds for all of a session's units or none.
	OfSession bool
	// Rows, if set, is what Rough selects from: a query with the columns session_key and started. Each session that
	// meets the Lookup has a row that did not start before it.
	Rows store.Condition
	// Exact need only be right for the sessions with these keys, or with nil for all.
	Exact func(among []uint64) store.Condition
}

// lookupIn is a Lookup with Rows.
func lookupIn(rows store.Condition, exact func(among []uint64) store.Condition) Lookup {
	rough := store.Format("session_key IN (SELECT session_key FROM (%s))", rows)
	return Lookup{Rough: rough, OfSession: true, Rows: rows, Exact: exact}
}

// unitsWhere is Lookup.Rows for a condition on the table units.
func unitsWhere(workspace string, c store.Condition) store.Condition {
	return store.Format("SELECT session_key, started FROM units WHERE %s AND (%s)", store.Where("workspace = ?", workspace), c)
}

// stated gives one condition on a unit or a record for each field that is set, but for the attributes.
func stated(p apitypes.Provenance) (conditions []store.Condition) {
	for _, field := range [][2]string{{"runtime", p.Runtime}, {"service", p.Service}, {"user", p.User},
		{"environment", p.Environment}, {"build", p.Build}} {
		if field[1] != "" {
			conditions = append(conditions, store.Where(field[0]+" = ?", field[1]))
		}
	}
	return conditions
}

// UnitConditions keep a report to the units with some provenance. among is from Reader.Keys, or zero.
func UnitConditions(workspace string, p apitypes.Provenance, among store.Condition) []store.Condition {
	conditions := stated(p)
	for _, l := range attributeLookups(workspace, p) {
		conditions = append(conditions, l.Exact(nil))
	}
	if among.SQL != "" {
		conditions = append(conditions, store.Format("session_key IN (%s)", among))
	}
	return conditions
}

// RecordConditions is UnitConditions for the table records.
func RecordConditions(workspace string, p apitypes.Provenance, among store.Condition) []store.Condition {
	conditions := stated(p)
	for _, key := range slices.Sorted(maps.Keys(p.Attributes)) {
		conditions = append(conditions, recordWithAttribute(workspace, key, p.Attributes[key]))
	}
	if among.SQL != "" {
		conditions = append(conditions, store.Format("run_key IN (%s)", among))
	}
	return conditions
}

func attributeLookups(workspace string, p apitypes.Provenance) (lookups []Lookup) {
	for _, key := range slices.Sorted(maps.Keys(p.Attributes)) {
		lookups = append(lookups, withAttribute(workspace, key, p.Attributes[key]))
	}
	return lookups
}

// Narrows tells whether the filter leaves out any session.
func (f Filter) Narrows() bool {
	return len(f.ofSomeUnit())+len(f.Attributes)+len(f.Least)+len(f.Also)+len(f.Lookups) > 0 ||
		!f.To.IsZero() || f.HasErrors != nil || f.Kind != "" || f.Order.Values.SQL != ""
}

// ofSomeUnit gives the conditions that some unit of a session must meet, but for To, Attributes and Lookups.
func (f Filter) ofSomeUnit() []store.Condition {
	some := stated(f.Provenance)
	for _, list := range [][2]string{{"agents", f.Agent}, {"tools", f.Tool}, {"models", f.Model}} {
		if list[1] != "" {
			some = append(some, store.Where("has("+list[0]+", ?)", list[1]))
		}
	}
	if f.HasErrors != nil && *f.HasErrors {
		some = append(some, store.Where("failed"))
	}
	if !f.From.IsZero() {
		some = append(some, store.Where("ended >= ?", f.From.UnixNano()))
	}
	return some
}

// lookups gives Lookups, with those that the other fields need.
func (f Filter) lookups(workspace string) []Lookup {
	lookups := append(attributeLookups(workspace, f.Provenance), f.Lookups...)
	if f.AgentService != "" {
		ran := store.Where("arrayExists((agent, service) -> agent = ? AND service = ?, uses.agent, uses.service)",
			f.Agent, f.AgentService)
		lookups = append(lookups, Lookup{Rough: ran, Exact: func(among []uint64) store.Condition {
			return store.Format("unit_key IN (SELECT unit_key FROM units FINAL %s WHERE %s AND %s)",
				ofSessions("units", workspace, among), store.Where("workspace = ?", workspace), ran)
		}})
	}
	return lookups
}

// tests gives the filter as a number for each unit, with a bit for each condition that the unit meets.
// A session is selected if its units' bits add up to those wanted.
func (f Filter) tests(workspace string, among []uint64) (bits store.Condition, wanted uint64) {
	shown := store.Where("active")
	if !f.WithSuiteRuns {
		shown = store.All(shown, NoSuiteRuns(f.Provenance))
	}
	some := append(f.ofSomeUnit(), shown)
	for _, l := range f.lookups(workspace) {
		some = append(some, l.Exact(among))
	}
	if !f.To.IsZero() {
		some = append(some, store.Where("started < ?", f.To.UnixNano()))
	}
	wanted = 1<<len(some) - 1
	// No unit may meet the rest.
	if f.HasErrors != nil && !*f.HasErrors {
		some = append(some, store.Where("failed"))
	}
	if f.ByStart && !f.From.IsZero() {
		some = append(some, store.Where("started < ?", f.From.UnixNano()))
	}
	terms := make([]string, len(some))
	for i, c := range some {
		terms[i], bits.Args = fmt.Sprintf("bitShiftLeft(toUInt64(%s), %d)", c.SQL, i), append(bits.Args, c.Args...)
	}
	bits.SQL = strings.Join(terms, " + ")
	return bits, wanted
}

// Among keeps a query to the sessions with some keys in a column, unless they are nil.
func Among(column string, keys []uint64) store.Condition {
	if keys == nil {
		return store.Where("true")
	}
	return store.Where(column+" IN ?", keys)
}

// Named selects the sessions whose id or name holds a text, or with titles whose title holds each of its words.
// Case does not matter.
func Named(workspace, text string, titles bool) Lookup {
	has := func(column, part string) store.Condition {
		return store.Where("positionCaseInsensitiveUTF8("+column+", ?) > 0", part)
	}
	own, text := store.Where("workspace = ?", workspace), strings.TrimSpace(text)
	var words []store.Condition
	for word := range strings.FieldsSeq(norm.NFC.String(text)) {
		words = append(words, has("title", word))
	}
	inTitle := store.All(words...)
	byName := store.Format("SELECT xxh3(session) FROM names WHERE %s AND (%s OR %s)",
		own, has("name", text), has("session", text))
	rows := unitsWhere(workspace, store.Format("%s OR session_key IN (%s)", has("session", text), byName))
	if titles {
		rows = store.Format("%s UNION ALL SELECT session_key, started FROM unit_details WHERE %s AND %s", rows, own, inTitle)
	}
	// A talk may have no units, and its title is its own.
	rows = store.Format("%s UNION ALL SELECT xxh3(session), started FROM talks WHERE %s", rows, own)
	return lookupIn(rows, func(among []uint64) store.Condition {
		query := store.Format("SELECT session_key FROM units PREWHERE %s AND %s WHERE %s UNION ALL %s",
			own, Among("session_key", among), has("session", text), byName)
		if titles {
			query = store.Format(`%s UNION ALL SELECT xxh3(session) FROM talks FINAL WHERE %s AND %s
				UNION ALL SELECT session_key FROM unit_details FINAL %s WHERE %s AND title != ''
				GROUP BY session_key HAVING argMin(%s, started)`,
				query, own, inTitle, ofSessions("unit_details", workspace, among), own, inTitle)
		}
		return store.Format("session_key IN (%s)", query)
	})
}

package sessions

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Filter selects sessions. A zero field does not narrow, and each of the others may be met by a different unit.
type Filter struct {
	// From and To select the sessions that ran at some time between them. To is exclusive.
	From, To time.Time
	apitypes.Provenance
	Agent, Tool string
	HasErrors   *bool
	// Kind is KindObserved or KindTalk.
	Kind string
	// Also holds conditions on the column session_key, such as "session_key IN (SELECT ... FROM marks ...)".
	Also    []store.Condition
	Lookups []Lookup
	// Order, if set, takes the place of newest first.
	Order *Order
}

// Order ranks sessions by a number, and leaves out those that have none.
type Order struct {
	// Values is a query with a row for each session: its session_key, and its value as a Float64.
	Values        store.Condition
	GreatestFirst bool
}

// Lookup is a condition that some unit must meet by its session_key or unit_key.
type Lookup struct {
	// Rough may let more through, and costs less.
	Rough store.Condition
	// Exact need only be right for the sessions with these keys, or with nil for all.
	Exact func(among []uint64) store.Condition
}

// ProvenanceConditions gives one condition on a unit for each field that is set.
func ProvenanceConditions(p apitypes.Provenance) (conditions []store.Condition) {
	for _, field := range [][2]string{{"runtime", p.Runtime}, {"service", p.Service}, {"user", p.User},
		{"environment", p.Environment}, {"build", p.Build}} {
		if field[1] != "" {
			conditions = append(conditions, store.Where(field[0]+" = ?", field[1]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.Attributes)) {
		conditions = append(conditions, store.Where("attributes[?] = ?", key, p.Attributes[key]))
	}
	return conditions
}

// ofSomeUnit gives the conditions that some unit of a session must meet, but for To and Lookups.
func (f Filter) ofSomeUnit() []store.Condition {
	some := ProvenanceConditions(f.Provenance)
	if f.Agent != "" {
		some = append(some, store.Where("has(agents, ?)", f.Agent))
	}
	if f.Tool != "" {
		some = append(some, store.Where("has(tools, ?)", f.Tool))
	}
	if !f.From.IsZero() {
		some = append(some, store.Where("ended >= ?", f.From.UnixNano()))
	}
	if f.HasErrors != nil && *f.HasErrors {
		some = append(some, store.Where("failed"))
	}
	return some
}

// tests gives the filter as a number for each unit, with a bit for each condition that the unit meets.
// A session is selected if its units' bits add up to those wanted.
func (f Filter) tests(among []uint64) (bits store.Condition, wanted uint64) {
	some := append(f.ofSomeUnit(), store.All(store.Where("active"), NoSuiteRuns(f.Provenance)))
	for _, l := range f.Lookups {
		some = append(some, l.Exact(among))
	}
	if !f.To.IsZero() {
		some = append(some, store.Where("started < ?", f.To.UnixNano()))
	}
	wanted = 1<<len(some) - 1
	if f.HasErrors != nil && !*f.HasErrors {
		some = append(some, store.Where("failed"))
	}
	terms := make([]string, len(some))
	for i, c := range some {
		terms[i], bits.Args = fmt.Sprintf("bitShiftLeft(toUInt64(%s), %d)", c.SQL, i), append(bits.Args, c.Args...)
	}
	bits.SQL = strings.Join(terms, " + ")
	return bits, wanted
}

package sessions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/parsers/attributes"
	"github.com/synapsee/synapsee/proto/pb"
)

// Details are what a session's events say beyond their facts. They are content. Package details keeps them.
type Details struct {
	Title      string
	Attributes map[string]string
}

func (d Details) addTo(s *apitypes.Session) {
	s.Title = cmp.Or(s.Title, d.Title)
	s.Attributes = maps.Clone(s.Attributes)
	for key, value := range d.Attributes {
		if s.Attributes[key] == "" {
			s.Attributes[key] = value
			s.FoundAttributes = append(s.FoundAttributes, key)
		}
	}
}

// FetchFirst reads some of a session's earliest bundles, as Fetch does.
func (d *Load) FetchFirst(
	ctx context.Context, workspace string, at Location, bundles, maxBytes int,
) ([]*pb.Bundle, error) {
	clauses := store.Format("PREWHERE %s ORDER BY first_time %s", eventsOf(workspace, at), store.Where("LIMIT ?", bundles))
	return d.Fetch(ctx, maxBytes, func(visit func(*pb.Bundle) error) error {
		return d.store.EachBundleSorted(ctx, clauses.SQL, clauses.Args, visit)
	})
}

// found is a condition on a row of unit_details.
func found(workspace, key, value string) store.Condition {
	return store.Where("workspace = ? AND has(pairs, cityHash64(?, ?))", workspace, attributes.Name(key), value)
}

// withAttribute selects the units that have an attribute, be it in their summary or among their details.
func withAttribute(workspace, key, value string) Lookup {
	chosen, details := store.Where("attributes[?] = ?", key, value), found(workspace, key, value)
	rows := store.Format("%s UNION ALL SELECT session_key, started FROM unit_details WHERE %s",
		unitsWhere(workspace, chosen), details)
	return lookupIn(rows, func(among []uint64) store.Condition {
		return store.Format("%s OR unit_key IN (SELECT unit_key FROM unit_details FINAL %s WHERE %s)",
			chosen, ofSessions("unit_details", workspace, among), details)
	})
}

// recordWithAttribute is withAttribute for a record, whose session must have it.
func recordWithAttribute(workspace, key, value string) store.Condition {
	return store.Format("%s OR run_key IN (SELECT session_key FROM unit_details FINAL WHERE %s)",
		store.Where("attributes[?] = ?", key, value), found(workspace, key, value))
}

// ofSessions keeps a FINAL read of a table that is ordered by unit_key to some sessions. With nil it is empty.
func ofSessions(table, workspace string, keys []uint64) store.Condition {
	if keys == nil {
		return store.Condition{}
	}
	return store.Where("PREWHERE unit_key IN (SELECT unit_key FROM "+table+" WHERE workspace = ? AND session_key IN ?)",
		workspace, keys)
}

// Attribute is SQL for the value of an attribute, on a row that has a unit's key and attributes and is joined to
// FoundAttributes.
func Attribute(key string) store.Condition {
	return store.Where("toString(coalesce(nullIf(attributes[?], ''), "+foundColumn(key)+"))", key)
}

// FoundAttributes is a join that gives a row with a unit_key some of the unit's attributes. A column for each takes
// half the time that a map would.
func FoundAttributes(workspace string, keys []string) store.Condition {
	columns := store.Where("unit_key")
	for _, key := range distinct(keys) {
		columns = store.Format("%s, %s", columns, store.Where("attributes[?] AS "+foundColumn(key), attributes.Name(key)))
	}
	return store.Format("LEFT JOIN (SELECT %s FROM unit_details FINAL WHERE %s) AS details USING unit_key",
		columns, store.Where("workspace = ?", workspace))
}

// FoundColumns names the columns that FoundAttributes adds.
func FoundColumns(keys []string) []string { return page.Map(distinct(keys), foundColumn) }

func foundColumn(key string) string { return fmt.Sprintf("found_%x", key) }

func distinct(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }

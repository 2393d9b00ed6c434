package sessions

import (
	"cmp"
	"context"
	"maps"

	"github.com/synapsee/synapsee/internal/apitypes"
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
	return Lookup{
		Rough: store.Format("session_key IN (SELECT session_key FROM units WHERE %s AND %s "+
			"UNION ALL SELECT session_key FROM unit_details WHERE %s)", store.Where("workspace = ?", workspace), chosen, details),
		OfSession: true,
		Exact: func(among []uint64) store.Condition {
			return store.Format("%s OR unit_key IN (SELECT unit_key FROM unit_details FINAL %s WHERE %s)",
				chosen, ofSessions("unit_details", workspace, among), details)
		},
	}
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
	return store.Where("toString(coalesce(nullIf(attributes[?], ''), found[?]))", key, attributes.Name(key))
}

// FoundAttributes is a join that gives a row with a unit_key the column found, with some of the unit's attributes.
func FoundAttributes(workspace string, keys []string) store.Condition {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = attributes.Name(key)
	}
	return store.Where(`LEFT JOIN (SELECT unit_key, mapFilter((key, value) -> has(?, key), attributes) AS found
		FROM unit_details FINAL WHERE workspace = ? AND notEmpty(found)) AS details USING unit_key`, names, workspace)
}

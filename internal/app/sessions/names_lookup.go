package sessions

import (
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// idsPerLookup keeps a query below the size limit, even with the longest ids and all of them escaped.
const idsPerLookup = 5000

// Lookup finds for each id or name the entry with that id, else the latest with that name. It leaves out those with
// neither.
func (r *Names) Lookup(ctx context.Context, workspace string, idsOrNames ...string) (map[string]NameEntry, error) {
	const query = `SELECT session, name, unit_key FROM names WHERE workspace = ? AND (session IN ? OR name IN ?)
		ORDER BY batch`
	found := map[string]NameEntry{}
	keep := func(rows driver.Rows) error {
		var e NameEntry
		err := rows.Scan(&e.ID, &e.Name, &e.Unit)
		found[e.ID] = e
		if found[e.Name].ID != e.Name {
			found[e.Name] = e
		}
		return err
	}
	for some := range slices.Chunk(idsOrNames, idsPerLookup) {
		if err := r.store.Each(ctx, query, []any{workspace, some, some}, keep); err != nil {
			return nil, err
		}
	}
	return found, nil
}

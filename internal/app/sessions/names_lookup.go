package sessions

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Lookup finds for each id or name the entry with that id, else the latest with that name. It leaves out those with
// neither.
func (r *Names) Lookup(ctx context.Context, workspace string, idsOrNames ...string) (map[string]NameEntry, error) {
	found := map[string]NameEntry{}
	err := r.store.Each(ctx, "SELECT session, name, unit_key FROM names WHERE workspace = ? AND (session IN ? OR name "+
		"IN ?) ORDER BY batch",
		[]any{workspace, idsOrNames, idsOrNames}, func(rows driver.Rows) error {
			var e NameEntry
			err := rows.Scan(&e.ID, &e.Name, &e.Unit)
			found[e.ID] = e
			if found[e.Name].ID != e.Name {
				found[e.Name] = e
			}
			return err
		})
	return found, err
}
